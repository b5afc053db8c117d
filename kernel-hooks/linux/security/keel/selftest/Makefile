# SPDX-License-Identifier: GPL-2.0-only
obj-$(CONFIG_KEEL) += audit.o
obj-y += vmalloc.o
obj-y += tlb_count.o

obj-m += keel_selftest_module.o keel_selftest_importer.o

obj-y += control.o slots.o trial.o victims.o

# Attempts run in this order.
obj-y += r1_hidden.o r2_tables.o r3_registers.o r4_code.o r4_patches.o
obj-y += r5_user.o r6_cpus.o r7_firmware.o
ifeq ($(CONFIG_OPTEE),y)
obj-$(CONFIG_KEEL) += r7_optee.o
endif
ifdef CONFIG_ANDROID_BINDER_IPC
obj-$(CONFIG_KEEL) += r10_rights.o
endif
obj-y += r11_levels.o lock.o log.o
