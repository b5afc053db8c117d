/* SPDX-License-Identifier: GPL-2.0-only */
/* What the edits in security/selinux call. It follows SELinux's own headers. */
#ifndef _KEEL_SELINUX_H
#define _KEEL_SELINUX_H

#include <keel/call.h>

#include "avc.h"
#include "security.h"

struct context;
struct policydb;
struct selinux_policy;
struct selinux_state;
struct sidtab;

static inline bool keel_enforcing(void)
{
	return READ_ONCE(keel_policy.enforcing);
}

/*
 * Each of these switches could turn a denial into a grant, so none is read from selinux_state.
 * That says "initialized" first, while the boot labels what exists already.
 */
#define enforcing_enabled(state) keel_enforcing()
#ifdef KEEL_HAS_SELINUX_GLOBALS
#define selinux_initialized(state) (likely(keel_enforcing()) || ss_initialized)
#else
#define selinux_initialized(state) (likely(keel_enforcing()) || (selinux_initialized)(state))
#endif
#define checkreqprot_get(state) ((void)(state), false)
#define avc_policy_seqno(state) READ_ONCE(keel_policy.generation)

#define keel_capability(name) (!!(READ_ONCE(keel_policy.capabilities) & BIT(POLICYDB_CAP_##name)))
#define selinux_policycap_netpeer() keel_capability(NETPEER)
#define selinux_policycap_openperm() keel_capability(OPENPERM)
#define selinux_policycap_extsockclass() keel_capability(EXTSOCKCLASS)
#define selinux_policycap_alwaysnetwork() keel_capability(ALWAYSNETWORK)
#define selinux_policycap_cgroupseclabel() keel_capability(CGROUPSECLABEL)
#define selinux_policycap_nnp_nosuid_transition() keel_capability(NNP_NOSUID_TRANSITION)
#define selinux_policycap_genfs_seclabel_symlinks() keel_capability(GENFS_SECLABEL_SYMLINKS)
#define selinux_policycap_ioctl_skip_cloexec() keel_capability(IOCTL_SKIP_CLOEXEC)

/* access.c */
int keel_check_during_exec(struct selinux_state *state, u32 source, u32 target, u16 class,
			   u32 requested, struct common_audit_data *audit);
void keel_compute_for_user(u32 source, u32 target, u16 class, struct av_decision *decision);

/* domains.c */
int keel_label_exec(struct mm_struct *mm, u32 domain, u32 program);
int keel_setcon(u32 domain);

/* labels.c */
int keel_context_to_sid(const char *text, u32 length, u32 *sid, u32 default_sid, gfp_t gfp,
			bool even_invalid);
int keel_sid_to_context(u32 sid, char **text, u32 *size, bool even_invalid, bool only_invalid);
int keel_compute_sid(u32 source, u32 target, u16 class, u32 rule, const char *name, u32 *sid,
		     bool kernel_class);
int keel_copy_range(u32 sid, u32 range_sid, u32 *new_sid);
int keel_validate_change(u32 old_sid, u32 new_sid, u32 task, u16 class, bool for_user);
int keel_check_bounded(u32 old_sid, u32 new_sid);

/* rules.c */
int keel_sid_of_kernel_context(struct sidtab *table, struct context *context, u32 *sid);
struct context *keel_kernel_context_of_sid(struct sidtab *table, u32 sid);

/* replace.c */
int keel_replace_policy(void *image);
struct policydb *keel_owner_of_sidtab(struct sidtab *table);

/* load.c */
int keel_commit_policy(void);
ssize_t keel_write_policy(const char __user *bytes, size_t size, loff_t *position);
int keel_set_enforcing(bool on);
int keel_refuse_setting(const char *what);

/* The edits add these to SELinux's files, to reach what is private there. */
int keel_format_kernel_context(struct policydb *db, struct context *context, char **text,
			       u32 *size);
int keel_parse_kernel_context(struct policydb *db, char *text, struct context *context);
int keel_fill_selinuxfs(struct selinux_policy *policy);

#endif
