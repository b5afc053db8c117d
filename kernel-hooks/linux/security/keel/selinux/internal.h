/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KEEL_SELINUX_INTERNAL_H
#define KEEL_SELINUX_INTERNAL_H

#include <keel/decision.h>
#include <keel/selinux.h>

#include "../internal.h"

#ifdef KEEL_HAS_SELINUX_GLOBALS
#include <keel/compat/selinux_state.h>
#endif

/* access.c: both return a status, and neither sleeps. */
unsigned long keel_decide(u64 question, struct keel_answer *answer);
unsigned long keel_ask(u64 question, const char *name, struct keel_answer *answer);

/* A class by the policy's number. One too high for a question is too high for any policy. */
static inline u16 keel_policy_class(u16 class)
{
	return KEEL_POLICY_CLASS | min_t(u16, class, KEEL_POLICY_CLASS - 1);
}

/* counter.c: for an update that the monitor has verified. Returns 0 if it needs no counting. */
int keel_count_update(const void *update, size_t size);

/* domains.c */
struct seq_file;
int keel_show_transitions(struct seq_file *file, void *unused);

/* load.c */
int keel_errno(unsigned long status);
int keel_refused_image(const char *what, unsigned long status);
int keel_may_load(void);
unsigned long keel_stage(enum keel_step begin, const void *image, size_t size);
void *keel_copy_image(enum keel_step begin, const char __user *bytes, size_t size);

static inline struct keel_reply keel_manage(enum keel_step step, u64 a, u64 b)
{
	return keel_call(KEEL_CALL_MANAGE_POLICY, step, a, b);
}

#endif
