/* SPDX-License-Identifier: GPL-2.0-only */
/* Assembly: a header like that of arm64's Image, then struct keel_kernel_layout. */
#include <keel/abi.h>
#include <keel/compat.h>

#ifdef KEEL_HAS_COARSE_PLACEMENT
#define KEEL_ALIGNMENT 0x1000000
#else
#define KEEL_ALIGNMENT 0 /* a block */
#endif

/* clang-format off */
.Lkeel_header:
	b	stext
	.long	0
	.long	TEXT_OFFSET, 0
	.long	_end - .Lkeel_header, 0
	.long	KEEL_ALIGNMENT
	.skip	28
	.ascii	"ARM2"
	.long	0

	.quad	KEEL_KERNEL_MAGIC
	.long	KEEL_ABI_VERSION
	.irp	symbol, _stext, _etext, __init_begin, vdso_start, vdso_end, keel_vectors, \
			keel_gate_page, keel_shared, keel_empty_root
	.long	\symbol - .Lkeel_header
	.endr
	.long	7			/* L_PTE_MT_WRITEALLOC's index */
	.long	4			/* L_PTE_MT_DEV_SHARED's */
	.long	keel_policy - .Lkeel_header
	.long	PAGE_OFFSET
