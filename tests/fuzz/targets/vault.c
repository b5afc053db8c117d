// SPDX-License-Identifier: BSD-3-Clause
/* Calls to the vault, against the reference for R10. */
#include "../../vault/model.h"
#include "fuzz.h"

/* The linker sends the model's calls through these, to be counted. */
struct reply __real_vault_call(struct cpu *cpu, uint64_t step, uint64_t a, uint64_t b);
struct reply __real_vault_send(struct cpu *cpu, uint64_t store, uint64_t hold);

struct reply __wrap_vault_call(struct cpu *cpu, uint64_t step, uint64_t a, uint64_t b)
{
	struct reply reply = __real_vault_call(cpu, step, a, b);

	note_outcome(step + 1, reply.status);
	return reply;
}

struct reply __wrap_vault_send(struct cpu *cpu, uint64_t store, uint64_t hold)
{
	struct reply reply = __real_vault_send(cpu, store, hold);

	note_outcome(0, reply.status);
	return reply;
}

void fuzz_set_up(void)
{
	start_world();
	model_open();
}

void fuzz_one(const uint8_t *bytes, size_t size)
{
	struct choices choices;

	while (next_step(&choices, &bytes, &size))
		model_step(&choices);
	model_close();
}
