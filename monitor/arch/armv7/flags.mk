# SPDX-License-Identifier: BSD-3-Clause
CROSS_COMPILE ?= arm-none-eabi-
TIDY_TARGET := armv7ve-none-eabi
# The vector registers are the kernel's. Strict alignment is for the boot, with the MMU off.
ARCH_CFLAGS := -marm -march=armv7ve -mtune=generic-armv7-a -mfloat-abi=soft -mno-unaligned-access \
	-fno-short-enums
ARCH_LDFLAGS := -Wl,-pie,--no-dynamic-linker,--no-enum-size-warning
