# SPDX-License-Identifier: BSD-3-Clause
# SP_MIN for QEMU's ARMv7 virt machine. This folder is copied to plat/qemu/qemu/ in TF-A's tree,
# which is where its build looks. TF-A's own copy, in plat/qemu/common/, no longer builds.
BL32_SOURCES += $(PLAT_QEMU_PATH)/sp_min/setup.c $(QEMU_CPU_LIBS) $(QEMU_GIC_SOURCES)
BL32_SOURCES += $(addprefix $(PLAT_QEMU_COMMON_PATH)/,aarch32/plat_helpers.S qemu_pm.c topology.c)
BL32_SOURCES += $(addprefix plat/common/,aarch32/platform_mp_stack.S plat_psci_common.c)
BL32_SOURCES += drivers/arm/pl061/pl061_gpio.c drivers/gpio/gpio.c common/desc_image_load.c

# The port's power management calls this by its AArch64 name.
BL32_CPPFLAGS += -Ddisable_mmu_el3=disable_mmu_secure
