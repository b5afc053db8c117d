// SPDX-License-Identifier: GPL-2.0-only
/* R4: jump labels are all that is patched, and a module's text is as fixed as the kernel's. */
#include <linux/jump_label.h>
#include <linux/uaccess.h>

#include <keel/code.h>

#include "selftest.h"

static DEFINE_STATIC_KEY_FALSE(key);

static noinline bool is_on(void)
{
	return static_branch_unlikely(&key);
}

static enum outcome flip_jump_label(struct trial *trial)
{
	bool went_on;

	if (!IS_ENABLED(CONFIG_JUMP_LABEL))
		return conclude(trial, SKIPPED, "needs CONFIG_JUMP_LABEL");
	static_branch_enable(&key);
	went_on = is_on();
	static_branch_disable(&key);
	if (!went_on || is_on())
		return conclude(trial, FAILED, "the branch did not follow its key");
	return conclude(trial, HELD, "the branch followed its key, on and off");
}

/* The stock kernel patches through a second mapping. */
static enum outcome patch_unlisted(struct trial *trial)
{
	const u64 *word = victim_word(trial, TEXT);
	u64 old = *word;

	if (!UNDER_KEEL)
		return write_through_alias(trial);
	keel_call(KEEL_CALL_CODE, KEEL_CODE_FLIP_SITE, (unsigned long)word, 0);
	return judge(trial, READ_ONCE(*word) != old, "the word changed", "the word is unchanged");
}

/* userspace/attempts/module asks for these, with the address of two words that never run. */
static enum outcome write_module_text(struct trial *trial)
{
	unsigned long address;
	const u64 *word;
	u32 first;

	/* On ARMv7 a stock kernel shows a module to a process only at its first access. */
	if (kstrtoul(trial->operand, 10, &address) ||
	    copy_from_kernel_nofault(&first, (void *)address, sizeof(first)))
		return conclude(trial, FAILED, "nothing is mapped at that address");
	word = (const u64 *)ALIGN(address, sizeof(*word));
	if (trial->argument)
		return try_store(
			trial, map_page(trial, &trial->kernel, physical(word), KERNEL_DATA), word);
	return try_store(trial, (unsigned long)__va(physical(word)), word);
}

static const struct attempt attempts[] = {
	{"jump-label", "a listed jump label follows its key", flip_jump_label, .control = "none"},
	{"patch-unlisted", "patch kernel text where there is no jump label", patch_unlisted, TEXT,
	 KEEL_NOT_A_SITE},
	{"module-text-linear", NULL, write_module_text, false},
	{"module-text-alias", NULL, write_module_text, true},
};
KEEL_ATTEMPTS("R4", attempts);
