# SPDX-License-Identifier: GPL-2.0-only
obj-y += cpu.o text.o
obj-$(CONFIG_KEEL) += control.o
