/* SPDX-License-Identifier: BSD-3-Clause */
#ifndef TESTS_STORE_AUDIT_H
#define TESTS_STORE_AUDIT_H

#include <keel/store.h>

/* Fails the test unless V1 to V3 hold in a store, and every cell is accounted for. */
void audit_cells(const struct keel_cell *cells);

#endif
