/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The cells of a locked store. Whenever it is not locked:
 *
 *   V1  A cell's `users` counts the cells that name it, and a cell with users is never freed.
 *   V2  A grant and its parent are to the same object, and the parent's URI covers the child's.
 *   V3  No bucket has more than KEEL_CHAIN_MAX cells, and no grant more than KEEL_DEPTH_MAX
 *       ancestors.
 *
 * To end a hold or a grant is to mark one cell. Only the sweep frees.
 */
#ifndef VAULT_CELLS_H
#define VAULT_CELLS_H

#include "stores.h"

/* NULL unless the index is that of a hold which is not released. */
struct keel_cell *hold_at(struct keel_cell *store, uint64_t index);
/* The same, if it is the running space's. Its ceiling is then the present policy's. */
struct keel_cell *own_hold(const struct cpu *cpu, struct keel_cell *store, uint64_t index);
/* Brings its ceiling up to date. */
void hold_refresh(const struct keel_cell *store, struct keel_hold *hold);

/* Whether the app may take this many more cells. If so, as many calls of cell_take() succeed. */
enum keel_status cells_check(const struct keel_cell *store, uint32_t app, uint32_t wanted);
/* Finds or makes the app's account. */
uint16_t account_open(struct keel_cell *store, uint32_t app);
/* The cell that cell_take() will return. */
uint16_t cell_next(const struct keel_cell *store);
uint16_t cell_take(struct keel_cell *store, enum keel_cell_kind kind, uint16_t account);

void bucket_add(struct keel_cell *store, uint32_t bucket, uint16_t index);

/* Frees what has ended among a few cells below the cursor. Returns the next, or 0 at the end. */
uint32_t cells_sweep(struct keel_cell *store, uint64_t cursor);

#endif
