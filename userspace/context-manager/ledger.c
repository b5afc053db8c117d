// SPDX-License-Identifier: BSD-3-Clause
#include "ledger.h"

#include <stdlib.h>

#define FIRST_CAPACITY 64

struct entry {
	uint64_t grant; /* 0 once it has ended */
	uint64_t anchor;
	uint32_t rights;
	const struct published *service;
	uid_t uid;
	unsigned int process;
	bool seen;
};

static struct entry *entries;
static size_t count, capacity;

static struct entry *find_entry(uint64_t grant)
{
	for (size_t i = 0; i < count; i++)
		if (entries[i].grant == grant)
			return &entries[i];
	return NULL;
}

static int by_grant(const void *one, const void *other)
{
	uint64_t a = ((const struct entry *)one)->grant, b = ((const struct entry *)other)->grant;

	return (a > b) - (a < b);
}

/* Keeps only what the vault still has, so the vault's quotas bound the ledger too. */
static void prune(void)
{
	struct keel_listed listed = {0};
	size_t kept = 0;
	int more;

	qsort(entries, count, sizeof(*entries), by_grant);
	for (size_t i = 0; i < count; i++)
		entries[i].seen = false;
	while ((more = keel_list(binder, &listed)) > 0) {
		struct entry *entry = bsearch(&(struct entry){.grant = listed.grant}, entries,
					      count, sizeof(*entries), by_grant);

		if (entry)
			entry->seen = true;
	}
	for (size_t i = 0; i < count; i++)
		if (entries[i].grant && (entries[i].seen || more < 0))
			entries[kept++] = entries[i];
	count = kept;
}

/* Before a grant is made, so that none can be left out of the ledger. It moves the entries. */
static bool make_room(size_t needed)
{
	if (count + needed <= capacity)
		return true;
	if (count)
		prune();

	size_t wanted = 2 * (count + needed) + FIRST_CAPACITY;
	struct entry *moved = reallocarray(entries, wanted, sizeof(*entries));

	if (!moved)
		return false;
	entries = moved;
	capacity = wanted;
	return true;
}

static void add(struct entry like, const struct keel_terms *terms)
{
	if (!terms->grant || find_entry(terms->grant))
		return;
	like.grant = terms->grant;
	like.rights = terms->given;
	entries[count++] = like;
}

static struct keel_terms terms_for(uint32_t rights)
{
	return (struct keel_terms){.rights = rights, .flags = KEEL_AS_MANAGER | KEEL_AT_MOST};
}

int ledger_reply(struct keel_incoming *call, const struct client *client,
		 const struct published *service, uint32_t rights)
{
	struct keel_terms anchor = terms_for(0), terms = terms_for(rights);
	struct keel_parcel reply = {0};

	if (!make_room(2))
		return -ENOMEM;
	keel_put_handle(&reply, service->handle, service->has_store ? &anchor : NULL);
	if (service->has_store && rights)
		keel_put_handle(&reply, service->handle, &terms);
	keel_reply(call, &reply);
	keel_parcel_free(&reply);

	struct entry like = {.anchor = anchor.grant,
			     .service = service,
			     .uid = client->uid,
			     .process = client->process ? client->process->process_number : 0};

	add(like, &anchor);
	add(like, &terms);
	return 0;
}

/* A grant that is gone already is as good as taken back. */
static int take_back(struct entry *entry, uint32_t keep)
{
	int error = keep ? keel_narrow(binder, entry->grant, keep, 0)
			 : keel_revoke(binder, entry->grant);

	if (error && error != -ENOENT)
		return error;
	entry->rights = keep;
	if (!keep || error)
		*entry = (struct entry){0};
	return 0;
}

static int top_up(struct entry anchor, uint32_t due)
{
	for (size_t i = 0; i < count; i++)
		if (entries[i].anchor == anchor.grant)
			due &= ~entries[i].rights;

	struct keel_terms terms = terms_for(due);
	int error = due ? keel_give_more(binder, anchor.service->handle, anchor.grant, &terms) : 0;

	add(anchor, &terms);
	return error == -ENOENT || error == -ESRCH || error == -EPIPE ? 0 : error;
}

int ledger_update_app(uid_t uid)
{
	struct client client;
	int result = 0;

	if (!client_read_app(&client, uid) || !make_room(count))
		return ledger_end_app(uid) ?: -EIO;
	for (size_t i = 0, known = count; i < known; i++) {
		struct entry *entry = &entries[i];
		int error = 0;

		if (entry->uid != uid)
			continue;

		uint32_t due = client_choose_process(&client, entry->process)
				       ? rights_due(&client, entry->service)
				       : 0;

		if (entry->grant == entry->anchor)
			error = top_up(*entry, due);
		else if (entry->rights & ~due)
			error = take_back(entry, entry->rights & due);
		result = result ?: error;
	}
	return result;
}

int ledger_end_app(uid_t uid)
{
	int result = 0;

	for (size_t i = 0; i < count; i++) {
		int error = entries[i].uid == uid ? take_back(&entries[i], 0) : 0;

		result = result ?: error;
	}
	return result;
}

void ledger_end_service(const struct published *service)
{
	for (size_t i = 0; i < count; i++) {
		if (entries[i].service == service) {
			keel_revoke(binder, entries[i].grant);
			entries[i] = (struct entry){0};
		}
	}
}
