// SPDX-License-Identifier: BSD-3-Clause
/* What vault/world.h assumes of the functions that it replaces, for stores of every real size. */
#include "service.h"
#include "stores.h"

void prove_arithmetic(void)
{
	struct keel_cell store = ANY(struct keel_cell);
	uint32_t cells =
		any_in(1, KEEL_STORE_MAX / KEEL_STORE_UNIT + 1) * (KEEL_STORE_UNIT / sizeof(store));
	uint32_t wanted = ANY(uint16_t), unused = ANY(uint32_t);

	store.header.cells = cells;

	uint32_t first = keel_first_cell(&store);
	uint32_t bucket = keel_bucket(&store, ANY(uint32_t), ANY(uint64_t));

	PROVE(first < cells && (first - 1) * sizeof(store) >= cells * sizeof(uint16_t),
	      "the buckets end before the first cell");
	PROVE(bucket < cells, "a hash names a bucket");
	PROVE(check_quota(ANY(uint16_t), wanted, unused) != KEEL_OK || wanted <= unused,
	      "a quota allows no more than is free");
	PROVE(KEEL_GRANT_BUCKET(KEEL_GRANT_ID(ANY(uint64_t), KEEL_GRANT_STORE(ANY(uint64_t)),
					      bucket)) == bucket,
	      "an id names its bucket");
	REACHABLE(cells * sizeof(store) == KEEL_STORE_MAX, "the largest store");
}
