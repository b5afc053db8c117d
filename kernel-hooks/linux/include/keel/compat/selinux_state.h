/* SPDX-License-Identifier: GPL-2.0-only */
/* For Keel's own files: SELinux's functions as they are once they take a state. */
#ifndef _KEEL_COMPAT_SELINUX_STATE_H
#define _KEEL_COMPAT_SELINUX_STATE_H

#include "avc.h"
#include "avc_ss.h"
#include "objsec.h"

struct selinux_state {
	struct mutex policy_mutex;
};

extern struct selinux_state selinux_state;

#ifndef KEEL_IN_SELINUX_SERVICES
#define selinux_cred(cred) ((struct task_security_struct *)(cred)->security)
#define selinux_inode(inode) ((struct inode_security_struct *)(inode)->i_security)
#define current_sid() (selinux_cred(current_cred())->sid)

#define avc_has_perm(state, ...) avc_has_perm(__VA_ARGS__)
#define avc_audit(state, ...) avc_audit(__VA_ARGS__, 0)
#define avc_ss_reset(cache, number) avc_ss_reset(number)
#define selinux_status_update_policyload(state, number) selinux_status_update_policyload(number)
#ifndef avc_policy_seqno
#define avc_policy_seqno(state) avc_policy_seqno()
#endif

/* What the selftest overwrites. */
#define ENFORCING_FLAG selinux_enforcing
#define INITIALIZED_FLAG ss_initialized
#define KERNEL_POLICY (&policydb)
#define HAS_KERNEL_POLICY policydb.len
#endif

#endif
