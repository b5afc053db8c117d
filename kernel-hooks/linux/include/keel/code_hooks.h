/* SPDX-License-Identifier: GPL-2.0-only */
/* What the module loader and jump labels call. */
#ifndef _KEEL_CODE_HOOKS_H
#define _KEEL_CODE_HOOKS_H

#include <linux/elf.h>
#include <linux/module.h>
#include <linux/vmalloc.h>

/* A module as Linux has placed it, with its symbols resolved. */
struct keel_placed_module {
	struct module *module;
	const Elf_Shdr *sections;
	unsigned int symbols_section;
	unsigned int per_cpu_section;
};

/* Linux edits the file as it loads it, so this gives a copy for the next, to be vfree()d. */
int keel_verify_module(const void *file, size_t size, void **copy);
/* Puts the monitor's text in place of Linux's. */
int keel_link_module(const void *copy, size_t size, const struct keel_placed_module *placed);
/* False if the region has none of the monitor's text, and is left to the caller. */
bool keel_free_module_region(void *region);

/* False while the kernel still patches its own text. */
bool keel_patch_jump_label(void *site, u32 instruction);

#endif
