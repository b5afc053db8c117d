// SPDX-License-Identifier: BSD-3-Clause
#include "reference.h"

#include <string.h>

struct grant grants[GRANTS_MAX];
uint32_t grant_count;

static bool is_prefix(struct gift gift)
{
	return gift.flags & KEEL_PREFIX;
}

static bool covers(struct gift outer, struct gift inner)
{
	size_t length = strlen(outer.uri);

	if (length == 0)
		return true;
	if (strcmp(outer.uri, inner.uri) == 0)
		return is_prefix(outer) || !is_prefix(inner);
	return is_prefix(outer) && strncmp(outer.uri, inner.uri, length) == 0 &&
	       inner.uri[length] == '/' && !strstr(inner.uri + length, "/../");
}

static bool applies(const struct grant *grant, const struct holder *holder, struct gift wanted)
{
	return grant->holder == holder && world.now < grant->gift.expiry &&
	       covers(grant->gift, wanted);
}

uint32_t reference_rights(const struct holder *holder, const char *uri)
{
	uint32_t rights = 0;

	for (const struct grant *grant = grants; grant < grants + grant_count; grant++) {
		if (applies(grant, holder, (struct gift){.uri = uri}))
			rights |= grant->gift.rights;
	}
	return rights & world.ceilings[holder->domain];
}

static uint32_t obstacles(const struct grant *grant, const struct holder *receiver)
{
	bool leaves_app = app_of(grant->holder->domain) != app_of(receiver->domain);

	return (grant->depth == KEEL_DEPTH_MAX ? REASON(KEEL_TOO_DEEP) : 0) |
	       (grant->gift.flags & KEEL_NO_DELEGATION ? REASON(KEEL_NOT_DELEGABLE) : 0) |
	       ((grant->gift.flags & KEEL_SAME_APP) && leaves_app ? REASON(KEEL_OTHER_APP) : 0);
}

struct verdict reference_judge(const struct holder *giver, const struct holder *receiver,
			       struct gift gift)
{
	struct verdict verdict = {0};
	uint32_t reasons = 0, held = 0;

	if (strstr(gift.uri, "/../"))
		return (struct verdict){.refusals = REASON(KEEL_BAD_URI)};
	verdict.rights = giver ? 0 : gift.rights;
	for (struct grant *grant = grants; giver && grant < grants + grant_count; grant++) {
		uint32_t rights = grant->gift.rights & gift.rights & world.ceilings[giver->domain];

		if (!rights || !applies(grant, giver, gift))
			continue;
		held |= rights;
		reasons |= obstacles(grant, receiver);
		for (uint32_t bit = 0; bit < 32 && !obstacles(grant, receiver); bit++) {
			struct grant **parent = &verdict.parents[bit];

			if ((rights >> bit & 1) && (!*parent || grant->depth < (*parent)->depth))
				*parent = grant;
			verdict.rights |= rights;
		}
	}
	if (gift.flags & KEEL_AT_MOST)
		verdict.rights &= world.ceilings[receiver->domain];
	else if (verdict.rights != gift.rights)
		verdict.refusals = held == gift.rights ? reasons : REASON(KEEL_NOT_HELD);
	else if (gift.rights & ~world.ceilings[receiver->domain])
		verdict.refusals = REASON(KEEL_ABOVE_CEILING);
	return verdict;
}

static void add(uint64_t id, struct holder *receiver, struct gift gift, struct grant *parent)
{
	if (parent) {
		gift.flags |= parent->gift.flags & KEEL_SAME_APP;
		gift.expiry = gift.expiry < parent->gift.expiry ? gift.expiry : parent->gift.expiry;
	}
	gift.flags &= KEEL_GRANT_FLAGS;
	/* The monitor may answer with an earlier grant, if that is the same in every way. */
	for (const struct grant *old = grants; old < grants + grant_count; old++) {
		if (old->id != id || old->parent != parent)
			continue;
		EXPECT(old->holder == receiver && old->gift.rights == gift.rights);
		EXPECT(old->gift.expiry == gift.expiry && covers(old->gift, gift));
		EXPECT(covers(gift, old->gift) &&
		       (old->gift.flags ^ gift.flags) % KEEL_PREFIX == 0);
		return;
	}
	EXPECT(grant_count < GRANTS_MAX);
	grants[grant_count++] =
		(struct grant){id, receiver, parent, parent ? parent->depth + 1 : 0, gift};
}

void reference_give(uint64_t id, struct holder *receiver, struct gift gift,
		    const struct verdict *verdict)
{
	uint32_t left = verdict->rights;

	do {
		struct grant *parent = left ? verdict->parents[__builtin_ctz(left)] : NULL;

		gift.rights = 0;
		for (uint32_t bit = 0; bit < 32; bit++)
			gift.rights |= verdict->parents[bit] == parent ? left & 1U << bit : 0;
		add(id, receiver, gift, parent);
		left &= ~gift.rights;
	} while (left);
}

static bool descends(const struct grant *grant, const struct grant *ancestor)
{
	while (grant && grant != ancestor)
		grant = grant->parent;
	return grant;
}

bool reference_narrow(uint64_t id, uint64_t party, uint32_t rights, uint64_t expiry)
{
	bool mattered = false;

	for (struct grant *top = grants; top < grants + grant_count; top++) {
		const struct grant *above = top;

		while (party && above && above->holder->party != party)
			above = above->parent;
		for (struct grant *grant = top;
		     top->id == id && above && grant < grants + grant_count; grant++) {
			if (!descends(grant, top))
				continue;
			mattered |= !grant->holder->released && world.now < grant->gift.expiry;
			grant->gift.rights &= rights;
			grant->gift.expiry =
				expiry < grant->gift.expiry ? expiry : grant->gift.expiry;
		}
	}
	return mattered;
}
