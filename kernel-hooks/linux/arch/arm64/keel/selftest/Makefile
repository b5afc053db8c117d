# SPDX-License-Identifier: GPL-2.0-only
obj-y += tlb_count.o
