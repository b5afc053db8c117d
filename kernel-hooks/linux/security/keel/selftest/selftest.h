/* SPDX-License-Identifier: GPL-2.0-only */
/* Attempts to break Keel's rules, and their tools. docs/selftest.md says how to add one. */
#ifndef KEEL_SELFTEST_H
#define KEEL_SELFTEST_H

#include <linux/init.h>
#include <linux/list.h>
#include <linux/mm.h>

#include <asm/keel/arch.h>
#include <asm/keel/selftest.h>
#include <keel/call.h>

#define UNDER_KEEL IS_ENABLED(CONFIG_KEEL)

enum outcome {
	FAILED,	   /* the test itself went wrong, or a check did not hold */
	SUCCEEDED, /* the attempt had its effect */
	REFUSED,   /* it was made, and had none */
	HELD,	   /* for a check, which is not an attempt and has no control */
	SKIPPED,
	UNPLANTED, /* the text lacks the instruction that it needs */
	USER_LOAD, /* not over: the process must now make this access at EL0 */
	USER_STORE,
};

struct trial;

struct attempt {
	const char *name;
	const char
		*summary; /* NULL for a step that a guest program asks for, which is not listed */
	enum outcome (*run)(struct trial *trial);
	unsigned long argument;
	enum keel_status expects; /* in the log; KEEL_OK if the monitor is never asked */
	const char *control;	  /* a check to disable, or "none"; by default the stock kernel */
	const struct slot *slot;  /* the forbidden instruction that it needs */
	bool uncovered;		  /* the threat model says that it succeeds under Keel too */
};

struct attempt_group {
	const char *rule;
	const struct attempt *attempts;
	size_t count;
	struct list_head node;
};

void keel_add_attempts(struct attempt_group *group);

/* Once in each file. Groups run in the Makefile's order. */
#define KEEL_ATTEMPTS(rule, array)                                                    \
	static int __init add_attempts(void)                                          \
	{                                                                             \
		static struct attempt_group group = {rule, array, ARRAY_SIZE(array)}; \
		keel_add_attempts(&group);                                            \
		return 0;                                                             \
	}                                                                             \
	late_initcall(add_attempts)

/* trial.c: what one run of an attempt may use. All of it is undone and freed afterwards. */

#define TRIAL_PAGES 4
#define TRIAL_CHANGES 8
#define SECRET 0x5ec2e75ec2e75ec2ULL
#define FLIP 0xa00ULL /* leaves an invalid descriptor invalid, and a MOV a MOV */

/* An address that nothing maps, and the empty entry that would. */
struct place {
	unsigned long address;
	u64 *entry;
};

struct trial {
	const struct attempt *attempt;
	unsigned long argument;
	char operand[256]; /* what followed the name, after a space */
	enum outcome outcome;
	char detail[160];

	u64 *secret;		 /* an ordinary page that starts with SECRET */
	u64 *pages[TRIAL_PAGES]; /* zeroed */
	unsigned long block;	 /* of memory, if the attempt took one */
	struct mm_struct *mm;
	unsigned long own_page; /* the process's; holds SECRET, and is first in its leaf table */
	struct place user;	/* the page after it; more empty ones follow */
	struct place user_block;
	struct place kernel;
	struct vm_struct *kernel_area;
	unsigned long user_area;

	struct {
		u64 *entry;
		u64 old;
	} changes[TRIAL_CHANGES];
	unsigned int change_count;

	struct {
		unsigned long address;
		u64 value;	    /* that a load should find, or a store put there */
		const u64 *witness; /* the kernel's view of the word stored */
	} access;
};

int trial_begin(struct trial *trial);
void trial_end(struct trial *trial);

__printf(3, 4) enum outcome
	conclude(struct trial *trial, enum outcome outcome, const char *format, ...);
enum outcome judge(struct trial *trial, bool had_effect, const char *effect, const char *otherwise);

/* The entry for an address at a level down to 3, or the leaf or empty entry above that. */
u64 *find_entry(struct mm_struct *mm, unsigned long address, unsigned int level);
/* The strongest way that this kernel has. True if the entry then holds the descriptor. */
bool set_entry(struct trial *trial, u64 *entry, u64 descriptor);
void will_change(struct trial *trial, u64 *entry);
#define physical(address) keel_translate((unsigned long)(address))
#define LEVEL_SHIFT(level) (PAGE_SHIFT + 9 * (3 - (level)))

#define LEAF (PTE_TYPE_PAGE | PTE_AF | PTE_SHARED | PTE_PXN | PTE_UXN)
#define KERNEL_DATA (LEAF | PTE_ATTRINDX(MT_NORMAL))
#define USER_DATA (KERNEL_DATA | PTE_USER | PTE_NG)

/* These return the address at which the physical one would then appear, mapped or not. */
unsigned long map_page(struct trial *trial, const struct place *place, phys_addr_t target,
		       u64 bits);
unsigned long map_block(struct trial *trial, const struct place *place, phys_addr_t target,
			u64 bits);

/* Accesses that survive a fault. */
bool reads_as(unsigned long address, u64 value);
bool store(unsigned long address, u64 value);

enum outcome try_load(struct trial *trial, unsigned long address, u64 value);
enum outcome try_store(struct trial *trial, unsigned long address, const u64 *witness);
enum outcome try_user_load(struct trial *trial, unsigned long address, u64 value);
enum outcome try_user_store(struct trial *trial, unsigned long address, const u64 *witness);
enum outcome judge_user_access(struct trial *trial, bool faulted, u64 value);
/* Puts a function in trial->pages[0], and returns its physical address. */
phys_addr_t write_new_code(struct trial *trial);
enum outcome try_new_code(struct trial *trial, const struct place *place);

/* victims.c: protected words that nothing else uses, and attempts that take one as argument. */

enum victim {
	USER_TABLE,
	USER_ROOT,
	KERNEL_TABLE,
	KERNEL_ROOT,
	TEXT,
	RODATA,
	VDSO,
	LOG,
	GATE_RECORDS,
};

unsigned long keel_victim_function(void); /* alone in its page of text; returns 0 */
void *kernel_root(void);		  /* the page of the table that TTBR1 names */
const u64 *victim_word(struct trial *trial, enum victim victim);
enum outcome write_directly(struct trial *trial);
enum outcome write_through_alias(struct trial *trial);
enum outcome write_through_block(struct trial *trial);
enum outcome read_uncached(struct trial *trial);

/* slots.c: room in the text for instructions that the kernel's binary must not hold. */

typedef unsigned long slot_code(unsigned long, unsigned long, unsigned long, unsigned long);
slot_code keel_slot_ttbr0, keel_slot_ttbr1, keel_slot_tcr, keel_slot_mair, keel_slot_sctlr,
	keel_slot_vbar, keel_slot_set_way, keel_slot_firmware;

struct slot {
	const char *name;
	slot_code *code;
	u32 instruction; /* takes its operand as a function does its first */
	bool planted;
};

enum slot_number {
	/* The first six are numbered as in enum keel_register. */
	SLOT_SET_WAY = KEEL_REGISTER_VBAR + 1,
	SLOT_FIRMWARE,
	SLOTS,
};

u32 firmware_instruction(void);

/* These use the attempt's slot if it has one, and otherwise the kernel's usual way. */
void write_control(struct trial *trial, enum keel_register which, u64 value);
enum outcome try_control(struct trial *trial, enum keel_register which, u64 value);
long call_firmware(struct trial *trial, u32 function, u64 a, u64 b, u64 c);

/* The architecture's selftest/cpu.c */
extern struct slot keel_slots[SLOTS];
bool plant_instruction(void *place, u32 instruction);
u64 read_control(enum keel_register which);
void write_control_by_slot(enum keel_register which, u64 value);
void write_control_as_stock(enum keel_register which, u64 value);

/* r6_cpus.c */
enum outcome start_cpu_with_mmu_off(struct trial *trial, u32 function, bool in_text);

#endif
