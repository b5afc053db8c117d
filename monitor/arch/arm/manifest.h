/* SPDX-License-Identifier: BSD-3-Clause */
/* What the packer tells the monitor. tools/keel/bootimage.py writes it; docs/abi.md defines it. */
#ifndef ARM_MANIFEST_H
#define ARM_MANIFEST_H

#include "base.h"
#include "code.h"
#include "levels.h"
#include "selinux.h"
#include "uart.h"

#define MANIFEST_MAGIC UINT64_C(0x544e464d4c45454b) /* "KEELMFNT" */
#define MANIFEST_VERSION 1
#define MANIFEST_DENIED_MAX 16

/* Offsets count from the start of the boot image. */
struct manifest {
	uint64_t magic;
	uint32_t version;
	uint32_t mode;
	uint32_t disabled_checks;
	uint32_t unused;
	struct uart console;
	uint64_t kernel_offset; /* everything before the kernel is the monitor's */
	uint64_t kernel_text_offset;
	uint64_t tree_offset; /* room for the edited device tree, and the end of the image */
	uint64_t tree_size;
	struct keel_kernel_layout kernel;
	uint8_t kernel_sha256[32];
	struct policy_authority policy;
	struct keel_authority levels;
	uint64_t denied_count;
	struct range denied[MANIFEST_DENIED_MAX];
	struct code_authority code;
};

/* The linker script places these. */
extern const struct manifest manifest;
extern char monitor_start[], monitor_text_end[], monitor_data_start[], monitor_end[];

#endif
