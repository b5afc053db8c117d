// SPDX-License-Identifier: BSD-3-Clause
#include "store_audit.h"

#include <string.h>

#include "test.h"

static void audit_grant(const struct keel_cell *cells, const struct keel_grant *grant,
			uint16_t *users, uint16_t *links)
{
	const struct keel_cell *parent = &cells[grant->parent];
	uint32_t room = 0;

	EXPECT_EQ(cells[grant->hold].kind, KEEL_CELL_HOLD);
	users[grant->hold]++;
	for (uint32_t text = grant->text; text; text = cells[text].next) {
		EXPECT_EQ(cells[text].kind, KEEL_CELL_TEXT);
		links[text]++;
		room += KEEL_TEXT_PER_CELL;
	}
	EXPECT(room - grant->length < KEEL_TEXT_PER_CELL);
	EXPECT_EQ(grant->depth, grant->parent ? parent->grant.depth + 1 : 0);
	EXPECT(grant->depth <= KEEL_DEPTH_MAX);
	if (!grant->parent)
		return;
	users[grant->parent]++;
	EXPECT_EQ(parent->kind, KEEL_CELL_GRANT);
	EXPECT_EQ(cells[parent->grant.hold].hold.object, cells[grant->hold].hold.object);
	EXPECT(parent->grant.length <= grant->length);
}

void audit_cells(const struct keel_cell *cells)
{
	static uint16_t users[1 << 16], links[1 << 16];
	uint32_t used = 0;

	memset(users, 0, cells->header.cells * sizeof(*users));
	memset(links, 0, cells->header.cells * sizeof(*links));
	EXPECT(cells->header.sequence % 2 == 0 && cells->header.top <= cells->header.cells);
	for (uint32_t bucket = 0; bucket < cells->header.cells; bucket++) {
		uint32_t length = 0;

		for (uint32_t i = keel_first_in(cells, bucket); i; i = cells[i].next, links[i]++)
			EXPECT(++length <= KEEL_CHAIN_MAX);
		links[keel_first_in(cells, bucket)]++;
	}
	for (uint32_t i = cells->next; i; i = cells[i].next)
		EXPECT(cells[i].kind == KEEL_CELL_FREE && !links[i]++);
	for (uint32_t i = keel_first_cell(cells); i < cells->header.top; i++) {
		bool paid_for =
			cells[i].kind != KEEL_CELL_FREE && cells[i].kind != KEEL_CELL_ACCOUNT;

		used += cells[i].kind != KEEL_CELL_FREE;
		EXPECT_EQ(cells[cells[i].account].kind == KEEL_CELL_ACCOUNT, paid_for);
		users[cells[i].account]++;
		if (cells[i].kind == KEEL_CELL_GRANT)
			audit_grant(cells, &cells[i].grant, users, links);
	}
	for (uint32_t i = keel_first_cell(cells); i < cells->header.top; i++) {
		EXPECT_EQ(cells[i].users, users[i]);
		EXPECT_EQ(links[i], cells[i].kind != KEEL_CELL_HOLD);
	}
	EXPECT_EQ(cells->header.used, used);
}
