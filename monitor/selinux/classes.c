// SPDX-License-Identifier: BSD-3-Clause
#include "copy.h"
#include "state.h"

void classes_init(void)
{
	struct class_table *table = &selinux.store->classes;

	table->count = 1;
	table->classes[0] = (struct kernel_class){0};
}

enum keel_status classes_describe(phys_t names, uint64_t length)
{
	struct class_table *table = &selinux.store->classes;
	uint32_t start = table->classes[table->count - 1].names_end;

	if (table->count > CLASSES_MAX || !length || length > CLASS_NAMES_SIZE - start ||
	    !copy_from_kernel(&table->names[start], names, length) ||
	    table->names[start + length - 1])
		return KEEL_BAD_ARGUMENT;
	table->classes[table->count++] =
		(struct kernel_class){.names_at = start, .names_end = start + (uint32_t)length};
	return KEEL_OK;
}

void classes_unbind(void)
{
	struct class_table *table = &selinux.store->classes;

	for (uint32_t i = 0; i < table->count; i++)
		table->classes[i].bound = false;
}

static COLD void bind(struct kernel_class *class)
{
	const char *name = &selinux.store->classes.names[class->names_at];
	const char *end = &selinux.store->classes.names[class->names_end];

	class->bound = true;
	class->count = 0;
	class->unknown = 0;
	if (name == end)
		return;

	size_t length = __builtin_strlen(name);

	class->number = policy_class(&selinux.policy, name, length);
	for (name += length + 1; name < end && class->count < PERMISSIONS_MAX; name += length + 1) {
		length = __builtin_strlen(name);
		class->bits[class->count] =
			policy_permission(&selinux.policy, class->number, name, length);
		if (!class->bits[class->count])
			class->unknown |= 1U << class->count;
		class->count++;
	}
}

/* Most classes are never asked about, so each is bound at its first use. */
const struct kernel_class *kernel_class(uint32_t number)
{
	struct class_table *table = &selinux.store->classes;

	if (number >= table->count)
		return NULL;
	if (!table->classes[number].bound)
		bind(&table->classes[number]);
	return &table->classes[number];
}

static uint32_t translate(const struct kernel_class *class, uint32_t permissions)
{
	uint32_t result = 0;

	for (uint32_t i = 0; permissions && i < class->count; i++) {
		if (permissions & class->bits[i])
			result |= 1U << i;
	}
	return result;
}

void class_translate(const struct kernel_class *class, struct keel_answer *answer)
{
	answer->value = translate(class, answer->value);
	answer->audit_allow = translate(class, answer->audit_allow);
	answer->audit_deny = ~translate(class, ~answer->audit_deny);
	if (selinux.policy.header->flags & IMAGE_ALLOW_UNKNOWN)
		answer->value |= class->unknown;
}
