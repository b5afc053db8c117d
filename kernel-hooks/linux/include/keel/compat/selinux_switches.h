/* SPDX-License-Identifier: GPL-2.0-only */
/* For SELinux's own files: reads each global switch from the monitor's pages. */
#include <keel/selinux.h>

#undef selinux_enforcing
#define selinux_enforcing keel_enforcing()
#define ss_initialized (likely(keel_enforcing()) || ss_initialized)
#define selinux_checkreqprot 0

#define keel_old_capability(name) \
	(!!(READ_ONCE(keel_policy.capabilities) & BIT(POLICYDB_CAPABILITY_##name)))
#undef selinux_policycap_netpeer
#undef selinux_policycap_openperm
#undef selinux_policycap_alwaysnetwork
#define selinux_policycap_netpeer keel_old_capability(NETPEER)
#define selinux_policycap_openperm keel_old_capability(OPENPERM)
#define selinux_policycap_alwaysnetwork keel_old_capability(ALWAYSNETWORK)

#define KEEL_CHECK_DURING_EXEC(...) keel_check_during_exec(NULL, __VA_ARGS__)
