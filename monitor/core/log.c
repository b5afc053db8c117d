// SPDX-License-Identifier: BSD-3-Clause
/* The log lies in the kernel's read-only data, so reading it takes no call. */
#include "log.h"

#include "frame.h"
#include "services.h"

_Static_assert(sizeof(struct keel_log) <= KEEL_SHARED_LEVELS - KEEL_SHARED_LOG, "the log must fit");

/* The core's only global lock. Nothing but a refusal takes it. */
static uint32_t log_lock;

static void append(const struct keel_refusal *refusal)
{
	struct keel_log *log = monitor.log;

	spin_lock(&log_lock);

	uint64_t count = log->refusals;
	struct keel_refusal *record =
		count < KEEL_LOG_FIRST ? &log->first[count] : &log->recent[count % KEEL_LOG_RECENT];

	/* A reader that sees the same sequence before and after has seen a whole record. */
	STORE(&record->sequence, 0);
	__atomic_thread_fence(__ATOMIC_RELEASE);
	*record = *refusal;
	STORE_RELEASE(&record->sequence, (uint32_t)count + 1);
	log->refusals_by_rule[KEEL_RULE(refusal->status)]++;
	STORE_RELEASE(&log->refusals, count + 1);
	spin_unlock(&log_lock);
}

COLD struct reply refuse(struct cpu *cpu, enum keel_status status, uint64_t address,
			 uint64_t old_value, uint64_t new_value)
{
	append(&(struct keel_refusal){
		.status = (uint16_t)status,
		.cpu = (uint16_t)cpu->index,
		.pc = arch_caller(cpu),
		.address = address,
		.old_value = old_value,
		.new_value = new_value,
	});
	return reply_with(status);
}

COLD struct reply log_report_write(struct cpu *cpu, phys_t address, uint64_t pc)
{
	enum keel_status status = frame_protection(frame_state(address));

	if (range_holds(monitor.kernel.service_pages, address))
		status = services_protection(address - monitor.kernel.service_pages.start);
	if (status != KEEL_OK) {
		append(&(struct keel_refusal){
			.status = (uint16_t)status,
			.cpu = (uint16_t)cpu->index,
			.pc = pc,
			.address = address,
		});
	}
	return reply_with(status);
}

NOINLINE struct reply log_read_counter(struct cpu *cpu, uint64_t counter)
{
	uint64_t sum = 0;

	if (counter >= KEEL_COUNTERS)
		return refuse(cpu, KEEL_BAD_ARGUMENT, 0, 0, counter);
	for (uint32_t i = 0; i < monitor.cpu_count; i++)
		sum += LOAD(&monitor.cpus[i]->counters[counter]);
	return reply_ok(sum);
}
