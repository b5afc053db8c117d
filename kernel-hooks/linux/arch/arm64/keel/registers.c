// SPDX-License-Identifier: GPL-2.0-only
/* Writes to the registers that the monitor owns. */
#include "internal.h"

/* These instructions go with the rest of the init text, before the lock. */
static noinline void __init write_before_seal(enum keel_register which, u64 value)
{
	if (which == KEEL_REGISTER_TTBR0)
		asm volatile("msr ttbr0_el1, %0" ::"r"(value));
	else if (which == KEEL_REGISTER_TTBR1)
		asm volatile("msr ttbr1_el1, %0" ::"r"(value));
	else if (which == KEEL_REGISTER_TCR)
		asm volatile("msr tcr_el1, %0" ::"r"(value));
	else if (which == KEEL_REGISTER_SCTLR)
		asm volatile("msr sctlr_el1, %0" ::"r"(value));
	else
		BUG();
}

static void __ref write_register(enum keel_register which, u64 value)
{
	unsigned long status;

	if (!keel_registers_sealed) {
		write_before_seal(which, value);
		return;
	}
	status = keel_call(KEEL_CALL_WRITE_REGISTER, which, value, 0).status;
	if (status)
		keel_refused(status);
}

void keel_write_ttbr0(u64 value)
{
	write_register(KEEL_REGISTER_TTBR0, value);
}

void keel_write_ttbr1(u64 value)
{
	write_register(KEEL_REGISTER_TTBR1, value);
}

void keel_write_tcr(u64 value)
{
	write_register(KEEL_REGISTER_TCR, value);
}

void keel_write_mair(u64 value)
{
	write_register(KEEL_REGISTER_MAIR, value);
}

void keel_write_sctlr(u64 value)
{
	write_register(KEEL_REGISTER_SCTLR, value);
}

void keel_write_vbar(u64 value)
{
	write_register(KEEL_REGISTER_VBAR, value);
}

void keel_cpu_started(void)
{
	write_register(KEEL_REGISTER_TPIDR, read_sysreg(tpidr_el1));
}
