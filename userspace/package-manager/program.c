// SPDX-License-Identifier: BSD-3-Clause
#include "program.h"

#include <elf.h>
#include <string.h>

/* In both classes of ELF file, a segment's entry starts with its type. */
static bool names_no_loader(const char *bytes, size_t size, uint64_t table, size_t count,
			    size_t entry_size)
{
	if (table > size || count > (size - table) / entry_size)
		return false;
	for (size_t i = 0; i < count; i++) {
		uint32_t type;

		memcpy(&type, bytes + table + i * entry_size, sizeof(type));
		if (type == PT_INTERP)
			return false;
	}
	return true;
}

bool is_self_contained(const void *bytes, size_t size)
{
	Elf32_Ehdr narrow;
	Elf64_Ehdr wide;

	if (size < sizeof(wide) || memcmp(bytes, ELFMAG, SELFMAG) != 0)
		return false;
	memcpy(&narrow, bytes, sizeof(narrow));
	memcpy(&wide, bytes, sizeof(wide));
	if (narrow.e_ident[EI_CLASS] == ELFCLASS32)
		return names_no_loader(bytes, size, narrow.e_phoff, narrow.e_phnum,
				       sizeof(Elf32_Phdr));
	return wide.e_ident[EI_CLASS] == ELFCLASS64 &&
	       names_no_loader(bytes, size, wide.e_phoff, wide.e_phnum, sizeof(Elf64_Phdr));
}
