/* SPDX-License-Identifier: BSD-3-Clause */
/* The kernel's own numbers for classes and permissions, which it names before the lock. */
#ifndef SELINUX_CLASSES_H
#define SELINUX_CLASSES_H

#include "engine.h"

#define CLASSES_MAX 255
#define CLASS_NAMES_SIZE 0x10000U
#define PERMISSIONS_MAX 32

struct kernel_class {
	uint32_t names_at; /* its own, then its permissions', each with a NUL */
	uint32_t names_end;
	bool bound;	 /* whether the rest is for the present policy */
	uint32_t number; /* in the policy, or 0 */
	uint32_t count;
	uint32_t unknown; /* the kernel's bits for the permissions that the policy lacks */
	uint32_t bits[PERMISSIONS_MAX];
};

struct class_table {
	uint32_t count;
	struct kernel_class classes[CLASSES_MAX + 1]; /* the first is no class */
	char names[CLASS_NAMES_SIZE];
};

void classes_init(void);

/* The rest need the lock. */
enum keel_status classes_describe(phys_t names, uint64_t length);
void classes_unbind(void);
/* NULL if the kernel has no such class. */
const struct kernel_class *kernel_class(uint32_t number);
/* From the policy's permission bits to the kernel's. */
void class_translate(const struct kernel_class *class, struct keel_answer *answer);

#endif
