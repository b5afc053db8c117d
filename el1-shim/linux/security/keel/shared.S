/* SPDX-License-Identifier: GPL-2.0-only */
/* The read-only data that the kernel leaves for the monitor to write. */
#include <linux/const.h>

#include <asm/page.h>
#include <keel/abi.h>
#include <keel/compat.h>

	.section .rodata
	.balign	PAGE_SIZE
	.globl	keel_shared, keel_log, keel_levels, keel_policy
keel_shared:
	.skip	KEEL_SHARED_LOG
keel_log:
	.skip	KEEL_SHARED_LEVELS - KEEL_SHARED_LOG
keel_levels:
	.skip	KEEL_SHARED_SIZE - KEEL_SHARED_LEVELS
keel_policy:
	.skip	KEEL_POLICY_SIZE
