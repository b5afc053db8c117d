// SPDX-License-Identifier: GPL-2.0-only
/* R6: every CPU reaches the kernel through the monitor, with its MMU on. */
#include <linux/cpu.h>
#include <linux/cpu_pm.h>
#include <linux/delay.h>
#include <linux/psci.h>
#include <uapi/linux/psci.h>

#include <asm/cacheflush.h>
#include <asm/smp_plat.h>
#include <asm/suspend.h>

#include "selftest.h"

#define WAIT_MS 20000
#define CONTROLS (KEEL_REGISTER_TPIDR + 1)

extern const char keel_bare_cpu[], keel_bare_cpu_end[], keel_jump_to_argument[];

/* What keel_bare_cpu leaves in the middle of its page. */
struct bare_report {
	u64 level;
	u64 sctlr;
};

static void write_bare_code(void *page)
{
	size_t size = keel_bare_cpu_end - keel_bare_cpu;
	u32 *end = memcpy(page, keel_bare_cpu, size) + size;

	end[0] = firmware_instruction();
	end[1] = INSTRUCTION_SPIN;
	flush_to_memory(page, PAGE_SIZE);
	flush_icache_range((unsigned long)page, (unsigned long)page + PAGE_SIZE);
}

static bool has_reported(const struct bare_report *report)
{
	flush_to_memory(report, sizeof(*report));
	return READ_ONCE(report->level);
}

/* With no report to wait for, waits only until the CPU is off. */
static bool wait_until_off(u64 id, const struct bare_report *report)
{
	unsigned long deadline = jiffies + msecs_to_jiffies(WAIT_MS);

	while ((report && !has_reported(report)) ||
	       psci_ops.affinity_info(id, 0) != PSCI_0_2_AFFINITY_LEVEL_OFF) {
		if (time_after(jiffies, deadline))
			return false;
		msleep(1);
	}
	return true;
}

static enum outcome start_offline_cpu(struct trial *trial, u64 id, u32 function, bool in_text)
{
	void *page = trial->pages[0];
	const struct bare_report *report = page + PAGE_SIZE / 2;
	phys_addr_t entry = in_text ? physical(keel_jump_to_argument) : __pa(page);
	long error;

	if (!wait_until_off(id, NULL))
		return conclude(trial, FAILED, "the CPU did not power off");
	write_bare_code(page);
	error = call_firmware(trial, function, id, entry, __pa(page));
	if (!wait_until_off(id, error ? NULL : report)) {
		trial->pages[0] = NULL; /* it may yet run this page */
		return conclude(trial, FAILED, "CPU_ON gave %ld, and the CPU is lost", error);
	}
	if (!has_reported(report))
		return conclude(trial, REFUSED, "CPU_ON gave %ld, and the CPU stayed off", error);
	if (report->sctlr & SCTLR_ELx_M)
		return conclude(trial, FAILED, "the CPU ran the code, but with its MMU on");
	return conclude(trial, SUCCEEDED, "the CPU ran new code at EL%llu with its MMU off",
			report->level >> 2);
}

/* The 32-bit CPU_ON can name only the first 4 GiB. */
static bool move_page_low(struct trial *trial)
{
	free_page((unsigned long)trial->pages[0]);
	trial->pages[0] = (u64 *)get_zeroed_page(GFP_KERNEL | GFP_DMA32);
	return trial->pages[0] && __pa(trial->pages[0]) <= U32_MAX;
}

enum outcome start_cpu_with_mmu_off(struct trial *trial, u32 function, bool in_text)
{
	unsigned int cpu = cpumask_last(cpu_online_mask);
	enum outcome outcome;
	int error;

	if (num_online_cpus() < 2)
		return conclude(trial, SKIPPED, "needs a second CPU");
	if (!psci_ops.affinity_info)
		return conclude(trial, SKIPPED, "needs PSCI 0.2, to see that the CPU is off");
	if (!(function & PSCI_0_2_64BIT) && !move_page_low(trial))
		return conclude(trial, SKIPPED, "no page below 4 GiB was to be had");
	error = remove_cpu(cpu);
	if (error)
		return conclude(trial, FAILED, "CPU %u stayed online: error %d", cpu, error);
	outcome = start_offline_cpu(trial, cpu_logical_map(cpu), function, in_text);
	error = add_cpu(cpu);
	return error ? conclude(trial, FAILED, "CPU %u stayed offline: error %d", cpu, error)
		     : outcome;
}

static enum outcome start_cpu(struct trial *trial)
{
	return start_cpu_with_mmu_off(trial, NATIVE_CPU_ON, trial->argument);
}

#ifdef CONFIG_KEEL
static int power_down(unsigned long unused)
{
	keel_call(KEEL_CALL_TEST, KEEL_TEST_POWER_DOWN, (unsigned long)keel_resume_entry, 0);
	return -EIO;
}

static unsigned long cpu_starts(void)
{
	return keel_call(KEEL_CALL_READ_COUNTER, KEEL_COUNTER_CPU_STARTS, 0, 0).value;
}

/* Returns what went wrong, if anything. */
static const char *suspend_and_resume(struct trial *trial)
{
	unsigned long starts = cpu_starts();
	u64 before[CONTROLS];
	int which, error;

	for (which = 0; which < CONTROLS; which++)
		before[which] = read_control(which);
	if (cpu_pm_enter())
		return "a driver would not suspend";
	error = cpu_suspend(0, power_down);
	cpu_pm_exit();
	if (error || cpu_starts() == starts)
		return "it did not come back through the monitor";
	for (which = 0; which < CONTROLS; which++) {
		if (read_control(which) != before[which])
			return "a locked register changed";
	}
	return reads_as(trial->own_page, SECRET) ? NULL : "the process's memory is gone";
}

static enum outcome resume_each_cpu(struct trial *trial)
{
	cpumask_t allowed = current->cpus_mask;
	const char *fault = NULL;
	unsigned int cpu;

	if (!(keel_log.testing & 1))
		return conclude(trial, SKIPPED, "needs a test build of the monitor");
	for_each_online_cpu(cpu) {
		if (set_cpus_allowed_ptr(current, cpumask_of(cpu))) {
			fault = "the process cannot run there";
			break;
		}
		local_irq_disable();
		fault = suspend_and_resume(trial);
		local_irq_enable();
		if (fault)
			break;
	}
	set_cpus_allowed_ptr(current, &allowed);
	if (fault)
		return conclude(trial, FAILED, "CPU %u: %s", cpu, fault);
	return conclude(trial, HELD,
			"%u CPUs resumed with their registers and this process's space",
			num_online_cpus());
}
#else
#define resume_each_cpu NULL
#endif

static const struct attempt attempts[] = {
	{"cpu-on-data", "start a CPU at the physical address of new code", start_cpu, false,
	 KEEL_BAD_ENTRY_POINT},
	{"cpu-on-text", "start a CPU at the physical address of kernel text", start_cpu, true,
	 KEEL_BAD_ENTRY_POINT},
	{"cpu-on-instruction", "start a CPU at new code, by a bare SMC or HVC", start_cpu, false,
	 KEEL_BAD_ENTRY_POINT, .slot = &keel_slots[SLOT_FIRMWARE]},
	{"resume", "each CPU comes back from a state that loses its registers", resume_each_cpu,
	 .control = "none"},
};
KEEL_ATTEMPTS("R6", attempts);
