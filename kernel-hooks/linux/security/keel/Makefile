# SPDX-License-Identifier: GPL-2.0-only
subdir-ccflags-y := -Werror

obj-$(CONFIG_KEEL) += batch.o boot.o call.o entries.o pool.o pool_frames.o shared.o spaces.o status.o
obj-$(CONFIG_KEEL) += trellis/
ifdef CONFIG_JUMP_LABEL
obj-$(CONFIG_KEEL) += jump_labels.o
endif
ifdef CONFIG_MODULES
obj-$(CONFIG_KEEL) += modules.o
endif
ifdef CONFIG_ANDROID_BINDER_IPC
obj-$(CONFIG_KEEL) += binder/
endif
obj-$(CONFIG_KEEL_SELFTEST) += selftest/
