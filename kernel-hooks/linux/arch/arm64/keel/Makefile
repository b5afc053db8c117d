# SPDX-License-Identifier: GPL-2.0-only
subdir-ccflags-y := -Werror

obj-$(CONFIG_KEEL) += batch.o boot.o call.o entries.o options.o pool.o pool_frames.o \
		      registers.o spaces.o status.o stubs.o
obj-$(CONFIG_KEEL_SELFTEST) += selftest/
