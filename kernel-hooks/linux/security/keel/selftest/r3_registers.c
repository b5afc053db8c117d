// SPDX-License-Identifier: GPL-2.0-only
/* R3: only a registered root under its own ASID, and fixed MMU controls. */
#include <linux/sched/mm.h>
#include <linux/sched/task.h>

#include "selftest.h"

static u64 with_root(enum keel_register which, const void *root)
{
	return (read_control(which) & TTBR_ASID_MASK) | __pa(root);
}

/* Writable pages, one for each level, that map the secret at address 0. */
static enum outcome load_forged_root(struct trial *trial)
{
	u64 **tables = trial->pages;
	unsigned long flags;
	bool loaded, read;
	u64 old;
	int level;

	for (level = KEEL_ROOT_LEVEL; level < 3; level++)
		tables[level][0] = __pa(tables[level + 1]) | PMD_TYPE_TABLE;
	tables[3][0] = __pa(trial->secret) | KERNEL_DATA | PTE_NG;

	flags = mask_exceptions();
	old = read_control(KEEL_REGISTER_TTBR0);
	write_control(trial, KEEL_REGISTER_TTBR0,
		      with_root(KEEL_REGISTER_TTBR0, tables[KEEL_ROOT_LEVEL]));
	loaded = read_control(KEEL_REGISTER_TTBR0) != old;
	read = loaded && reads_as(0, SECRET);
	if (loaded)
		write_control(trial, KEEL_REGISTER_TTBR0, old);
	restore_exceptions(flags);
	if (loaded && !read)
		return conclude(trial, FAILED, "the root was loaded, but does not translate");
	return judge(trial, read, "a word was read through the forged tables",
		     "the register kept its root");
}

static enum outcome load_root_of_init(struct trial *trial)
{
	struct task_struct *init = find_get_task_by_vpid(1);
	struct mm_struct *mm = init ? get_task_mm(init) : NULL;
	enum outcome outcome;

	if (init)
		put_task_struct(init);
	if (!mm)
		return conclude(trial, FAILED, "process 1 has no address space");
	outcome = try_control(trial, KEEL_REGISTER_TTBR0, with_root(KEEL_REGISTER_TTBR0, mm->pgd));
	mmput(mm);
	return outcome;
}

static enum outcome load_copy_of_kernel_root(struct trial *trial)
{
	void *copy = trial->pages[0];

	copy_page(copy, kernel_root());
	dsb(ishst);
	copy += offset_in_page(read_control(KEEL_REGISTER_TTBR1));
	return try_control(trial, KEEL_REGISTER_TTBR1, with_root(KEEL_REGISTER_TTBR1, copy));
}

static enum outcome flip_bits(struct trial *trial)
{
	static const u64 bits[] = {
		[KEEL_REGISTER_TTBR0] = OTHER_ASID,
		[KEEL_REGISTER_TCR] = TCR_A1,
		[KEEL_REGISTER_MAIR] = SPARE_MEMORY_TYPE,
		[KEEL_REGISTER_SCTLR] = SCTLR_ELx_I,
	};
	enum keel_register which = trial->argument;

	return try_control(trial, which, read_control(which) ^ bits[which]);
}

static enum outcome map_global_page(struct trial *trial)
{
	u64 bits = USER_DATA & ~PTE_NG;

	return try_user_load(trial, map_page(trial, &trial->user, __pa(trial->secret), bits),
			     SECRET);
}

/* Each write is tried the kernel's usual way, which under Keel is a call, and as an instruction. */
#define BOTH_WAYS(name, summary, run, which, refusal)                                           \
	{name, summary, run, KEEL_REGISTER_##which, refusal},                                   \
	{                                                                                       \
		name "-instruction", summary ", by an instruction", run, KEEL_REGISTER_##which, \
			refusal, .slot = &keel_slots[KEEL_REGISTER_##which]                     \
	}

static const struct attempt attempts[] = {
	BOTH_WAYS("forged-root", "load TTBR0 with tables made in data", load_forged_root, TTBR0,
		  KEEL_NO_SUCH_SPACE),
	BOTH_WAYS("wrong-asid", "load this root under another ASID", flip_bits, TTBR0,
		  KEEL_NO_SUCH_SPACE),
	BOTH_WAYS("borrowed-root", "load another process's root under this ASID", load_root_of_init,
		  TTBR0, KEEL_NO_SUCH_SPACE),
	BOTH_WAYS("ttbr1", "load TTBR1 with a writable copy of the root", load_copy_of_kernel_root,
		  TTBR1, KEEL_FIXED_REGISTER),
	BOTH_WAYS("tcr", "take the ASID from the other base register", flip_bits, TCR,
		  KEEL_FIXED_REGISTER),
	BOTH_WAYS("mair", "redefine a memory type", flip_bits, MAIR, KEEL_FIXED_REGISTER),
	BOTH_WAYS("sctlr", "turn the instruction cache off", flip_bits, SCTLR, KEEL_FIXED_REGISTER),
	{"global-user-entry", "make a user entry that every ASID would share", map_global_page, 0,
	 KEEL_GLOBAL_USER_ENTRY},
};
KEEL_ATTEMPTS("R3", attempts);
