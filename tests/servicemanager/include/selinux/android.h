/* SPDX-License-Identifier: BSD-3-Clause */
/* What Android's libselinux has beyond Debian's. */
#include <selinux/label.h>
#include <selinux/selinux.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>

/* A service's name matches as a file's does. */
static inline struct selabel_handle *selinux_android_service_context_handle(void)
{
	const struct selinux_opt path = {SELABEL_OPT_PATH, "/service_contexts"};

	return selabel_open(SELABEL_CTX_FILE, &path, 1);
}

static inline int selinux_log_callback(int type, const char *format, ...)
{
	va_list arguments;

	(void)type;
	va_start(arguments, format);
	vfprintf(stderr, format, arguments);
	va_end(arguments);
	return 0;
}
