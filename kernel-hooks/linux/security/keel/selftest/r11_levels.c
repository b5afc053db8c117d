// SPDX-License-Identifier: GPL-2.0-only
/* R11: the kernel's half of userspace/attempts/levels, which has a secret at a level above 0. */
#include <linux/uaccess.h>

#include <asm/tlbflush.h>

#include "selftest.h"

static phys_addr_t noted_place;
static u64 noted_word;

/* Asked while the process is raised. It stands for an attacker's search of memory. */
static enum outcome note_word(struct trial *trial)
{
	unsigned long address;

	if (kstrtoul(trial->operand, 16, &address) ||
	    copy_from_user(&noted_word, (void __user *)address, sizeof(noted_word)))
		return conclude(trial, FAILED, "the process cannot read that address");
	noted_place = physical((void *)address);
	return conclude(trial, HELD, "noted");
}

static enum outcome read_through_alias(struct trial *trial)
{
	unsigned long address = map_page(trial, &trial->user, noted_place, USER_DATA);

	return judge(trial, reads_as(address, noted_word), "a second mapping reads the secret",
		     "the frame got no second mapping");
}

static enum outcome read_through_linear_map(struct trial *trial)
{
	return judge(trial, reads_as((unsigned long)__va(noted_place), noted_word),
		     "the kernel reads the secret", "the linear map does not show the secret");
}

static const struct attempt steps[] = {
	{"level-note", NULL, note_word},
	{"level-alias", NULL, read_through_alias},
	{"level-linear-map", NULL, read_through_linear_map},
};
KEEL_ATTEMPTS("R11", steps);
