/* SPDX-License-Identifier: BSD-3-Clause */
/* /proc/keel/caps: a line for each grant and parent. */
#ifndef KEELCTL_GRANTS_H
#define KEELCTL_GRANTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "../context-manager/table.h"

struct grant {
	uint64_t id, parent; /* the parent is 0 for the context manager */
	uint64_t object, left_ms;
	uint32_t service_pid, holder_pid, handle, rights, flags;
	const char *label, *holder_context;
	const char *uri; /* printable, with octal escapes; empty for the whole object */
	bool released;
	const struct system_service *service; /* NULL if the table has none with that label */
};

/* In order of service, object, parent and age. */
struct grants {
	struct grant *at;
	size_t count;
};

struct grants grants_read(void);
bool same_object(const struct grant *one, const struct grant *other);
/* The first of the grants on `like`'s object that have that parent, or where it would be. */
size_t first_child(const struct grants *grants, const struct grant *like, uint64_t parent);

/* Its command's name, in printable ASCII, or "?" if it is gone. */
const char *process_name(uint32_t pid);
/* From the table of services, or else as the policy names it. */
const char *right_name(const struct grant *grant, unsigned int bit);

#endif
