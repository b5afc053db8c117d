/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * SELinux's decisions, as functions of a policy image and the modules added to it.
 *
 * The engine has no state and no lock of its own: the caller keeps readers away from a policy
 * while a module_ function changes it. Every argument may hold any value, but none may change
 * during a call. Text is a pointer and a length, with no NUL. Classes and permissions have the
 * policy's numbers; 0 is "unknown".
 */
#ifndef POLICY_ENGINE_H
#define POLICY_ENGINE_H

#include <keel/module.h>

#include "base.h"
#include "image_format.h"

#define POLICY_FAULTS(X)                                                                \
	X(POLICY_OK, "no fault")                                                        \
	X(POLICY_BAD_MAGIC, "not an image of this kind")                                \
	X(POLICY_BAD_VERSION, "unknown format version")                                 \
	X(POLICY_BAD_FEATURE, "unknown flag or policy capability")                      \
	X(POLICY_TRUNCATED, "the size is not the one in the header")                    \
	X(POLICY_TOO_LARGE, "over a limit of size")                                     \
	X(POLICY_MALFORMED, "a table, name or reference is malformed")                  \
	X(POLICY_NO_MODULES, "the base policy takes no modules")                        \
	X(POLICY_UNKNOWN_NAME, "the base policy lacks a type, class or permission")     \
	X(POLICY_UNBOUNDED, "a type is not bounded by untrusted_app or an app's files") \
	X(POLICY_NAME_TAKEN, "another package or the base policy has that name")        \
	X(POLICY_MODULES_FULL, "no room for another module")                            \
	X(POLICY_NO_SUCH_MODULE, "no such module")

#define POLICY_FAULT_NUMBER(name, meaning) name,
enum policy_fault {
	POLICY_FAULTS(POLICY_FAULT_NUMBER)
};

#define MODULE_SLOTS_MAX 256
#define MODULE_SOURCES KEEL_MODULE_IMPORT(0)

/* A slot for a module, private to module*.c. Zeroed memory is a free slot. */
struct module {
	bool installed;
	bool linked;
	uint16_t epoch; /* part of its types' numbers, so those of an earlier tenant are dead */
	bool names_objects;
	uint32_t block_hash;
	char block[KEEL_MODULE_NAME_MAX + 1];
	size_t types_at, imports_at, accesses_at, rules_at, transitions_at, names_at;
	uint16_t roots[KEEL_MODULE_TYPES_MAX];
	uint8_t templates[KEEL_MODULE_TYPES_MAX];
	uint16_t first_rule[MODULE_SOURCES + 1];
	uint16_t imports[KEEL_MODULE_IMPORTS_MAX];
	uint16_t classes[KEEL_MODULE_ACCESSES_MAX];
	uint32_t permissions[KEEL_MODULE_ACCESSES_MAX];
	union {
		struct keel_module_header header;
		uint64_t words[KEEL_MODULE_SIZE_MAX / 8];
	} image;
};

struct policy {
	const struct image_header *header; /* serial, flags and capabilities are the caller's too */
	struct {
		const void *records;
		uint32_t count;
	} sections[SECTION_COUNT];
	uint32_t domain_bound, file_bound, tmpfs_bound;
	struct module *modules;
	uint32_t module_slots;
};

/*
 * Checks the header and the sections' bounds, in constant time. `image` is 8-byte aligned and
 * outlives the policy. One slot stays free for replacements, so 129 hold 128 modules; there may
 * be none. Modules from an earlier policy must each be relinked before this one is used.
 */
MUST_USE enum policy_fault policy_open(struct policy *policy, const void *image, size_t size,
				       struct module *modules, uint32_t module_slots);

uint32_t policy_class(const struct policy *policy, const char *name, size_t length);
/* Returns the permission's bit. */
uint32_t policy_permission(const struct policy *policy, uint32_t class, const char *name,
			   size_t length);
/* NULL if the policy gives that initial SID no context. */
const struct context *policy_initial_context(const struct policy *policy, uint32_t sid);

#define CONTEXT_TEXT_MAX 4095

/* True if the text is a valid context. Parse again after the policy or a module changes. */
MUST_USE bool context_parse(const struct policy *policy, const char *text, size_t length,
			    struct context *context);
bool context_is_valid(const struct policy *policy, const struct context *context);
/* Writes Linux's canonical form, with no NUL. Returns its length, or 0 if it does not fit. */
size_t context_format(const struct policy *policy, const struct context *context, char *text,
		      size_t size);
/* `context` with the range of `donor`. True if that is valid. */
MUST_USE bool context_with_range(const struct policy *policy, const struct context *context,
				 const struct context *donor, struct context *result);

struct decision {
	uint32_t allowed;
	uint32_t auditallow;
	uint32_t auditdeny;
	bool permissive;
	bool has_ioctls;     /* Linux's xperms.len: ioctl commands are checked one by one */
	uint32_t drivers[8]; /* those that any ioctl rule names */
};

struct ioctl_decision {
	uint32_t used; /* 1 << kind, for the kinds of rule that name the driver */
	uint32_t commands[IOCTL_KINDS][8];
};

/*
 * Class 0 is allowed everything if the policy allows the unknown, and nothing otherwise. A single
 * permission that the policy lacks is the caller's to handle, by IMAGE_ALLOW_UNKNOWN.
 */
void policy_decide(const struct policy *policy, const struct context *source,
		   const struct context *target, uint32_t class, struct decision *decision);
void policy_decide_ioctls(const struct policy *policy, const struct context *source,
			  const struct context *target, uint32_t class, uint8_t driver,
			  struct ioctl_decision *decision);

/*
 * The context of a new object or process, and whether it is valid. `kind` is RULE_TRANSITION,
 * RULE_MEMBER or RULE_CHANGE; `length` is 0 if the object has no name. `result` is neither input.
 */
MUST_USE bool policy_new_context(const struct policy *policy, enum rule_kind kind,
				 const struct context *source, const struct context *target,
				 uint32_t class, const char *name, size_t length,
				 struct context *result);
/* False if a transition's result is the same for every object name. */
bool policy_name_matters(const struct policy *policy, const struct context *source,
			 const struct context *target, uint32_t class);
/* validatetrans. */
bool policy_may_relabel(const struct policy *policy, const struct context *old,
			const struct context *new, const struct context *task, uint32_t class);
/* True if the new type is the old one or is bounded by it. */
bool policy_is_bounded(const struct policy *policy, const struct context *old,
		       const struct context *new);
/* The type itself, or the system type that bounds a module's; 0 if there is no such type. */
uint32_t policy_system_type(const struct policy *policy, uint32_t type);

/*
 * Adds a module, or replaces its package's. The image is copied before it is read, so it may be
 * unaligned and may change meanwhile. After a fault the policy is as it was.
 */
MUST_USE enum policy_fault module_add(struct policy *policy, const void *image, size_t size);
MUST_USE enum policy_fault module_remove(struct policy *policy, const char *package, size_t length);
/*
 * Binds one slot to a new base. A rule loses what the base no longer names. After a fault the
 * module stays installed, but its types are invalid until a later base suits it.
 */
enum policy_fault module_relink(struct policy *policy, uint32_t slot);
/* The slot's package, NUL-terminated, or NULL if the slot is free. */
const char *module_package(const struct policy *policy, uint32_t slot);

#endif
