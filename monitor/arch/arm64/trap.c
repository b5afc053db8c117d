// SPDX-License-Identifier: BSD-3-Clause
/* The el2 mode's slow path: firmware calls, trapped instructions and stage 2 faults. */
#include "arm.h"
#include "firmware.h"
#include "log.h"
#include "map.h"

#define CLASS_UNKNOWN 0x00
#define CLASS_SMC 0x17
#define CLASS_SYSTEM 0x18
#define CLASS_CODE_ABORT 0x20
#define CLASS_DATA_ABORT 0x24
#define ESR_LONG_INSTRUCTION BIT(25)
#define ESR_WRITE BIT(6)
/* Linux would take a translation fault for spurious, and retry. */
#define ESR_PERMISSION_FAULT 0x0f

/* A system instruction as ESR reports it, for a write and whatever its source register. */
#define SYSTEM_MASK 0x3ffc1f
#define SYSTEM(op0, crn, crm, op2) ((op0) << 20 | (op2) << 17 | (crn) << 10 | (crm) << 1)
#define ZERO_REGISTER 31

#define SPSR_AARCH32 BIT(4)
#define SPSR_LEVEL (BIT(3) | BIT(2))
#define SPSR_OWN_STACK BIT(0)
#define SPSR_PAN BIT(22)
#define SCTLR_KEEP_PAN BIT(23)

struct trap_frame {
	uintptr_t x[ZERO_REGISTER];
};

void handle_trap(struct trap_frame *frame, struct cpu *cpu);

static void skip_instruction(void)
{
	WRITE_REGISTER(elr_el2, READ_REGISTER(elr_el2) + 4);
}

/* Makes the kernel take an exception where it stands, as the CPU itself would. */
static void inject(uint64_t class, uint64_t syndrome)
{
	uint64_t state = READ_REGISTER(spsr_el2);
	uint64_t pan = READ_REGISTER(sctlr_el1) & SCTLR_KEEP_PAN ? state & SPSR_PAN : SPSR_PAN;
	uint64_t vector = state & SPSR_AARCH32 ? 0x600 : 0x400;

	if (!(state & SPSR_AARCH32) && (state & SPSR_LEVEL)) {
		vector = state & SPSR_OWN_STACK ? 0x200 : 0;
		if (class != CLASS_UNKNOWN)
			class ++; /* an abort from the same level */
	}
	WRITE_REGISTER(esr_el1, class << ESR_CLASS_SHIFT | ESR_LONG_INSTRUCTION | syndrome);
	WRITE_REGISTER(elr_el1, READ_REGISTER(elr_el2));
	WRITE_REGISTER(spsr_el1, state);
	WRITE_REGISTER(elr_el2, READ_REGISTER(vbar_el1) + vector);
	WRITE_REGISTER(spsr_el2, SPSR_EL1_MASKED | pan);
}

static enum keel_register register_named(uint64_t syndrome)
{
	switch (syndrome & SYSTEM_MASK) {
	case SYSTEM(3, 2, 0, 0):
		return KEEL_REGISTER_TTBR0;
	case SYSTEM(3, 2, 0, 1):
		return KEEL_REGISTER_TTBR1;
	case SYSTEM(3, 2, 0, 2):
		return KEEL_REGISTER_TCR;
	case SYSTEM(3, 10, 2, 0):
		return KEEL_REGISTER_MAIR;
	case SYSTEM(3, 1, 0, 0):
		return KEEL_REGISTER_SCTLR;
	default:
		return KEEL_REGISTER_OTHER;
	}
}

/* A refused instruction does nothing; a refused read gives zero. */
static void handle_system(struct trap_frame *frame, struct cpu *cpu, uint64_t syndrome)
{
	uint64_t source = FIELD(syndrome, 5, 5);
	uint64_t value = source == ZERO_REGISTER ? 0 : frame->x[source];

	if (!(READ_REGISTER(spsr_el2) & SPSR_LEVEL)) {
		inject(CLASS_UNKNOWN, 0); /* a program's stray instruction is not the kernel's */
		return;
	}
	if (FIELD(syndrome, 20, 2) == 1 && FIELD(syndrome, 10, 4) == 7)
		refuse(cpu, KEEL_SET_WAY, 0, 0, value);
	else
		arch_write_register(cpu, register_named(syndrome), value);
	if (FIELD(syndrome, 0, 1) && source != ZERO_REGISTER)
		frame->x[source] = 0;
	skip_instruction();
}

/* After the lock stage 1 maps nothing that stage 2 hides, so this is a second line of defence. */
static void handle_abort(struct cpu *cpu, uint64_t class, uint64_t syndrome)
{
	uint64_t address = READ_REGISTER(far_el2);
	phys_t frame = FIELD(READ_REGISTER(hpfar_el2), 4, 40) << PAGE_SHIFT;

	log_stage2_fault(cpu, frame | address % PAGE_SIZE);
	WRITE_REGISTER(far_el1, address);
	inject(class, (syndrome & ESR_WRITE) | ESR_PERMISSION_FAULT);
}

void handle_trap(struct trap_frame *frame, struct cpu *cpu)
{
	uint64_t syndrome = READ_REGISTER(esr_el2);
	uint64_t class = FIELD(syndrome, ESR_CLASS_SHIFT, 6);

	if (class == ESR_CLASS_HVC || class == CLASS_SMC) {
		/* An HVC returns to the next instruction, and a trapped SMC to itself. */
		if (class == CLASS_SMC)
			skip_instruction();
		firmware_call(cpu, frame->x);
		return;
	}
	cpu->counters[KEEL_COUNTER_TRAPS]++;
	if (class == CLASS_SYSTEM)
		handle_system(frame, cpu, syndrome);
	else if (class == CLASS_CODE_ABORT || class == CLASS_DATA_ABORT)
		handle_abort(cpu, class, syndrome);
	else
		inject(CLASS_UNKNOWN, 0);
}
