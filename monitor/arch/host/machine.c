// SPDX-License-Identifier: BSD-3-Clause
/* All of core/arch.h, over RAM from mmap() and firmware that only takes notes. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "host.h"
#include "tlb.h"

struct host host;

/* Nothing is mapped on either side of a bank, so an access that runs off its end faults. */
#define GUARD (16 * PAGE_SIZE)
static uint8_t *bank_bytes[RANGES_MAX];

void host_add_bank(struct range bank)
{
	size_t size = bank.end - bank.start;
	uint8_t *room = mmap(NULL, size + 2 * GUARD, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (room == MAP_FAILED || mprotect(room + GUARD, size, PROT_READ | PROT_WRITE))
		abort();
	bank_bytes[host.banks.count] = room + GUARD;
	host.banks.at[host.banks.count++] = bank;
}

void host_power_on(const struct ranges *ram)
{
	for (size_t i = 0; i < host.banks.count; i++)
		munmap(bank_bytes[i] - GUARD,
		       host.banks.at[i].end - host.banks.at[i].start + 2 * GUARD);
	host = (struct host){.on_stop = host.on_stop};
	for (size_t i = 0; i < ram->count; i++)
		host_add_bank(ram->at[i]);
	monitor = (struct monitor){.cpu_count = HOST_CPUS};
	for (uint32_t i = 0; i < HOST_CPUS; i++) {
		host.cpus[i].core = (struct cpu){.index = i, .hardware_id = HOST_HARDWARE_ID(i)};
		monitor.cpus[i] = &host.cpus[i].core;
	}
	tlb_drop_all();
}

void *host_memory(phys_t address)
{
	for (size_t i = 0; i < host.banks.count; i++) {
		if (range_holds(host.banks.at[i], address))
			return bank_bytes[i] + (address - host.banks.at[i].start);
	}
	return NULL;
}

void *arch_memory(phys_t address)
{
	void *memory = host_memory(address);

	if (!memory)
		arch_stop("the monitor touched an address that is not RAM", address);
	return memory;
}

static void interleave(void)
{
	if (host.interleave)
		host.interleave();
}

static void count(uint64_t *counter)
{
	__atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
}

void arch_zero_frame(phys_t frame)
{
	uint64_t *words = arch_memory(frame);

	interleave();
	count(&host.frames_zeroed);
	for (size_t i = 0; i < PAGE_SIZE / sizeof(*words); i++)
		STORE(&words[i], 0);
}

void arch_flush_tlb(void)
{
	interleave();
	count(&host.tlb_flushes);
	tlb_drop_all();
}

void arch_flush_asid(uint32_t asid)
{
	interleave();
	count(&host.asid_flushes);
	tlb_drop_asid(asid);
}

void arch_flush_asid_here(uint32_t asid)
{
	interleave();
	if (host.flush_here)
		host.flush_here(asid);
}

void arch_load_root(struct cpu *cpu, phys_t root, uint32_t asid)
{
	interleave();
	host.cpus[cpu->index].root = root;
	host.cpus[cpu->index].asid = asid;
}

void arch_seal_registers(struct cpu *cpu)
{
	(void)cpu;
	monitor.kernel.root = host.kernel_root;
	monitor.kernel.normal_indices = host.normal_indices;
}

/* The host has no such registers: what a write may change is for each real architecture to say. */
struct reply arch_write_register(struct cpu *cpu, uintptr_t which, uint64_t value)
{
	(void)cpu;
	(void)which;
	(void)value;
	count(&host.register_writes);
	return reply_ok(0);
}

void arch_admit_text(void)
{
	count(&host.text_scans);
}

void arch_call_firmware(uintptr_t arguments[FIRMWARE_ARGUMENTS])
{
	count(&host.firmware_calls);
	for (size_t i = 0; i < FIRMWARE_ARGUMENTS; i++)
		STORE(&host.firmware_arguments[i], arguments[i]);
	if (host.firmware)
		host.firmware(arguments);
	else
		arguments[0] = host.firmware_result;
}

uint64_t arch_now(void)
{
	return LOAD(&host.now);
}

phys_t arch_cpu_entry_point(void)
{
	return HOST_ENTRY_POINT;
}

uintptr_t arch_caller(const struct cpu *cpu)
{
	return HOST_CALLER(cpu->index);
}

_Noreturn void arch_stop(const char *why, uint64_t detail)
{
	host.stop_reason = why;
	if (host.on_stop)
		longjmp(*host.on_stop, 1);
	(void)fprintf(stderr, "the monitor stopped: %s (%#" PRIx64 ")\n", why, detail);
	abort();
}

#if KEEL_TESTING
#include "power.h"

_Noreturn void testing_power_down(void)
{
	arch_stop("powered down", 0);
}
#endif
