// SPDX-License-Identifier: BSD-3-Clause
#include "protection.h"

bool decide_permissions(struct record *app, const struct source *list, bool is_platform)
{
	struct permission *system;

	if (!manifest_definitions(list, &system))
		return false;
	for (struct permission *it = app->permissions; it; it = it->next) {
		const struct permission *definition = find_permission(system, it->name);

		it->is_system = definition != NULL;
		if (!definition)
			definition = find_permission(app->definitions, it->name);
		it->protection = definition ? definition->protection : PROTECTION_UNDEFINED;
		it->granted =
			it->protection == PROTECTION_NORMAL ||
			(it->protection == PROTECTION_SIGNATURE && (is_platform || !it->is_system));
	}
	return true;
}

void keep_grants(struct record *app, const struct record *old)
{
	for (struct permission *it = app->permissions; it; it = it->next) {
		const struct permission *was = find_permission(old->permissions, it->name);

		if (was && is_granted_at_run_time(it) && was->protection == it->protection &&
		    was->is_system == it->is_system)
			it->granted = was->granted;
	}
}
