/* SPDX-License-Identifier: BSD-3-Clause OR GPL-2.0-only */
/*
 * Everything that the kernel and the monitor agree on. docs/abi.md is the reference.
 * Numbers are only ever added: none changes its meaning.
 */
#ifndef KEEL_ABI_H
#define KEEL_ABI_H

#define KEEL_ABI_VERSION 1
#define KEEL_KERNEL_MAGIC 0x4c4e524b4c45454b /* "KEELKRNL" */

#define KEEL_MODE_EL1 1
#define KEEL_MODE_EL2 2

/* A number from here up is an SMCCC function, for the firmware. */
#define KEEL_CALL_LIMIT 32

/* The gate page, which the kernel reserves in its text and the monitor fills. */
#define KEEL_GATE_VECTORS 0x000
#define KEEL_GATE_ENTRY 0x800

/* The kernel reserves this much read-only data: a page of gate records, then the log. */
#define KEEL_SHARED_LOG 0x1000
#define KEEL_SHARED_SIZE 0x3000

#ifndef __ASSEMBLER__

#ifdef __KERNEL__
#include <linux/types.h>
#else
#include <stdint.h>
#endif

enum keel_call {
	KEEL_CALL_SET_ENTRY = 0,       /* (slot, descriptor) */
	KEEL_CALL_SET_ENTRIES = 1,     /* (table, list, count) -> entries done */
	KEEL_CALL_CLEAR_ENTRIES = 2,   /* (first slot, count) -> entries done */
	KEEL_CALL_SWITCH_SPACE = 3,    /* (space) */
	KEEL_CALL_CREATE_SPACE = 4,    /* (root) -> space */
	KEEL_CALL_DESTROY_SPACE = 5,   /* (space) */
	KEEL_CALL_RETYPE_TABLE = 6,    /* (frame, kind) */
	KEEL_CALL_GROW_POOL = 7,       /* (first frame, count) */
	KEEL_CALL_SHRINK_POOL = 8,     /* (first frame, count) */
	KEEL_CALL_SPLIT_BLOCK = 9,     /* (frame) */
	KEEL_CALL_WRITE_REGISTER = 10, /* (register, value) */
	KEEL_CALL_REPORT_WRITE = 11,   /* (physical address, pc) */
	KEEL_CALL_READ_COUNTER = 12,   /* (counter) -> sum over all CPUs */
	KEEL_CALL_SEAL_REGISTERS = 13, /* (text address, linear offset); set-up only */
	KEEL_CALL_LOCK = 14,	       /* (); set-up only */
	KEEL_CALL_TEST = 15,	       /* (enum keel_test, argument); test builds only */
};

/* Counters below KEEL_CALL_LIMIT count the entries for that call. */
enum keel_counter {
	KEEL_COUNTER_FIRMWARE = KEEL_CALL_LIMIT,
	KEEL_COUNTER_TRAPS,
	KEEL_COUNTER_TLB_INVALIDATIONS,
	KEEL_COUNTER_CPU_STARTS,
	KEEL_COUNTERS,
};

/* What a pool frame holds. Levels run from 0, the root, to 3. */
#define KEEL_TABLE_NONE 0x00U
#define KEEL_TABLE_USER(level) (0x10U | (level))
#define KEEL_TABLE_KERNEL(level) (0x14U | (level))

/* The ASID is the low 16 bits of a space's id, and a generation the next 16. */
#define KEEL_SPACE_EMPTY 0

/* One element of the list for KEEL_CALL_SET_ENTRIES. The list is aligned to its full size. */
struct keel_update {
	uint64_t offset; /* of the slot, in bytes; only the bits within a table count */
	uint64_t descriptor;
};
#define KEEL_UPDATES_MAX 512
#define KEEL_LIST_SIZE (KEEL_UPDATES_MAX * sizeof(struct keel_update))

enum keel_register {
	KEEL_REGISTER_TTBR0,
	KEEL_REGISTER_TTBR1,
	KEEL_REGISTER_TCR,
	KEEL_REGISTER_MAIR,
	KEEL_REGISTER_SCTLR,
	KEEL_REGISTER_VBAR,
	KEEL_REGISTER_TPIDR,
	KEEL_REGISTER_OTHER,
};

/* X(name, rule, reason, meaning). Rule 0 is a request that breaks no rule but cannot be met. */
#define KEEL_REFUSALS(X)                                                         \
	X(NO_SUCH_CALL, 0, 1, "no such call now")                                \
	X(BAD_ARGUMENT, 0, 2, "argument out of range")                           \
	X(NO_SPACE_LEFT, 0, 3, "every space is taken")                           \
	X(TOO_MANY_MAPPINGS, 0, 4, "the frame has too many mappings")            \
	X(MONITOR_MEMORY, 1, 1, "the monitor's memory")                          \
	X(DENIED_MEMORY, 1, 2, "secure memory or a denied device")               \
	X(TABLE_ACCESS, 2, 1, "only the monitor writes a translation table")     \
	X(NOT_A_TABLE, 2, 2, "not a table of the right kind")                    \
	X(TABLE_IN_USE, 2, 3, "the table is linked or not empty")                \
	X(FRAME_IN_USE, 2, 4, "the frame is mapped or has another use")          \
	X(UNKNOWN_BITS, 2, 5, "descriptor bits that are not allowed")            \
	X(LIVE_ENTRY, 2, 6, "a live entry must be broken before it is remade")   \
	X(SET_WAY, 2, 7, "cache maintenance by set and way")                     \
	X(NO_SUCH_SPACE, 3, 1, "not a registered root and ASID")                 \
	X(SPACE_IN_USE, 3, 2, "a CPU has the space loaded")                      \
	X(FIXED_REGISTER, 3, 3, "the MMU's controls are fixed")                  \
	X(GLOBAL_USER_ENTRY, 3, 4, "a user entry must be private to its ASID")   \
	X(CODE_ACCESS, 4, 1, "kernel code or read-only data")                    \
	X(NEW_CODE, 4, 2, "the kernel executes only admitted code")              \
	X(PINNED_ENTRY, 4, 3, "the entry is pinned")                             \
	X(FIXED_VECTORS, 4, 4, "the vectors keep their address")                 \
	X(USER_CODE, 5, 1, "the kernel never executes user memory")              \
	X(USER_ACCESS, 5, 2, "user space maps no protected frame")               \
	X(BAD_ENTRY_POINT, 6, 1, "a CPU starts only in kernel text, its MMU on") \
	X(NO_SUCH_CPU, 6, 2, "not a CPU that the monitor covers")                \
	X(UNKNOWN_FIRMWARE_CALL, 7, 1, "not an allowed firmware call")

#define KEEL_STATUS_CONSTANT(name, rule, reason, meaning) KEEL_##name = (rule) << 8 | (reason),
enum keel_status {
	KEEL_OK = 0,
	KEEL_REFUSALS(KEEL_STATUS_CONSTANT)
};
#define KEEL_RULE(status) ((status) >> 8)
#define KEEL_RULES 16

struct keel_refusal {
	uint32_t sequence; /* counts from 1; 0 while the record is being replaced */
	uint16_t status;
	uint16_t cpu;
	uint64_t pc;
	uint64_t address;
	uint64_t old_value;
	uint64_t new_value;
};

#define KEEL_LOG_FIRST 64
#define KEEL_LOG_RECENT 128

/* Refusal n, from 0, is first[n], or else recent[n % KEEL_LOG_RECENT] until a later one is. */
struct keel_log {
	uint32_t abi_version;
	uint32_t mode;
	uint32_t locked;
	uint32_t testing; /* bit 0: a test build; the rest: enum keel_check */
	uint64_t monitor_bytes;
	uint64_t refusals;
	uint64_t refusals_by_rule[KEEL_RULES];
	uint32_t cpus_covered; /* a bit for each CPU that has run under the monitor */
	uint32_t reserved[7];
	struct keel_refusal first[KEEL_LOG_FIRST];
	struct keel_refusal recent[KEEL_LOG_RECENT];
};

/* Follows the Image header of a kernel built for Keel. Offsets count from the Image's start. */
struct keel_kernel_layout {
	uint64_t magic;
	uint32_t abi_version;
	uint32_t text_start;
	uint32_t text_end; /* read-only data starts here */
	uint32_t rodata_end;
	uint32_t published_start; /* the read-only data that user space may map: the vDSO */
	uint32_t published_end;
	uint32_t vectors;
	uint32_t gate;
	uint32_t shared;
	uint32_t empty_root;
	uint32_t normal_memory_index; /* in MAIR */
	uint32_t device_memory_index;
};

/* Checks that a test build can leave out, so that a selftest attempt has its control. */
enum keel_check {
	KEEL_CHECK_HIDDEN_MEMORY = 1 << 1,
	KEEL_CHECK_STAGE2 = 1 << 2,
	KEEL_CHECK_LOG = 1 << 3,
	KEEL_CHECK_SCAN = 1 << 4,
};

enum keel_test {
	KEEL_TEST_AUDIT,	/* with all other CPUs stopped: -> disagreements found */
	KEEL_TEST_COUNT_POOL,	/* -> frames in the pool */
	KEEL_TEST_COUNT_TABLES, /* -> tables that a root reaches */
	KEEL_TEST_COUNT_SPACES, /* -> live spaces */
	KEEL_TEST_CANARY,	/* -> the address of a word in the monitor that is safe to change */
	KEEL_TEST_POWER_DOWN,	/* (entry point): lose this CPU's state, and resume there */
};

#endif /* __ASSEMBLER__ */
#endif
