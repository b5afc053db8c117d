# SPDX-License-Identifier: BSD-3-Clause
CROSS_COMPILE ?= aarch64-linux-gnu-
TIDY_TARGET := aarch64-linux-gnu
# x18 and the vector registers are the kernel's. Strict alignment is for the boot, with the MMU off.
PLAIN_ACCESSES := -mgeneral-regs-only -mstrict-align
ARCH_CFLAGS := -ffixed-x18 -mno-outline-atomics -mbranch-protection=none -mfix-cortex-a53-835769
ARCH_LDFLAGS := -static-pie -Wl,--fix-cortex-a53-843419
