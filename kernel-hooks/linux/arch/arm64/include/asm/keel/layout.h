/* SPDX-License-Identifier: GPL-2.0-only */
/* Assembly: struct keel_kernel_layout, which follows the 64 bytes of the Image's header. */
#include <keel/abi.h>

/* clang-format off */
.Lkeel_layout:
	.quad	KEEL_KERNEL_MAGIC
	.long	KEEL_ABI_VERSION
	.irp	symbol, _stext, _etext, __init_begin, vdso_start, vdso_end, vectors, \
			keel_gate_page, keel_shared, reserved_pg_dir
	.long	\symbol - .Lkeel_layout + 64
	.endr
	.long	MT_NORMAL
	.long	MT_DEVICE_nGnRnE
	.long	keel_policy - .Lkeel_layout + 64
	.long	0
