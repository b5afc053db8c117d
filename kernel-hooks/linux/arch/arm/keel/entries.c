// SPDX-License-Identifier: GPL-2.0-only
#include "internal.h"

void keel_set_pte(pte_t *slot, pteval_t entry)
{
	keel_set_entry(slot, pte_val(keel_stored_pte(__pte(entry))));
}
