// SPDX-License-Identifier: GPL-2.0-only
/*
 * The kernel's copy of the policy still has the labelling rules (genfscon, portcon and the like),
 * and audit rules match against it. Its contexts meet the monitor's SIDs here, as text.
 */
#include <linux/slab.h>

#include "internal.h"
#include "ss/services.h"
#include "ss/sidtab.h"

int keel_sid_of_kernel_context(struct sidtab *table, struct context *context, u32 *sid)
{
	struct policydb *db = keel_owner_of_sidtab(table);
	char *text;
	u32 size;
	int error = db ? keel_format_kernel_context(db, context, &text, &size) : -ESTALE;

	if (error)
		return error;
	/* A context of the incoming policy may not be valid yet. */
	error = keel_context_to_sid(text, size, sid, SECSID_NULL, GFP_ATOMIC, true);
	kfree(text);
	return error;
}

/* The table only keeps the parsed context alive: its own numbers go no further. */
struct context *keel_kernel_context_of_sid(struct sidtab *table, u32 sid)
{
	struct policydb *db = keel_owner_of_sidtab(table);
	u32 place = SECINITSID_UNLABELED;
	struct context context;
	char *text;
	u32 size;

	if (db && !keel_sid_to_context(sid, &text, &size, false, false) && text) {
		if (!keel_parse_kernel_context(db, text, &context)) {
			if (sidtab_context_to_sid(table, &context, &place))
				place = SECINITSID_UNLABELED;
			context_destroy(&context);
		}
		kfree(text);
	}
	return sidtab_search(table, place);
}
