// SPDX-License-Identifier: GPL-2.0-only
/* Before the lock the kernel lists its jump labels. From then on the monitor flips them. */
#include <linux/jump_label.h>

#include <asm/keel/code.h>
#include <asm/sections.h>
#include <keel/code.h>
#include <keel/code_hooks.h>

#include "internal.h"

#ifndef CONFIG_HAVE_ARCH_JUMP_LABEL_RELATIVE
#define jump_entry_code(entry) ((unsigned long)(entry)->code)
#define jump_entry_target(entry) ((unsigned long)(entry)->target)
#endif

static bool listed; /* under the jump labels' lock */

static bool is_branch(u32 instruction)
{
	return (instruction & ~KEEL_BRANCH_DISTANCE) == KEEL_BRANCH;
}

static void list_site(unsigned long site, unsigned long target)
{
	u32 branch = KEEL_BRANCH | ((target - site - KEEL_PC_AHEAD) >> 2 & KEEL_BRANCH_DISTANCE);
	u32 other = is_branch(*(u32 *)site) ? KEEL_NOP : branch;
	unsigned long status = keel_call(KEEL_CALL_CODE, KEEL_CODE_LIST_SITE, site, other).status;

	if (status)
		panic("keel: stopped: a jump label was refused: %s", keel_status_meaning(status));
}

void keel_list_jump_labels(void)
{
	const struct jump_entry *entry;

	jump_label_lock();
	for (entry = __start___jump_table; entry < __stop___jump_table; entry++) {
		unsigned long site = jump_entry_code(entry);

		if (site >= (unsigned long)_stext && site < (unsigned long)_etext)
			list_site(site, jump_entry_target(entry));
	}
	listed = true;
	jump_label_unlock();
}

bool keel_patch_jump_label(void *site, u32 instruction)
{
	unsigned long status;

	if (!listed || is_branch(*(u32 *)site) == is_branch(instruction))
		return listed;
	status = keel_call(KEEL_CALL_CODE, KEEL_CODE_FLIP_SITE, (unsigned long)site, 0).status;
	if (status)
		keel_refused(status);
#ifndef HAVE_JUMP_LABEL_BATCH /* which does this once for all the sites of a key */
	kick_all_cpus_sync();
#endif
	return true;
}
