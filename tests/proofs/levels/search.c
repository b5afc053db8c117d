// SPDX-License-Identifier: BSD-3-Clause
/* first_valid() goes four entries at a time, which tables of two never show. */
#include "world.h"

void prove_first_valid(void)
{
	uint64_t entries[TABLE_SLOTS];

	HAVOC(entries);

	uint32_t first = ANY(uint32_t) >> 1, end = any_in(0, TABLE_SLOTS + 1);
	uint32_t found = first_valid(entries, first, end), other = any_in(0, TABLE_SLOTS);

	PROVE(found >= first && IMPLIES(found < end, desc_is_valid(entries[found])),
	      "what is found is valid");
	PROVE(IMPLIES(other >= first && other < found && other < end,
		      !desc_is_valid(entries[other])),
	      "none is passed over");
	REACHABLE(found < end && found > first + 8, "two strides are passed over");
}
