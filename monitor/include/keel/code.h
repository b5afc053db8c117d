/* SPDX-License-Identifier: BSD-3-Clause OR GPL-2.0-only */
/* KEEL_CALL_CODE, and the plan at the end of a kernel module. See docs/kernel-modules.md. */
#ifndef KEEL_CODE_H
#define KEEL_CODE_H

#include <keel/abi.h>

#define KEEL_PLAN_VERSION 1
#define KEEL_PLAN_MAGIC "KEELKMOD"
#define KEEL_CODE_PAGES_MAX 1024 /* of one module's text */
#define KEEL_CODE_BASES_MAX 1024
#define KEEL_CODE_SITES_MAX 8192 /* of the kernel and all its modules */

enum keel_code_step {
	KEEL_CODE_LIST_SITE, /* (address, its other instruction); set-up only */
	KEEL_CODE_FLIP_SITE, /* (address) */
	KEEL_CODE_BEGIN,     /* (): frees the frames of the last load that were never mapped */
	KEEL_CODE_ADD_PAGE,  /* (address, free frame of the pool) */
	KEEL_CODE_ADD_BASE,  /* (value) */
	KEEL_CODE_APPEND,    /* (bytes, length): of the file before its plan */
	KEEL_CODE_LINK,	     /* (records, length) */
	KEEL_CODE_VERIFY,    /* (signature, or 0) */
	KEEL_CODE_MAP,	     /* (): the next page */
	KEEL_CODE_UNMAP,     /* (address): its frame is free again */
	KEEL_CODE_CLOSE,     /* (): no module loads again */
};

/* The bases that the monitor knows. Those that the kernel adds follow. */
#define KEEL_BASE_ZERO 0
#define KEEL_BASE_KERNEL 1 /* the start of its text */
#define KEEL_BASES_KNOWN 2

enum keel_record_kind {
	KEEL_RECORD_HEAD = 1, /* detail: the version; words: the start of the kernel's SHA-256 */
	KEEL_RECORD_BASE,     /* detail: enum keel_base_source; words: an index, an offset */
	KEEL_RECORD_SECTION,  /* the text goes on at this base */
	KEEL_RECORD_TEXT,     /* detail: how many of the words */
	KEEL_RECORD_FIELD,    /* detail: KEEL_FIELD_*; words: addend, shape, condition's base */
	KEEL_RECORD_SITE,     /* words: the last word's other instruction */
	KEEL_RECORD_END,      /* words: the plan's offset in the file, then the magic number */
};

enum keel_base_source {
	KEEL_FROM_SECTION,
	KEEL_FROM_SYMBOL,  /* that is not the kernel's own */
	KEEL_FROM_FEATURE, /* 1 if the CPUs have it */
	KEEL_FROM_WORD,	   /* in a section, as the kernel has patched it */
};

#define KEEL_FIELD_RELATIVE 1U /* to the word's own address */
#define KEEL_FIELD_PAGES 2U    /* and from page to page */
#define KEEL_FIELD_MUST_FIT 4U /* as a signed number */
#define KEEL_FIELD_IF_FITS 8U

struct keel_record {
	uint8_t kind;
	uint8_t detail;
	uint16_t base;
	uint32_t words[3];
};

#endif
