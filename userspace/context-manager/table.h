/* SPDX-License-Identifier: BSD-3-Clause */
/* The system's services: who may publish each name, and which permissions confer each right. */
#ifndef KEEL_TABLE_H
#define KEEL_TABLE_H

#include "../module/source.h"

#define TABLE_NAME "services"
#define RIGHTS_MAX 32

struct right {
	const char *name;			 /* NULL if the bit has no meaning */
	const char *permissions[LINE_WORDS_MAX]; /* any one will do; ends in NULL */
};

struct system_service {
	const char *name;
	const char *context;
	struct right rights[RIGHTS_MAX];
	struct system_service *next;
};

bool table_read(const char *path, struct system_service **table);
const struct system_service *table_find(const struct system_service *table, const char *name);

#endif
