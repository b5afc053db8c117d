// SPDX-License-Identifier: BSD-3-Clause
#include "stand_ins.h"

#include <setjmp.h>
#include <string.h>

#include "firmware.h"
#include "instructions.h"
#include "log.h"
#include "map.h"

/* The program is not position independent, so this has an address that a descriptor can hold. */
char monitor_start[32 * PAGE_SIZE] __attribute__((aligned(BLOCK_SIZE)));
struct manifest given;
struct monitor monitor;
struct mmu_controls own_controls;
struct notes notes;
const uint32_t mode_forbidden = FORBIDDEN_AT_EL1;

static struct cpu_state state;
struct cpu *const cpu = &state.core;

static jmp_buf *on_stop;
static const char *stop_reason;

uint64_t *register_named_as(const char *name)
{
	static struct {
		const char *name;
		uint64_t value;
	} registers[64];
	size_t i = 0;

	while (registers[i].name && strcmp(registers[i].name, name) != 0)
		EXPECT(++i < COUNT_OF(registers));
	registers[i].name = name;
	return &registers[i].value;
}

void power_on(void)
{
	static struct space space = {.root = USER_ROOT, .asid = USER_ASID};

	given = (struct manifest){
		.kernel_text_offset = 8 * PAGE_SIZE,
		.kernel = {.gate = PAGE_SIZE, .vectors = VECTORS, .normal_memory_index = 1},
	};

	phys_t text = kernel_image(), rodata = text + TEXT_PAGES * PAGE_SIZE;

	monitor = (struct monitor){.cpus = {cpu}, .cpu_count = 1};
	monitor.kernel.text = (struct range){text, rodata};
	monitor.kernel.rodata = (struct range){rodata, rodata + 8 * PAGE_SIZE};
	monitor.kernel.empty_root = rodata + PAGE_SIZE;
	cpu->space = &space;
	set_good_controls();
}

void seal(void)
{
	arch_seal_registers(cpu);
}

void expect_stop(void (*action)(void), const char *words)
{
	jmp_buf stopped;

	on_stop = &stopped;
	if (setjmp(stopped) == 0) {
		action();
		test_fail("the machine went on, and should have stopped with \"%s\"", words);
	}
	on_stop = NULL;
	if (!strstr(stop_reason, words))
		test_fail("the machine stopped with \"%s\", not \"%s\"", stop_reason, words);
}

_Noreturn void arch_stop(const char *why, uint64_t detail)
{
	(void)detail;
	stop_reason = why;
	if (on_stop)
		longjmp(*on_stop, 1);
	test_fail("the monitor stopped: %s", why);
}

void *arch_memory(phys_t address)
{
	return (void *)address; /* NOLINT(performance-no-int-to-ptr) */
}

struct reply refuse(struct cpu *caller, enum keel_status status, uint64_t address,
		    uint64_t old_value, uint64_t new_value)
{
	(void)caller, (void)address, (void)old_value, (void)new_value;
	notes.refusal = status;
	return reply_with(status);
}

enum keel_status take_refusal(void)
{
	enum keel_status status = notes.refusal;

	notes.refusal = KEEL_OK;
	return status;
}

struct reply space_switch(struct cpu *caller, uint64_t id)
{
	EXPECT(caller == cpu && id == KEEL_SPACE_EMPTY);
	notes.switches_to_empty++;
	return reply_ok(0);
}

void firmware_call(struct cpu *caller, uintptr_t arguments[FIRMWARE_ARGUMENTS])
{
	(void)caller, (void)arguments;
	notes.firmware_calls++;
}

void log_stage2_fault(struct cpu *caller, phys_t address)
{
	(void)caller;
	notes.stage2_fault = address;
}

void discard_instructions(void)
{
	notes.instruction_discards++;
}

uint32_t gate_word(size_t index)
{
	return index ? (uint32_t)index << 8 : forbidden_instruction;
}

uint64_t mode_vectors(uint64_t vectors)
{
	return vectors;
}

void clean_to_memory(struct range range)
{
	(void)range;
}

void mode_sealed(const struct mmu_controls *kernel)
{
	(void)kernel;
}

void mode_attach_cpu(struct cpu *caller)
{
	(void)caller;
}

#ifndef HOST_ARMV7
void mode_note_tpidr(struct cpu *caller, uint64_t value)
{
	(void)caller, (void)value;
}
#endif
