/* SPDX-License-Identifier: BSD-3-Clause */
/* For the targets of the policy engine: uses whatever it accepts. Choices follow srand48(). */
#ifndef FUZZ_ENGINE_USE_H
#define FUZZ_ENGINE_USE_H

#include "engine.h"
#include "fixture.h"
#include "fuzz.h"

#define SLOTS 4
#define QUERIES 12
#define SAME_BYTES(a, b) (memcmp(&(a), &(b), sizeof(a)) == 0)

struct query {
	struct context source;
	struct context target;
	uint32_t class;
	uint8_t driver;
	enum rule_kind kind;
	const char *name;
};

struct answers {
	struct decision decision;
	struct ioctl_decision ioctls;
	struct context label;
	bool labelled;
	bool may_relabel;
};

extern struct module modules[SLOTS];

uint32_t awkward_number(uint32_t near);
/* Puts such a number in one field. */
void damage(char *bytes, size_t size);

/* A read past the module's end, in its slot, is then an error too. */
enum policy_fault add_module(struct policy *policy, struct file module);
struct query any_query(const struct policy *policy);
struct answers ask(const struct policy *policy, const struct query *q);
/* Whether the context comes back from its text. A damaged text is tried too. */
bool survives_text(const struct policy *policy, const struct context *context);

#endif
