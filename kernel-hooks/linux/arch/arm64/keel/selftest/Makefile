# SPDX-License-Identifier: GPL-2.0-only
obj-$(CONFIG_KEEL) += audit.o
obj-y += vmalloc.o
obj-y += tlb_count.o
