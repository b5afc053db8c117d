// SPDX-License-Identifier: BSD-3-Clause
#include "entitlement.h"

/* An app's own definition of a name counts for nothing with anyone else's service. */
static bool holds_of_system(const struct permission *permission)
{
	return permission && permission->is_system && permission->granted;
}

uint32_t rights_to_system_service(const struct record *app, const struct component *process,
				  const struct system_service *service)
{
	uint32_t rights = 0;

	for (unsigned int bit = 0; bit < RIGHTS_MAX; bit++)
		for (const char *const *name = service->rights[bit].permissions; *name; name++)
			if (holds_of_system(asked_for(app, process, *name)))
				rights |= 1U << bit;
	return rights;
}

static bool passes(const struct record *app, const struct permission *permission,
		   const struct record *owner)
{
	if (!permission || permission->is_system)
		return holds_of_system(permission);

	const struct permission *definition = find_permission(owner->definitions, permission->name);

	switch (definition ? definition->protection : PROTECTION_UNDEFINED) {
	case PROTECTION_NORMAL:
		return true;
	case PROTECTION_DANGEROUS:
		return is_granted_at_run_time(permission) && permission->granted;
	case PROTECTION_SIGNATURE:
		return strcmp(app->signer, owner->signer) == 0;
	default:
		return false;
	}
}

uint32_t rights_to_component(const struct record *app, const struct component *process,
			     const struct record *owner, const struct component *service)
{
	uint32_t rights = 0;

	if (app->uid == owner->uid)
		return (1U << GUARDS) - 1;
	if (!service->exported || service->isolated)
		return 0;
	for (enum guard guard = 0; guard < GUARDS; guard++) {
		const char *name = service->guards[guard];

		if (!name || passes(app, asked_for(app, process, name), owner))
			rights |= 1U << guard;
	}
	return rights;
}
