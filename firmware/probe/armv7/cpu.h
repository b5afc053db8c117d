/* SPDX-License-Identifier: BSD-3-Clause */
#define CPU_TIMER "arm,armv7-timer"
#define MODE_HYP 0x1a

#define READ(type, instruction)                                      \
	({                                                           \
		type value;                                          \
		__asm__ volatile("isb; " instruction : "=r"(value)); \
		value;                                               \
	})

#define cpu_level() ((READ(uint32_t, "mrs %0, cpsr") & 0x1f) == MODE_HYP ? 2U : 1U)
#define cpu_affinity() (READ(uint32_t, "mrc p15, 0, %0, c0, c0, 5") & 0xffffff)
#define cpu_model() READ(uint32_t, "mrc p15, 0, %0, c0, c0, 0")
#define cpu_has_timer() (READ(uint32_t, "mrc p15, 0, %0, c0, c1, 1") >> 16 & 0xf)
#define cpu_counter() READ(uint64_t, "mrrc p15, 1, %Q0, %R0, c14")
#define cpu_counter_rate() READ(uint32_t, "mrc p15, 0, %0, c14, c0, 0")
#define cpu_has_wide_stage_2() true

static inline const char *cpu_obstacle(void)
{
	uint32_t tables = READ(uint32_t, "mrc p15, 0, %0, c0, c1, 4") & 0xf;

	return tables >= 5 ? NULL : "the CPU has no LPAE";
}
