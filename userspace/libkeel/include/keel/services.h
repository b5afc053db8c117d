/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Services by name, from the context manager, and descriptors for isolated processes.
 * docs/permissions.md has the rules. Errors are as in <keel/binder.h>.
 *
 * A name is a system service's ("location"), an app's component ("org.example.app/.Sync"), or a
 * component of the caller's own app (".Sync").
 */
#ifndef KEEL_SERVICES_H
#define KEEL_SERVICES_H

#include <keel/binder.h>

#define KEEL_SERVICE_NAME_MAX 511

/* The rights over an app's component: android:permission, readPermission and writePermission. */
#define KEEL_RIGHT_CALL 0x1U
#define KEEL_RIGHT_READ 0x2U
#define KEEL_RIGHT_WRITE 0x4U

/* It takes the place of whatever had the name, and all rights over that end. */
int keel_publish(struct keel_binder *binder, const char *name, struct keel_object *object);
/*
 * A handle with this process's rights, which then follow `pm grant` and `pm revoke`. Gives -ENODATA
 * if the service has not appeared after `wait_ms`.
 */
int keel_find(struct keel_binder *binder, const char *name, unsigned int wait_ms, uint32_t *handle);
/*
 * Android's way: 0 if the app with that uid holds a system permission, else -EACCES. It costs a
 * call, and knows nothing of processes or loans. Prefer keel_caller_has(). Only root may ask about
 * another uid.
 */
int keel_check_permission(struct keel_binder *binder, const char *permission, uid_t uid);

/*
 * A new descriptor, at the same offset, for the same file or pipe, with only KEEL_RIGHT_READ,
 * KEEL_RIGHT_WRITE or both; or a negative errno. An isolated process cannot widen it.
 */
int keel_limit_descriptor(int descriptor, uint32_t rights);

/* The calls to KEEL_MANAGER, with their requests and replies. */
enum keel_manager_code {
	KEEL_PUBLISH = 1,      /* name, object, whether its process has a store */
	KEEL_FIND,	       /* name -> handle */
	KEEL_CHECK_PERMISSION, /* permission, uid */
	KEEL_REPORT_GRANTS,    /* uid, from pm: the app's record has other grants now */
	KEEL_REPORT_STOP,      /* uid, from pm: the app's processes have been ended */
};

#endif
