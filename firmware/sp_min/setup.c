// SPDX-License-Identifier: BSD-3-Clause
/* What SP_MIN asks of a platform, for QEMU's ARMv7 virt machine. */
#include <arch_helpers.h>
#include <common/desc_image_load.h>
#include <drivers/arm/pl061_gpio.h>
#include <lib/xlat_tables/xlat_mmu_helpers.h>
#include <plat/common/platform.h>
#include <platform_def.h>
#include <platform_sp_min.h>

#include "../../common/qemu_private.h"

#define SECURE_RANGE(start, end, kind) MAP_REGION_FLAT(start, (end) - (start), MT_SECURE | (kind))

static entry_point_info_t normal_world;

static bool has_hyp(void)
{
	return (read_id_pfr1() >> ID_PFR1_VIRTEXT_SHIFT) & ID_PFR1_VIRTEXT_MASK;
}

void sp_min_early_platform_setup2(u_register_t images, u_register_t arg1, u_register_t arg2,
				  u_register_t arg3)
{
	qemu_console_init();
	bl31_params_parse_helper(images, NULL, &normal_world);

	/* BL2 always asks for SVC. PSCI starts the other CPUs in whichever mode is chosen here. */
	if (has_hyp())
		normal_world.spsr =
			SPSR_MODE32(MODE32_hyp, SPSR_T_ARM, SPSR_E_LITTLE, DISABLE_ALL_EXCEPTIONS);
}

entry_point_info_t *sp_min_plat_get_bl33_ep_info(void)
{
	return &normal_world;
}

void sp_min_plat_arch_setup(void)
{
	const mmap_region_t own[] = {
		SECURE_RANGE(BL32_BASE, BL32_END, MT_RW_DATA),
		SECURE_RANGE(BL_CODE_BASE, BL_CODE_END, MT_CODE),
		SECURE_RANGE(BL_RO_DATA_BASE, BL_RO_DATA_END, MT_RO_DATA),
		SECURE_RANGE(BL_COHERENT_RAM_BASE, BL_COHERENT_RAM_END, MT_DEVICE | MT_RW),
		{0},
	};

	setup_page_tables(own, plat_qemu_get_mmap());
	enable_mmu_svc_mon(0);
}

void sp_min_platform_setup(void)
{
	plat_qemu_gic_init();

	/* Power-off and reset. */
	pl061_gpio_init();
	pl061_gpio_register(SECURE_GPIO_BASE, 0);
}

unsigned int plat_get_syscnt_freq2(void)
{
	return read_cntfrq();
}
