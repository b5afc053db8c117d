/* SPDX-License-Identifier: BSD-3-Clause */
/* What R10 means, the plain way: a list of grants, whose descendants are all changed at once. */
#ifndef TESTS_REFERENCE_H
#define TESTS_REFERENCE_H

#include "world.h"

struct holder {
	uint64_t party;
	uint32_t domain;
	uint32_t object;
	uint16_t index; /* in the store; 0 while it has no hold */
	bool released;
};

struct gift {
	uint32_t rights;
	uint32_t flags;
	uint64_t expiry;
	const char *uri; /* "" for the whole object */
};

struct grant {
	uint64_t id;
	struct holder *holder;
	struct grant *parent;
	uint32_t depth;
	struct gift gift; /* a revoked one has expired */
};

#define GRANTS_MAX 4096

extern struct grant grants[GRANTS_MAX];
extern uint32_t grant_count;

uint32_t reference_rights(const struct holder *holder, const char *uri);

struct verdict {
	uint32_t refusals; /* a bit for each reason that the monitor may give; 0 if it must give */
	uint32_t rights;
	struct grant *parents[32]; /* of each right */
};

#define REASON(status) (1U << ((status) % 256 + (KEEL_RULE(status) ? 20 : 0)))

/* With no giver it is the manager's grant. */
struct verdict reference_judge(const struct holder *giver, const struct holder *receiver,
			       struct gift gift);
void reference_give(uint64_t id, struct holder *receiver, struct gift gift,
		    const struct verdict *verdict);

/* Party 0 is the manager. Returns whether it changed a grant that someone still has a use of. */
bool reference_narrow(uint64_t id, uint64_t party, uint32_t rights, uint64_t expiry);

#endif
