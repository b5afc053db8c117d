// SPDX-License-Identifier: BSD-3-Clause
/* The el2 mode's slow path: SMCs, trapped instructions and stage 2 faults. */
#include "arm.h"
#include "firmware.h"
#include "log.h"
#include "map.h"

#define CLASS_SHIFT 26
#define CLASS_REGISTER 0x03
#define CLASS_PAIR 0x04
#define CLASS_HVC 0x12
#define CLASS_SMC 0x13
#define CLASS_CODE_ABORT 0x20
#define CLASS_DATA_ABORT 0x24
#define HSR_READ BIT(0)
#define HSR_WRITE_ABORT BIT(6)

/* An MCR or an MCRR as HSR reports it, whatever its direction and its source registers. */
#define REGISTER_MASK 0xfc0ffc1eU
#define REGISTER(crn, crm, opc2) \
	(CLASS_REGISTER << CLASS_SHIFT | (opc2) << 17 | (crn) << 10 | (crm) << 1)
#define PAIR_MASK 0xfc0f001eU
#define PAIR(opc1, crm) (CLASS_PAIR << CLASS_SHIFT | (opc1) << 16 | (crm) << 1)

/* Linux would take a translation fault for spurious, and retry. */
#define FSR_PERMISSION_FAULT (BIT(9) | 0x0f)
#define FSR_WRITE BIT(11)

#define VECTOR_UNDEFINED 0x04U
#define VECTOR_CODE_ABORT 0x0cU
#define VECTOR_DATA_ABORT 0x10U
#define HIGH_VECTORS 0xffff0000U

#define PSR_THUMB BIT(5)
#define PSR_NO_INTERRUPTS BIT(7)
#define PSR_NO_ABORTS BIT(8)
#define PSR_KEPT 0xf80f01c0U /* by an exception: the flags and the masks */

#define FRAME_REGISTERS 16 /* the last stands for the PC, and is thrown away */

void handle_trap(struct cpu *cpu, uintptr_t r[FRAME_REGISTERS]);

static void skip_instruction(void)
{
	WRITE_BANKED(elr_hyp, READ_BANKED(elr_hyp) + 4); /* all that trap have this length */
}

/* Makes the kernel take an exception where it stands, as the CPU itself would. */
static void inject(uint32_t vector)
{
	uint32_t state = READ_BANKED(spsr);
	uint32_t pc = READ_BANKED(elr_hyp);
	uint32_t base =
		READ_REGISTER(SCTLR) & SCTLR_HIGH_VECTORS ? HIGH_VECTORS : READ_REGISTER(VBAR);
	uint64_t entry = (state & PSR_KEPT) | PSR_NO_INTERRUPTS;

	if (vector == VECTOR_UNDEFINED) {
		WRITE_BANKED(spsr_und, state);
		WRITE_BANKED(lr_und, pc + (state & PSR_THUMB ? 2 : 4));
		entry |= MODE_UND;
	} else {
		WRITE_BANKED(spsr_abt, state);
		WRITE_BANKED(lr_abt, pc + (vector == VECTOR_DATA_ABORT ? 8 : 4));
		entry |= MODE_ABT | PSR_NO_ABORTS;
	}
	WRITE_BANKED(elr_hyp, base + vector);
	WRITE_BANKED(spsr_cxsf, entry);
}

static void write_register(struct cpu *cpu, uint32_t named, uint64_t value)
{
	enum keel_register which = KEEL_REGISTER_OTHER;

	switch (named) {
	case PAIR(0, 2):
	case REGISTER(2, 0, 0):
		which = KEEL_REGISTER_TTBR0;
		break;
	case PAIR(1, 2):
	case REGISTER(2, 0, 1):
		which = KEEL_REGISTER_TTBR1;
		break;
	case REGISTER(2, 0, 2):
		which = KEEL_REGISTER_TCR;
		break;
	case REGISTER(10, 2, 0):
		which = KEEL_REGISTER_MAIR;
		value |= (uint64_t)READ_REGISTER(MAIR1) << 32;
		break;
	case REGISTER(10, 2, 1):
		which = KEEL_REGISTER_MAIR;
		value = value << 32 | READ_REGISTER(MAIR0);
		break;
	case REGISTER(1, 0, 0):
		which = KEEL_REGISTER_SCTLR;
		break;
	case REGISTER(12, 0, 0):
		which = KEEL_REGISTER_VBAR;
		break;
	case REGISTER(7, 6, 2):
	case REGISTER(7, 10, 2):
	case REGISTER(7, 14, 2):
		refuse(cpu, KEEL_SET_WAY, 0, 0, value);
		return;
	default:
		break;
	}
	arch_write_register(cpu, which, value);
}

/* These two can be trapped only in both directions. Any other read is refused, and gives zero. */
static uint32_t read_register(struct cpu *cpu, uint32_t named)
{
	if (named == REGISTER(1, 0, 1))
		return READ_REGISTER(ACTLR);
	if (named == REGISTER(12, 0, 0))
		return READ_REGISTER(VBAR);
	refuse(cpu, KEEL_FIXED_REGISTER, KEEL_REGISTER_OTHER, 0, 0);
	return 0;
}

/* A refused instruction does nothing. */
static void handle_system(struct cpu *cpu, uintptr_t *r, uint32_t syndrome, bool is_pair)
{
	uint32_t named = syndrome & (is_pair ? PAIR_MASK : REGISTER_MASK);
	uintptr_t none = 0;
	uintptr_t *low = &r[FIELD(syndrome, 5, 4)];
	uintptr_t *high = is_pair ? &r[FIELD(syndrome, 10, 4)] : &none;

	r[FRAME_REGISTERS - 1] = 0;
	if (syndrome & HSR_READ) {
		*low = read_register(cpu, named);
		*high = 0;
	} else {
		write_register(cpu, named, (uint64_t)*high << 32 | *low);
	}
	skip_instruction();
}

/* After the lock stage 1 maps nothing that stage 2 hides, so this is a second line of defence. */
static void handle_abort(struct cpu *cpu, uint32_t syndrome, bool is_data)
{
	uint32_t address = is_data ? READ_REGISTER(HDFAR) : READ_REGISTER(HIFAR);

	log_stage2_fault(cpu,
			 FIELD(READ_REGISTER(HPFAR), 4, 28) << PAGE_SHIFT | address % PAGE_SIZE);
	if (is_data) {
		WRITE_REGISTER(DFAR, address);
		WRITE_REGISTER(DFSR,
			       FSR_PERMISSION_FAULT | (syndrome & HSR_WRITE_ABORT ? FSR_WRITE : 0));
	} else {
		WRITE_REGISTER(IFAR, address);
		WRITE_REGISTER(IFSR, FSR_PERMISSION_FAULT);
	}
	inject(is_data ? VECTOR_DATA_ABORT : VECTOR_CODE_ABORT);
}

void handle_trap(struct cpu *cpu, uintptr_t r[FRAME_REGISTERS])
{
	uint32_t syndrome = READ_REGISTER(HSR);
	uint32_t class = syndrome >> CLASS_SHIFT;
	bool by_kernel = (READ_BANKED(spsr) & MODE_BITS) != MODE_USR;

	if (class == CLASS_HVC || class == CLASS_SMC) {
		/* An HVC returns to the next instruction, and a trapped SMC to itself. */
		if (class == CLASS_SMC)
			skip_instruction();
		firmware_call(cpu, r);
		return;
	}
	cpu->counters[KEEL_COUNTER_TRAPS]++;
	if (by_kernel && (class == CLASS_REGISTER || class == CLASS_PAIR))
		handle_system(cpu, r, syndrome, class == CLASS_PAIR);
	else if (class == CLASS_CODE_ABORT || class == CLASS_DATA_ABORT)
		handle_abort(cpu, syndrome, class == CLASS_DATA_ABORT);
	else
		inject(VECTOR_UNDEFINED);
}
