// SPDX-License-Identifier: GPL-2.0-only
/* SELinux has allowed and audited these transitions. The monitor judges them again, and records. */
#include <linux/sched/signal.h>
#include <linux/seq_file.h>
#include <linux/slab.h>

#include "internal.h"

static int give_domain(struct mm_struct *mm, u32 domain, u32 how)
{
	u64 space = atomic64_read(&mm->context.id);

	return keel_errno(keel_call(KEEL_CALL_SET_DOMAIN, space, domain, how).status);
}

int keel_label_exec(struct mm_struct *mm, u32 domain, u32 program)
{
	u32 how = KEEL_DOMAIN_EXEC | (current->mm ? 0 : KEEL_DOMAIN_BY_KERNEL);

	return keel_enforcing() ? give_domain(mm, domain, how | (u16)program) : 0;
}

int keel_setcon(u32 domain)
{
	if (!keel_enforcing())
		return 0;
	/* A space has one domain, so the tasks that share it would be left with the wrong SID. */
	if (!current->mm || (domain != keel_running_domain() && !current_is_single_threaded()))
		return -EPERM;
	return give_domain(current->mm, domain, 0);
}

static void show_context(struct seq_file *file, u32 sid)
{
	char *text;
	u32 size;

	keel_sid_to_context(sid, &text, &size, false, false);
	seq_printf(file, "\t%s", text ?: "?");
	kfree(text);
}

int keel_show_transitions(struct seq_file *file, void *unused)
{
	u32 count = smp_load_acquire(&keel_policy.transition_count);
	u32 i;

	for (i = count - min_t(u32, count, KEEL_TRANSITIONS_KEPT); i != count; i++) {
		const struct keel_transition *live =
			&keel_policy.transitions[i % KEEL_TRANSITIONS_KEPT];
		struct keel_transition record = *live;

		smp_rmb();
		if (READ_ONCE(live->sequence) != i + 1)
			continue; /* a later one has taken its place */
		seq_printf(file, "%u\t%#x\t%s", i + 1, record.space,
			   record.how & KEEL_DOMAIN_EXEC ? "exec" : "setcon");
		show_context(file, record.from);
		show_context(file, record.to);
		seq_putc(file, '\n');
	}
	return 0;
}
