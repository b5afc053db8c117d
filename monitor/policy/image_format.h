/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A policy image: little-endian, with offsets and indexes where a program would have pointers.
 * docs/policy-image.md is the reference. Users, roles, types, classes, sensitivities and initial
 * SIDs count from 1, so record 0 of their sections is blank. Categories count from 0.
 */
#ifndef POLICY_IMAGE_FORMAT_H
#define POLICY_IMAGE_FORMAT_H

#include <stdint.h>

#define IMAGE_MAGIC UINT64_C(0x594c4f504c45454b) /* "KEELPOLY" */
#define IMAGE_VERSION 1
#define IMAGE_ALIGNMENT 8 /* of the image and of each section */

#define IMAGE_SIZE_MAX (16U << 20)
#define IMAGE_NAME_MAX 255
#define IMAGE_CATEGORIES_MAX 1024
#define IMAGE_BOUNDS_DEPTH_MAX 3
#define IMAGE_BUCKET_MAX 32
#define IMAGE_LIST_MAX 1024 /* a type's attributes, a class's constraints, a rule's ioctl sets */
#define IMAGE_TERMS_MAX 256

#define IMAGE_MLS 0x1U
#define IMAGE_ALLOW_UNKNOWN 0x2U
#define IMAGE_REJECT_UNKNOWN 0x4U
#define IMAGE_FLAGS 0x7U
#define IMAGE_CAPABILITIES 0xffU /* Linux's policy capabilities, by its own numbers */

#define OBJECT_ROLE 1

struct level {
	uint64_t sensitivity;
	uint64_t categories[IMAGE_CATEGORIES_MAX / 64];
};

struct level_range {
	struct level low;
	struct level high;
};

/* Has no padding, so equal contexts have equal bytes. Without MLS the range is zero. */
struct context {
	uint16_t user;
	uint16_t role;
	uint32_t type;
	struct level_range range;
};

struct image_span {
	uint32_t first;
	uint32_t count;
};

/* Below, a name is an offset in NAMES, a note one in NOTES, and a set a bitmap's index in WORDS. */
enum symbol_space {
	SYMBOL_USER,
	SYMBOL_ROLE,
	SYMBOL_TYPE, /* and attributes */
	SYMBOL_SENSITIVITY,
	SYMBOL_CATEGORY, /* the value is its number plus 1 */
	SYMBOL_CLASS,
	SYMBOL_OBJECT_NAME, /* the value is the kind of the rules that name it */
	SYMBOL_PERMISSION,  /* plus the class; the value is the permission's bit */
};

struct image_symbol {
	uint32_t name;
	uint32_t space;
	uint32_t value;
};

struct image_user {
	uint32_t name;
	uint32_t roles; /* set */
	struct level_range range;
};

struct image_role {
	uint32_t name;
	uint32_t types;	    /* set */
	uint32_t dominated; /* set */
};

#define TYPE_USABLE 0x1U /* in a context: neither an attribute nor a template */
#define TYPE_PERMISSIVE 0x2U
#define TYPE_APP 0x4U

struct image_type {
	uint32_t name;
	uint16_t bound;
	uint16_t flags;
	struct image_span attributes; /* in WORDS; the type itself is one */
	uint64_t source_classes;      /* bit (class % 64): an access rule has it as its source */
	uint64_t target_classes;
};

struct image_sensitivity {
	uint64_t name;
	struct level widest;
};

enum image_default {
	DEFAULT_NONE,
	DEFAULT_FROM_SOURCE,
	DEFAULT_FROM_TARGET,
};

enum image_default_range {
	RANGE_NONE,
	RANGE_SOURCE_LOW,
	RANGE_SOURCE_HIGH,
	RANGE_SOURCE,
	RANGE_TARGET_LOW,
	RANGE_TARGET_HIGH,
	RANGE_TARGET,
	RANGE_OVERLAP,
};

struct image_class {
	struct image_span constraints;
	struct image_span validations;
	uint32_t role_changes; /* the permissions that need a role-allow rule */
	uint32_t like_process; /* a new one takes after its maker: processes and sockets */
	uint8_t default_user;
	uint8_t default_role;
	uint8_t default_type;
	uint8_t default_range;
};

struct image_constraint {
	uint32_t permissions;
	uint32_t note;
	struct image_span terms; /* in postfix order */
};

enum term_kind {
	TERM_NOT,
	TERM_AND,
	TERM_OR,
	TERM_USER,
	TERM_ROLE,
	TERM_TYPE,
	TERM_LEVEL,
};

/* A comparison has one of four outcomes, and a term lists those that make it true. */
#define OUTCOME_APART 0x1U
#define OUTCOME_ABOVE 0x2U
#define OUTCOME_BELOW 0x4U
#define OUTCOME_SAME 0x8U

/* An operand is a context: 0 the source, 1 the target, 2 the task. A level's has TERM_HIGH too. */
#define TERM_HIGH 0x4U
#define TERM_IN_SET 0x8U     /* on the right: the same if the left is in the set, else apart */
#define TERM_DOMINANCE 0x10U /* on the right: roles are compared by dominance */

struct image_term {
	uint8_t kind;
	uint8_t outcomes;
	uint8_t left;
	uint8_t right;
	uint32_t set;
};

enum rule_kind {
	RULE_ACCESS,
	RULE_TRANSITION, /* the result is a type */
	RULE_MEMBER,
	RULE_CHANGE,
	RULE_ROLE_TRANSITION,  /* from a role and a type; the result is a role */
	RULE_RANGE_TRANSITION, /* the result is an index in RANGES */
	RULE_ROLE_ALLOW,       /* between roles, with class 0 */
	RULE_HAS_NAMED,	       /* there is a named transition for these types and this class */
	RULE_NAMED,	       /* and up, one for each object name; the result is a type */
};

struct image_rule {
	uint64_t key;
	uint32_t result; /* of an access rule: the permissions allowed */
	uint32_t auditallow;
	uint32_t dontaudit;
	uint32_t ioctls; /* the first of its records in IOCTLS, or 0 */
};

/* Linux's XPERMS_ALLOWED, XPERMS_AUDITALLOW and XPERMS_DONTAUDIT are 1 << these. */
enum ioctl_kind {
	IOCTL_ALLOWED,
	IOCTL_AUDITALLOW,
	IOCTL_DONTAUDIT,
	IOCTL_KINDS,
};

struct image_ioctls {
	uint8_t kind;
	uint8_t whole_drivers; /* the bits are drivers, not one driver's commands */
	uint8_t driver;
	uint8_t more; /* the next record belongs to the same rule */
	uint32_t bits[8];
};

/* The monitor reads none of the last four sections. */
struct image_boolean {
	uint32_t note; /* its name */
	uint32_t value;
};

/* An allow rule that the booleans turn off. */
struct image_dormant {
	uint64_t key;
	uint32_t permissions;
	uint32_t note; /* the condition */
};

/* X(name, record). A bucket is the index of its first record, and ends where the next starts. */
#define IMAGE_SECTIONS(X)                          \
	X(NAMES, char)                             \
	X(WORDS, uint32_t)                         \
	X(SYMBOL_BUCKETS, uint32_t)                \
	X(SYMBOLS, struct image_symbol)            \
	X(USERS, struct image_user)                \
	X(ROLES, struct image_role)                \
	X(TYPES, struct image_type)                \
	X(SENSITIVITIES, struct image_sensitivity) \
	X(CATEGORIES, uint32_t)                    \
	X(CLASSES, struct image_class)             \
	X(CONSTRAINTS, struct image_constraint)    \
	X(TERMS, struct image_term)                \
	X(RULE_BUCKETS, uint32_t)                  \
	X(RULES, struct image_rule)                \
	X(IOCTLS, struct image_ioctls)             \
	X(RANGES, struct level_range)              \
	X(INITIAL_SIDS, struct context)            \
	X(NOTES, char)                             \
	X(BOOLEANS, struct image_boolean)          \
	X(DORMANT, struct image_dormant)           \
	X(BINARY, char)

#define IMAGE_SECTION_NUMBER(name, record) SECTION_##name,
enum image_section {
	IMAGE_SECTIONS(IMAGE_SECTION_NUMBER) SECTION_COUNT
};

#define IMAGE_RECORD_TYPE(name, record) typedef record record_##name;
IMAGE_SECTIONS(IMAGE_RECORD_TYPE)

/*
 * A template is a type that stands for a module's types with certain macros: 0 to 7 by the first
 * three macros' bits, then these. Each has a twin, so that `self` rules can be told from others.
 */
#define TEMPLATE_UNTRUSTED 8
#define TEMPLATE_DATA_FILE 9
#define TEMPLATE_COUNT 10

struct image_header {
	uint64_t magic;
	uint32_t version;
	uint32_t size;	 /* of the whole image */
	uint64_t serial; /* an update must have a higher one */
	uint32_t flags;
	uint32_t capabilities;
	struct {
		uint32_t offset;
		uint32_t size;
	} sections[SECTION_COUNT];
	uint16_t templates[TEMPLATE_COUNT][2]; /* all 0 if the policy takes no modules */
};

static inline uint64_t rule_key(uint32_t kind, uint32_t source, uint32_t target, uint32_t class)
{
	return (uint64_t)kind << 48 | (uint64_t) class << 32 | source << 16 | target;
}

static inline uint32_t rule_hash(uint64_t key)
{
	return (uint32_t)((key ^ key >> 29) * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

static inline uint32_t symbol_hash(uint32_t space, const char *name, uint32_t length)
{
	uint32_t hash = space;

	for (uint32_t i = 0; i < length; i++)
		hash = (hash ^ (uint8_t)name[i]) * 0x01000193U;
	return rule_hash(hash);
}

static inline uint32_t bucket_of(uint32_t hash, uint32_t buckets)
{
	return (uint32_t)((uint64_t)hash * buckets >> 32);
}

#endif
