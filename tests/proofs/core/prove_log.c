// SPDX-License-Identifier: BSD-3-Clause
/* The log, and the two calls that only report. */
#include "frame.h"
#include "proof.h"
#include "services.h"

#include "log.c"

struct monitor monitor;
static struct cpu caller;

void prove_refuse(void)
{
	static struct keel_log log;
	enum keel_status status = ANY(enum keel_status);
	size_t early = ANY(size_t);

	HAVOC(&log);
	monitor.log = &log;
	ASSUME((uint32_t)KEEL_RULE(status) < KEEL_RULES && early < KEEL_LOG_FIRST);

	uint64_t count = log.refusals;
	struct keel_refusal was = log.first[early];
	struct reply reply = refuse(&caller, status, ANY(uint64_t), ANY(uint64_t), ANY(uint64_t));
	struct keel_refusal is = log.first[early];

	PROVE(reply.status == status && !reply.value, "the reply is the refusal");
	PROVE(log.refusals == count + 1 && !log_lock, "it is counted, and the log is unlocked");
	PROVE(early >= count || (is.sequence == was.sequence && is.status == was.status &&
				 is.address == was.address),
	      "the first refusals are never erased");
	REACHABLE(early == count && is.status == status, "it is among the first");
	REACHABLE(count > KEEL_LOG_FIRST + KEEL_LOG_RECENT, "the recent ones wrap");
}

uintptr_t arch_caller(const struct cpu *cpu)
{
	(void)cpu;
	return ANY(uintptr_t);
}

void append_as_proved(const struct keel_refusal *refusal)
{
	PROVE(KEEL_RULE(refusal->status) < KEEL_RULES, "a refusal names a rule");
}

enum keel_status services_protection(uint64_t offset)
{
	const struct range *pages = &monitor.kernel.service_pages;

	PROVE(offset < pages->end - pages->start, "the offset lies in the services' pages");
	return ANY_BOOL() ? KEEL_DOMAIN_ACCESS : KEEL_POLICY_ACCESS;
}

uint32_t any_frame_state(phys_t address)
{
	(void)address;
	return ANY(uint32_t);
}

void prove_reports(void)
{
	bool counts = ANY_BOOL();
	struct reply reply;

	HAVOC(&caller);
	monitor.phase = PHASE_LOCKED;
	monitor.kernel.service_pages = ANY(struct range);
	monitor.cpu_count = ANY(uint32_t);
	ASSUME(monitor.cpu_count <= CPUS_MAX);
	for (uint32_t i = 0; i < CPUS_MAX; i++)
		monitor.cpus[i] = i < monitor.cpu_count ? &caller : NULL;
	if (counts)
		reply = monitor_call(KEEL_CALL_READ_COUNTER, ANY(uint64_t), 0, 0, &caller);
	else
		reply = monitor_call(KEEL_CALL_REPORT_WRITE, ANY(uint64_t), ANY(uint64_t), 0,
				     &caller);
	REACHABLE(counts && reply.status == KEEL_OK, "a counter is read");
	REACHABLE(counts && reply.status == KEEL_BAD_ARGUMENT, "there is no such counter");
	REACHABLE(reply.status == KEEL_CODE_ACCESS, "a write is logged");
}
