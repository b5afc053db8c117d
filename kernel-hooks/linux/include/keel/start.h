/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef _KEEL_START_H
#define _KEEL_START_H

/* Some time after the lock: enforces the policy, and lets programs run. */
void keel_start_user_space(void);

#endif
