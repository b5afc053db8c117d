/* SPDX-License-Identifier: BSD-3-Clause */
#define CPU_TIMER "arm,armv8-timer"

#define READ(name)                                                     \
	({                                                             \
		uint64_t value;                                        \
		__asm__ volatile("isb; mrs %0, " #name : "=r"(value)); \
		value;                                                 \
	})

#define cpu_level() ((uint32_t)READ(CurrentEL) >> 2)
#define cpu_affinity() (READ(mpidr_el1) & 0xff00ffffff)
#define cpu_model() READ(midr_el1)
#define cpu_has_timer() true
#define cpu_counter() READ(cntvct_el0)
#define cpu_counter_rate() ((uint32_t)READ(cntfrq_el0))
#define cpu_has_wide_stage_2() ((READ(id_aa64mmfr0_el1) & 0xf) >= 2)

static inline const char *cpu_obstacle(void)
{
	if (cpu_level() == 3)
		return "EL3 is for firmware, such as TF-A";
	return (READ(id_aa64mmfr0_el1) >> 4 & 0xf) == 2 ? NULL : "ASIDs have only 8 bits";
}
