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

/* The kernel reserves this much read-only data: a page of gate records, the log, and levels. */
#define KEEL_SHARED_LOG 0x1000
#define KEEL_SHARED_LEVELS 0x3000
#define KEEL_SHARED_SIZE 0x4000

/* And this much more for struct keel_policy. */
#define KEEL_POLICY_SIZE 0x31000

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
	KEEL_CALL_FLIP_ENTRIES = 24,   /* (first slot, count, permission bits) -> entries done */
	KEEL_CALL_SWITCH_SPACE = 3,    /* (space) */
	KEEL_CALL_CREATE_SPACE = 4,    /* (root, inherit the domain) -> space */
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
	KEEL_CALL_DECIDE = 16,	       /* (question): puts the answer in the cache */
	KEEL_CALL_ASK = 17,	       /* (question, answer and then a name, name's length) */
	KEEL_CALL_FIND_SID = 18,       /* (text, length, even if invalid) -> SID */
	KEEL_CALL_READ_CONTEXT = 19,   /* (buffer, size, SID and flags) -> length */
	KEEL_CALL_SET_DOMAIN = 20,     /* (space, SID, program's SID and flags) */
	KEEL_CALL_MANAGE_POLICY = 21,  /* (enum keel_step, a, b) */
	KEEL_CALL_SEND = 22,	       /* (store, hold): counts a Binder call */
	KEEL_CALL_VAULT = 23,	       /* (enum keel_vault_step, a, b): see vault.h */
	KEEL_CALL_SWITCH_LEVEL = 25,   /* (level, enum keel_entering, claims to drop) */
	KEEL_CALL_SEAL_PAGE = 26,      /* (space, address, descriptor) -> whether it was taken */
	KEEL_CALL_LEVELS = 27,	       /* (step and space, a, b): see levels.h */
	KEEL_CALL_CODE = 28,	       /* (enum keel_code_step, a, b): see code.h */
};

/* Counters below KEEL_CALL_LIMIT count the entries for that call. */
enum keel_counter {
	KEEL_COUNTER_FIRMWARE = KEEL_CALL_LIMIT,
	KEEL_COUNTER_TRAPS,
	KEEL_COUNTER_TLB_INVALIDATIONS,
	KEEL_COUNTER_CPU_STARTS,
	KEEL_COUNTERS,
};

#ifdef __arm__
#define KEEL_ROOT_LEVEL 1
#else
#define KEEL_ROOT_LEVEL 0
#endif

/* What a pool frame holds. Levels run from the root's to 3. */
#define KEEL_TABLE_NONE 0x00U
#define KEEL_TABLE_USER(level) (0x10U | (level))
#define KEEL_TABLE_KERNEL(level) (0x14U | (level))

/* The ASID is the low 16 bits of a space's id, and a generation the next 16. ARMv7 uses 8. */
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
#define KEEL_REFUSALS(X)                                                                          \
	X(NO_SUCH_CALL, 0, 1, "no such call now")                                                 \
	X(BAD_ARGUMENT, 0, 2, "argument out of range")                                            \
	X(NO_SPACE_LEFT, 0, 3, "every space is taken")                                            \
	X(TOO_MANY_MAPPINGS, 0, 4, "the frame has too many mappings")                             \
	X(NO_POLICY, 0, 5, "no policy is in force")                                               \
	X(INVALID_CONTEXT, 0, 6, "not a valid context in this policy")                            \
	X(NO_SID_LEFT, 0, 7, "the domain has used its share of the SID table")                    \
	X(NO_SUCH_MODULE, 0, 8, "no such module is installed")                                    \
	X(VAULT_FULL, 0, 9, "the vault or the store is full")                                     \
	X(QUOTA_SPENT, 0, 10, "the app has used its share of the vault or the store")             \
	X(TOO_MANY_GRANTS, 0, 11, "too many grants of one thing to one holder")                   \
	X(TOO_DEEP, 0, 12, "the rights have been delegated too many times over")                  \
	X(BAD_URI, 0, 13, "the URI has too many slashes, or a .. segment")                        \
	X(NO_SUCH_STORE, 0, 14, "no such store is open")                                          \
	X(NO_SUCH_GRANT, 0, 15, "the grant is revoked, has expired or never was")                 \
	X(NO_SUCH_PARTY, 0, 16, "the receiver is gone, or has changed its domain")                \
	X(NEEDS_TABLE, 0, 17, "the monitor needs a table first")                                  \
	X(BAD_LAYOUT, 0, 18, "not a realm's name, a partial order and zones in order")            \
	X(TOO_SCATTERED, 0, 19, "the zones lie under too many tables")                            \
	X(WRONG_STAGE, 0, 20, "the space's levels are not at the stage for this")                 \
	X(TOO_MUCH_CODE, 0, 21, "too many pages, bases or jump labels")                           \
	X(MONITOR_MEMORY, 1, 1, "the monitor's memory")                                           \
	X(DENIED_MEMORY, 1, 2, "secure memory or a denied device")                                \
	X(TABLE_ACCESS, 2, 1, "only the monitor writes a translation table")                      \
	X(NOT_A_TABLE, 2, 2, "not a table of the right kind")                                     \
	X(TABLE_IN_USE, 2, 3, "the table is linked or not empty")                                 \
	X(FRAME_IN_USE, 2, 4, "the frame is mapped or has another use")                           \
	X(UNKNOWN_BITS, 2, 5, "descriptor bits that are not allowed")                             \
	X(LIVE_ENTRY, 2, 6, "a live entry must be broken before it is remade")                    \
	X(SET_WAY, 2, 7, "cache maintenance by set and way")                                      \
	X(NO_SUCH_SPACE, 3, 1, "not a registered root and ASID")                                  \
	X(SPACE_IN_USE, 3, 2, "a CPU has the space loaded")                                       \
	X(FIXED_REGISTER, 3, 3, "the MMU's controls are fixed")                                   \
	X(GLOBAL_USER_ENTRY, 3, 4, "a user entry must be private to its ASID")                    \
	X(CODE_ACCESS, 4, 1, "kernel code or read-only data")                                     \
	X(NEW_CODE, 4, 2, "the kernel executes only admitted code")                               \
	X(PINNED_ENTRY, 4, 3, "the entry is pinned")                                              \
	X(FIXED_VECTORS, 4, 4, "the vectors keep their address")                                  \
	X(CODE_NOT_LISTED, 4, 5, "the kernel module is not listed, nor signed by a trusted key")  \
	X(CODE_BAD_SIGNATURE, 4, 6, "the kernel module's signature is not by the manifest's key") \
	X(CODE_MALFORMED, 4, 7, "not a well-formed plan for a kernel module's text")              \
	X(CODE_BAD_VERSION, 4, 8, "the kernel module's plan has another format version")          \
	X(CODE_OTHER_KERNEL, 4, 9, "the kernel module was prepared for another kernel")           \
	X(CODE_MISPLACED, 4, 10, "the kernel module's text does not fit at these addresses")      \
	X(FORBIDDEN_INSTRUCTION, 4, 11, "the code holds an instruction that this mode forbids")   \
	X(NOT_A_SITE, 4, 12, "only a listed jump label is patched")                               \
	X(USER_CODE, 5, 1, "the kernel never executes user memory")                               \
	X(USER_ACCESS, 5, 2, "user space maps no protected frame")                                \
	X(BAD_ENTRY_POINT, 6, 1, "a CPU starts only in kernel text, its MMU on")                  \
	X(NO_SUCH_CPU, 6, 2, "not a CPU that the monitor covers")                                 \
	X(UNKNOWN_FIRMWARE_CALL, 7, 1, "not an allowed firmware call")                            \
	X(NOT_SHARED, 7, 2, "OP-TEE may be given only its static shared memory")                  \
	X(FORBIDDEN_TRANSITION, 8, 1, "the policy does not allow this transition")                \
	X(WRONG_SPACE, 8, 2, "exec labels a new space, and setcon the running one")               \
	X(DOMAIN_ACCESS, 8, 3, "only the monitor writes a space's domain")                        \
	X(POLICY_ACCESS, 9, 1, "only the monitor writes the policy's state and cache")            \
	X(ALWAYS_ENFORCING, 9, 2, "enforcing cannot be turned off")                               \
	X(POLICY_MALFORMED, 9, 3, "not a well-formed policy image")                               \
	X(POLICY_BAD_VERSION, 9, 4, "the policy image has another format version")                \
	X(POLICY_TRUNCATED, 9, 5, "the policy image is cut short")                                \
	X(POLICY_TOO_LARGE, 9, 6, "the policy image exceeds the monitor's room for one")          \
	X(POLICY_NOT_IN_MANIFEST, 9, 7, "not the policy that the manifest names")                 \
	X(POLICY_UNSIGNED, 9, 8, "an update must be signed")                                      \
	X(POLICY_BAD_SIGNATURE, 9, 9, "not signed with the manifest's key")                       \
	X(POLICY_NOT_NEWER, 9, 10, "an update must have a higher serial")                         \
	X(MODULE_MALFORMED, 9, 11, "not a well-formed module image")                              \
	X(MODULE_BAD_VERSION, 9, 12, "the module image has another format version")               \
	X(MODULE_TRUNCATED, 9, 13, "the module image is cut short")                               \
	X(MODULE_TOO_LARGE, 9, 14, "the module exceeds a limit of size")                          \
	X(MODULE_UNKNOWN_NAME, 9, 15, "the module names what the policy lacks")                   \
	X(MODULE_OUT_OF_BOUNDS, 9, 16, "the module reaches beyond its bounds")                    \
	X(MODULE_NAME_TAKEN, 9, 17, "another package or the policy has that name")                \
	X(TOO_MANY_MODULES, 9, 18, "there is no room for another module")                         \
	X(POLICY_BAD_FEATURE, 9, 19, "the policy image has an unknown flag or capability")        \
	X(POLICY_TAKES_NO_MODULES, 9, 20, "the policy has no untrusted_app to bound a module")    \
	X(POLICY_NOT_COUNTED, 9, 21, "the update has no receipt from the rollback counter")       \
	X(POLICY_ROLLED_BACK, 9, 22, "the rollback counter has seen a higher serial")             \
	X(VAULT_ACCESS, 10, 1, "only the monitor writes the vault")                               \
	X(NOT_THE_MANAGER, 10, 2, "only the context manager makes new rights")                    \
	X(NOT_THE_HOLDER, 10, 3, "the hold is another space's, or to another object")             \
	X(NOT_HELD, 10, 4, "a holder delegates only what it holds")                               \
	X(ABOVE_CEILING, 10, 5, "the rights exceed the ceiling of the receiver's domain")         \
	X(NOT_DELEGABLE, 10, 6, "the rights were given for no delegation")                        \
	X(OTHER_APP, 10, 7, "the rights were given for one app only")                             \
	X(NOT_THE_GIVER, 10, 8, "only a holder, its givers and the manager narrow a grant")       \
	X(ABOVE_LEVEL, 11, 1, "the address is sealed above the running level")                    \
	X(SEALED_RANGE, 11, 2, "the mapping of a sealed range is the monitor's")                  \
	X(SEALED_FRAME, 11, 3, "a sealed frame has no second mapping")                            \
	X(ZONE_IN_USE, 11, 4, "something is mapped where a level is to be sealed")                \
	X(NO_LEASE, 11, 5, "a level rises only under a lease")                                    \
	X(NOT_CLAIMED, 11, 6, "no thread has risen to that level")                                \
	X(NO_AUTHORITY, 11, 7, "the manifest names no authority for levels")                      \
	X(NOT_THE_AUTHORITY, 11, 8, "only the manifest's domain approves a ticket")               \
	X(TICKET_BAD_VERSION, 11, 9, "the ticket has another format version")                     \
	X(TICKET_STALE, 11, 10, "the ticket is used, late, or for another challenge")             \
	X(TICKET_FORGED, 11, 11, "the ticket is not the authority's")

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

/* SIDs have 16 bits. These keep Linux's numbers, and 0 is none. */
#define KEEL_SID_KERNEL 1
#define KEEL_SID_UNLABELED 3
#define KEEL_INITIAL_SIDS 27
#define KEEL_TEXT_MAX 4095 /* bytes in a context or a name */

enum keel_question_kind {
	KEEL_ACCESS = 1,
	KEEL_IOCTL,	   /* the access, as cut down for the command in `detail` */
	KEEL_NEW_SID,	   /* of an object or a process that the source makes from the target */
	KEEL_MEMBER_SID,   /* type_member */
	KEEL_CHANGE_SID,   /* type_change */
	KEEL_RANGE_SID,	   /* the source, with the target's range */
	KEEL_VALID_CHANGE, /* validatetrans from source to target, by the task in `detail` */
	KEEL_BOUNDED,	   /* whether the source bounds the target */
};

/* Classes and permissions have the kernel's numbers, or with this bit the policy's own. */
#define KEEL_POLICY_CLASS 0x800U
#define KEEL_QUESTION(kind, source, target, class, detail)                   \
	((uint64_t)(uint16_t)(source) | (uint64_t)(uint16_t)(target) << 16 | \
	 (uint64_t)((class) & 0xfffU) << 32 | (uint64_t)(kind) << 44 | (uint64_t)(detail) << 48)

#define KEEL_ANSWER_PERMISSIVE 1U
#define KEEL_ANSWER_DEPENDS 2U /* on the ioctl command, or on the new object's name */

struct keel_answer {
	uint32_t value; /* the permissions allowed, a SID, or 1 for yes */
	uint32_t audit_allow;
	uint32_t audit_deny;
	uint32_t generation;
	uint32_t flags;
};

/* A reader that sees the same even sequence before and after has seen a whole entry. */
struct keel_cached {
	uint64_t question;
	uint32_t sequence;
	struct keel_answer answer;
};

#define KEEL_CACHE_SETS 1024
#define KEEL_CACHE_WAYS 2
#define KEEL_CACHE_SET(question) ((uint64_t)(question)*0x9e3779b97f4a7c15U >> 54)

/* A change of domain. A reader treats it as it does a refusal. */
struct keel_transition {
	uint32_t sequence;
	uint32_t space;
	uint32_t how; /* SET_DOMAIN's last argument */
	uint16_t from;
	uint16_t to;
};

#define KEEL_TRANSITIONS_KEPT 128

#define KEEL_POLICY_EXPECTED 1U /* the manifest names one */
#define KEEL_POLICY_DEVELOPMENT_KEY 2U
#define KEEL_POLICY_ALLOW_UNKNOWN 4U

/* What the monitor publishes of the policy, in the kernel's read-only data. */
struct keel_policy {
	struct keel_cached cache[KEEL_CACHE_SETS][KEEL_CACHE_WAYS];
	uint16_t domains[1 << 16]; /* each space's SID, by ASID */
	uint32_t enforcing;
	uint32_t generation; /* rises with each policy, and each change to the modules */
	uint32_t flags;
	uint32_t capabilities; /* a bit for each policy capability */
	uint64_t serial;
	uint32_t capacity; /* the largest image, in bytes */
	uint32_t sids;
	uint32_t binary_offset; /* of the binary policy in the image last verified */
	uint32_t binary_size;
	uint8_t sha256[32];
	uint64_t hash_ticks; /* of the system counter, spent hashing images */
	uint32_t modules;
	uint32_t transition_count; /* the latest are at their number modulo KEEL_TRANSITIONS_KEPT */
	struct keel_transition transitions[KEEL_TRANSITIONS_KEPT];
};

#define KEEL_CONTEXT_EVEN_INVALID 0x10000U /* else an invalid one reads as unlabeled */
#define KEEL_CONTEXT_ONLY_INVALID 0x20000U /* a valid one has length 0 */

#define KEEL_DOMAIN_EXEC 0x10000U      /* else it is setcon */
#define KEEL_DOMAIN_BY_KERNEL 0x20000U /* the task has had no space: init, or a helper */

enum keel_step {
	KEEL_STEP_DESCRIBE_CLASS, /* (names, length): the next class; set-up only */
	KEEL_STEP_BEGIN_POLICY,	  /* (size) */
	KEEL_STEP_BEGIN_MODULE,	  /* (size) */
	KEEL_STEP_APPEND,	  /* (bytes, length) */
	KEEL_STEP_VERIFY,	  /* () */
	KEEL_STEP_COMMIT,	  /* (): a verified policy, or a whole module */
	KEEL_STEP_ENFORCE,	  /* (on) */
	KEEL_STEP_REMOVE_MODULE,  /* (package, length) */
	KEEL_STEP_READ_MODULE,	  /* (struct keel_module_entry, first place) -> the next place */
	KEEL_STEP_DRAFT_RECEIPT,  /* (struct keel_receipt) -> 1 if the verified update needs one */
	KEEL_STEP_TAKE_RECEIPT,	  /* (struct keel_receipt) */
};
#define KEEL_APPEND_MAX 4096

struct keel_module_entry {
	char package[256];
	uint32_t types;
	uint32_t active; /* 0 if the present policy lacks a name that it needs */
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
	uint32_t policy;
	uint32_t split; /* ARMv7: the first address of the kernel's half. Otherwise 0 */
};

/* Checks that a test build can leave out, so that a selftest attempt has its control. */
enum keel_check {
	KEEL_CHECK_HIDDEN_MEMORY = 1 << 1,
	KEEL_CHECK_STAGE2 = 1 << 2,
	KEEL_CHECK_LOG = 1 << 3,
	KEEL_CHECK_SCAN = 1 << 4,
	KEEL_CHECK_RIGHTS = 1 << 5,
	KEEL_CHECK_MEDIATOR = 1 << 8,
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
