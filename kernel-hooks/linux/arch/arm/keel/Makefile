# SPDX-License-Identifier: GPL-2.0-only
subdir-ccflags-y := -Werror -I$(srctree)/security/keel $(KEEL_ARCH_FLAGS)

obj-$(CONFIG_KEEL) += boot.o cpu.o entries.o options.o stubs.o
obj-$(CONFIG_KEEL_SELFTEST) += selftest/
