// SPDX-License-Identifier: BSD-3-Clause
/* R3: which writes to the MMU's controls take effect. */
#include "calling.h"

#include "registers.c"

/* M, C, I, WXN and EE: translation, caching, and how the tables are read. */
#define SCTLR_OF_THE_MMU (BIT(0) | BIT(2) | BIT(12) | BIT(19) | BIT(25))

static struct cpu_state state;
static uint64_t sctlr;
static bool emptied;

void load_sctlr(uint64_t value)
{
	PROVE(!((value ^ sctlr) & SCTLR_OF_THE_MMU), "R3: SCTLR keeps the MMU's bits");
	sctlr = value;
}

void load_tpidr(struct cpu *cpu, uint64_t value)
{
	(void)cpu, (void)value;
}

struct reply space_switch(struct cpu *cpu, uint64_t id)
{
	PROVE(cpu == &state.core && id == KEEL_SPACE_EMPTY, "R3: only the empty root is loaded");
	emptied = true;
	return reply_ok(0);
}

void prove_write_register(void)
{
	struct space space = ANY(struct space);
	struct mmu_controls was = ANY(struct mmu_controls);
	uint64_t which = ANY(uint64_t);
	uint64_t value = ANY(uint64_t);

	monitor.phase = ANY_BOOL() ? PHASE_SEALED : PHASE_LOCKED;
	monitor.kernel = ANY(struct kernel);
	sealed = was;
	state.core.space = &space;
	state.sctlr = sctlr = ANY(uint64_t);

	bool accepted =
		monitor_call(KEEL_CALL_WRITE_REGISTER, which, value, 0, &state.core).status ==
		KEEL_OK;
	bool is_free = which == KEEL_REGISTER_SCTLR || which == KEEL_REGISTER_TPIDR;
	bool is_as_sealed =
		(which == KEEL_REGISTER_TTBR1 && value == was.ttbr1) ||
		(which == KEEL_REGISTER_TCR && value == was.tcr) ||
		(which == KEEL_REGISTER_MAIR && value == was.mair) ||
		(which == KEEL_REGISTER_VBAR && value == kernel_vectors()) ||
		(which == KEEL_REGISTER_TTBR0 && value == ttbr0_for(space.root, space.asid));

	PROVE(!accepted || is_free || is_as_sealed || emptied,
	      "R3: a fixed register keeps its value");
	PROVE(state.sctlr == sctlr, "a restarted CPU gets the SCTLR that it had");
	REACHABLE(accepted && which == KEEL_REGISTER_SCTLR, "SCTLR is written");
	REACHABLE(!accepted && which == KEEL_REGISTER_TCR, "a new TCR is refused");
}
