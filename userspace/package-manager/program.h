/* SPDX-License-Identifier: BSD-3-Clause */
/* Tells at install whether a program can start in a process that opens no file. */
#ifndef KEEL_PROGRAM_H
#define KEEL_PROGRAM_H

#include <stdbool.h>
#include <stddef.h>

#define NOT_SELF_CONTAINED                                                                         \
	"an isolated process can open no file, not even a script or a library; make %s a program " \
	"linked with -static"

/* An ELF file that names no loader. */
bool is_self_contained(const void *bytes, size_t size);

#endif
