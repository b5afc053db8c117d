/* SPDX-License-Identifier: BSD-3-Clause */
/* Seeded queries, drawn from a policy's own rules so that few are plainly denied. */
#ifndef POLICY_SAMPLE_H
#define POLICY_SAMPLE_H

#include <sepol/policydb/policydb.h>

#define SAMPLE_TEXT_MAX 1024

struct sample {
	uint32_t source;
	uint32_t target;
	uint16_t class;
	const char *object_name; /* or "" */
};

void sample_init(const policydb_t *policy);
struct sample sample_query(void);
/* Mostly valid. A `subject` has a role other than object_r if its type can. */
void sample_context(uint32_t type, int subject, char text[SAMPLE_TEXT_MAX]);

#endif
