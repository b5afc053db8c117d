/* SPDX-License-Identifier: BSD-3-Clause OR GPL-2.0-only */
/*
 * An app's compiled policy module. docs/policy-image.md is the reference.
 *
 * The image is little-endian: the header, then its tables in the order of the header's counts
 * with no padding, then the names. A name is the offset of a string among the names, which start
 * and end with a NUL; name 0 is "none". The base policy is referred to by name only.
 */
#ifndef KEEL_MODULE_H
#define KEEL_MODULE_H

#ifdef __KERNEL__
#include <linux/types.h>
#else
#include <stdint.h>
#endif

#define KEEL_MODULE_MAGIC 0x444f4d4bU /* "KMOD" */
#define KEEL_MODULE_VERSION 1

#define KEEL_MODULE_SIZE_MAX 32768
#define KEEL_MODULE_NAME_MAX 255 /* bytes of any name, "block.type" included */
#define KEEL_MODULE_TYPES_MAX 256
#define KEEL_MODULE_ATTRIBUTES_MAX 64
#define KEEL_MODULE_IMPORTS_MAX 512
#define KEEL_MODULE_ACCESSES_MAX 512
#define KEEL_MODULE_PERMISSIONS_MAX 1023 /* bytes of one access's list */
#define KEEL_MODULE_DEPTH_MAX 3 /* bounds from a type to the base policy's, that one included */

/* The only system types that may bound a module's. */
#define KEEL_MODULE_DOMAIN_BOUND "untrusted_app"
#define KEEL_MODULE_FILE_BOUND "app_data_file"
#define KEEL_MODULE_TMPFS_BOUND "untrusted_app_tmpfs"

/* A reference. A local attribute is only a number: it has no name and no table. */
#define KEEL_MODULE_TYPE(index) (index)
#define KEEL_MODULE_ATTRIBUTE(index) (KEEL_MODULE_TYPES_MAX + (index))
#define KEEL_MODULE_IMPORT(index) (KEEL_MODULE_ATTRIBUTE(KEEL_MODULE_ATTRIBUTES_MAX) + (index))
#define KEEL_MODULE_SELF 0xffff

/* The macros called on a type. They are a module's only way into a system attribute. */
#define KEEL_MODULE_APPDOMAIN 0x01U
#define KEEL_MODULE_NETDOMAIN 0x02U
#define KEEL_MODULE_BLUETOOTHDOMAIN 0x04U
#define KEEL_MODULE_UNTRUSTEDDOMAIN 0x08U /* implies the three above */
#define KEEL_MODULE_APPDATAFILE 0x10U
#define KEEL_MODULE_MACROS 0x1fU

struct keel_module_header {
	uint32_t magic;
	uint32_t version;
	uint32_t size;	  /* of the whole image */
	uint16_t package; /* name: letters, digits, '_' and '.' */
	uint16_t type_count;
	uint16_t import_count; /* an import is a uint16_t: the name of a system type or attribute */
	uint16_t access_count;
	uint16_t rule_count;
	uint16_t transition_count;
	uint32_t names_size;
	uint32_t reserved; /* 0 */
};

/* In a context it is "BLOCK.NAME", where BLOCK is the package with '_' for '.'. */
struct keel_module_type {
	uint64_t attributes; /* the local attributes that hold it, directly or not */
	uint16_t name;	     /* letters, digits, '_' and '-' */
	uint16_t bound;	     /* a local type, or an import that names one of the three bounds */
	uint32_t macros;
};

struct keel_module_access {
	uint16_t class_name;
	uint16_t permissions; /* their names, with one space between */
};

/* Sorted by source. */
struct keel_module_rule {
	uint16_t source; /* a local type or attribute */
	uint16_t target; /* any reference */
	uint16_t access; /* an index */
};

/* The first that matches counts, one with an object name before any without. */
struct keel_module_transition {
	uint16_t source;      /* a local type or attribute */
	uint16_t target;      /* any reference */
	uint16_t access;      /* an index; only its class counts, so its permissions may be none */
	uint16_t result;      /* a local type */
	uint16_t object_name; /* or none */
};

#endif
