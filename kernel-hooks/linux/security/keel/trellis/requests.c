// SPDX-License-Identifier: GPL-2.0-only
/* The prctl. It never answers EINVAL, which is how a program knows a kernel without Keel. */
#include <linux/uaccess.h>

#include "internal.h"

static int exchange_ticket(unsigned long request, struct keel_ticket *ticket,
			   struct keel_ticket __user *given, unsigned long level)
{
	enum keel_level_step step = KEEL_LEVELS_REDEEM;
	u32 space = space_of(current->mm);

	if (request == KEEL_TRELLIS_CHALLENGE)
		step = KEEL_LEVELS_CHALLENGE;
	else if (copy_from_user(ticket, given, sizeof(*ticket)))
		return -EFAULT;
	if (request == KEEL_TRELLIS_APPROVE) {
		step = KEEL_LEVELS_APPROVE;
		space = ticket->body.space;
	}
	switch (keel_call(KEEL_CALL_LEVELS, KEEL_LEVEL_STEP(step, space), __pa(ticket), level)
			.status) {
	case KEEL_OK:
		break;
	case KEEL_NO_AUTHORITY:
		return -ENOKEY;
	case KEEL_NOT_THE_AUTHORITY:
		return -EPERM;
	case KEEL_BAD_ARGUMENT:
		return -EDOM;
	default:
		return -EKEYREJECTED;
	}
	return step == KEEL_LEVELS_CHALLENGE && copy_to_user(given, ticket, sizeof(*ticket))
		       ? -EFAULT
		       : 0;
}

static int handle_ticket(unsigned long request, unsigned long given, unsigned long level)
{
	struct keel_ticket *ticket = kzalloc(sizeof(*ticket), GFP_KERNEL);
	int error =
		ticket ? exchange_ticket(request, ticket, (void __user *)given, level) : -ENOMEM;

	kfree(ticket);
	return error;
}

static noinline long other_request(unsigned long request, unsigned long a, unsigned long b)
{
	struct realm *realm = keel_find_realm(current->mm);

	switch (request) {
	case KEEL_TRELLIS_REGISTER:
		return keel_register_levels((void __user *)a);
	case KEEL_TRELLIS_APPROVE:
		return handle_ticket(request, a, b);
	case KEEL_TRELLIS_CHALLENGE:
	case KEEL_TRELLIS_REDEEM:
		return realm ? handle_ticket(request, a, b) : -ESRCH;
	case KEEL_TRELLIS_END_LEASES:
		return realm && !take_step(KEEL_LEVELS_END_LEASES, current->mm, 0, 0).status
			       ? 0
			       : -ESRCH;
	case KEEL_TRELLIS_DISCARD:
		return realm ? keel_discard(realm, a, b) : -ESRCH;
	case KEEL_TRELLIS_STATE:
		return keel_level_state();
	default:
		return -EOPNOTSUPP;
	}
}

long keel_trellis_request(unsigned long request, unsigned long a, unsigned long b)
{
	return request == KEEL_TRELLIS_SWITCH ? keel_switch_level(a, b)
					      : other_request(request, a, b);
}
