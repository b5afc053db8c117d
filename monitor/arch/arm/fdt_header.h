/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * libfdt, reading a tree's header by words. It would read by bytes, several times for each tag,
 * although fdt_check_header() refuses a tree that is not aligned. Its own sources get this too.
 */
#ifndef ARM_FDT_HEADER_H
#define ARM_FDT_HEADER_H

#include <libfdt.h>

#undef fdt_get_header
#define fdt_get_header(fdt, field) __builtin_bswap32(((const struct fdt_header *)(fdt))->field)

#endif
