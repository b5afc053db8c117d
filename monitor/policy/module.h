/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Installed modules, as the rest of the engine sees them. module_link.c has checked every index
 * in them. A module's type is numbered (epoch << 16 | slot << 8 | index), above the system's.
 */
#ifndef POLICY_MODULE_H
#define POLICY_MODULE_H

#include "engine_rules.h"
#include "image.h"

#define MODULE_TABLE(module, type, table) \
	((const type *)((const char *)&(module)->image + (module)->table##_at))

static inline uint32_t module_index(uint32_t type)
{
	return type % KEEL_MODULE_TYPES_MAX;
}

static inline uint32_t module_sibling(uint32_t type, uint32_t index)
{
	return type - module_index(type) + index;
}

static inline const struct keel_module_type *module_type(const struct module *module, uint32_t type)
{
	return &MODULE_TABLE(module, struct keel_module_type, types)[module_index(type)];
}

static inline const char *module_name(const struct module *module, uint32_t name)
{
	return &MODULE_TABLE(module, char, names)[name];
}

/* NULL for a system type, and for one whose module has gone. */
static inline const struct module *module_of(const struct policy *policy, uint32_t type)
{
	uint32_t slot = (type >> 8) % MODULE_SLOTS_MAX;

	if (type <= UINT16_MAX || slot >= policy->module_slots)
		return NULL;

	const struct module *module = &policy->modules[slot];

	if (!module->linked || module->epoch != type >> 16 ||
	    module_index(type) >= module->image.header.type_count)
		return NULL;
	return module;
}

/* The installed module with that block name, or NULL. */
struct module *module_find(const struct policy *policy, struct text block);
/* 0 if no module has that "block.type". */
uint32_t module_type_named(const struct policy *policy, struct text name);
uint32_t module_bound(const struct module *module, uint32_t type);
/* The most that a pair of types, one of them a module's, may keep of their bounds' decision. */
uint32_t module_allows(const struct policy *policy, struct parties *parties, uint32_t class);
/* The type that the source's module asks for, or 0. */
uint32_t module_transition(const struct policy *policy, uint32_t source, uint32_t target,
			   uint32_t class, struct text name);

#endif
