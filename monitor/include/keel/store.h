/* SPDX-License-Identifier: BSD-3-Clause OR GPL-2.0-only */
/*
 * A store holds every capability to one service's objects. The monitor writes it. The monitor, the
 * kernel and the service all read it with this code, which stays in bounds and ends whatever it
 * finds there: a reader with no lock needs only to see the same even sequence before and after.
 *
 * It is an array of cells: the header, a bucket for each cell, then the rest. Cell 0 means none.
 */
#ifndef KEEL_STORE_H
#define KEEL_STORE_H

#ifndef __KERNEL__
#include <stdbool.h>
#endif

#include "vault.h"

#define KEEL_STORE_VERSION 1
#define KEEL_CHAIN_MAX 48 /* cells in a bucket */
#define KEEL_TEXT_PER_CELL 56U

enum keel_cell_kind {
	KEEL_CELL_FREE,
	KEEL_CELL_HEADER,
	KEEL_CELL_HOLD,
	KEEL_CELL_GRANT,
	KEEL_CELL_TEXT,
	KEEL_CELL_ACCOUNT,
};

#define KEEL_CELL_ENDED 0x80U /* a hold is released, or a grant revoked */

struct keel_header {
	uint32_t version;
	uint32_t sequence; /* odd during a change */
	uint32_t cells;
	uint32_t top; /* no cell from here up has been used */
	uint32_t used;
	uint16_t number;
	uint16_t label; /* the SID that ceilings name */
	uint64_t seed;
	uint64_t manager; /* the party that grants */
};

/* One process's handle to one object. */
struct keel_hold {
	uint64_t party;
	uint64_t object;
	uint64_t note;
	uint32_t serial;
	uint32_t sent; /* calls that the party has made with it */
	uint32_t ceiling;
	uint32_t generation; /* of the policy that gave the ceiling */
	uint32_t app;
	uint16_t domain;
};

/* A delegation that draws on several grants makes one of these for each, with one id. */
struct keel_grant {
	uint64_t id;
	uint64_t expiry;
	uint64_t hash; /* of the URI */
	uint32_t rights;
	uint16_t hold;
	uint16_t parent;
	uint16_t text;
	uint16_t length; /* of the URI; 0 for the whole object */
	uint16_t depth;
	uint16_t shares_id;
};

struct keel_cell {
	uint8_t kind;
	uint8_t flags;
	uint16_t next;	  /* in a bucket, a text or the free list, which the header starts */
	uint16_t account; /* that pays for it */
	uint16_t users;	  /* cells that name it as their hold, parent or account */
	union {
		struct keel_header header;
		struct keel_hold hold;
		struct keel_grant grant;
		char text[KEEL_TEXT_PER_CELL];
		uint32_t app; /* of an account */
	};
};

static inline const struct keel_cell *keel_cell(const struct keel_cell *store, uint32_t index)
{
	return &store[index < store->header.cells ? index : 0];
}

static inline uint32_t keel_first_cell(const struct keel_cell *store)
{
	return 1 + store->header.cells / (uint32_t)(sizeof(*store) / sizeof(uint16_t));
}

static inline uint32_t keel_bucket(const struct keel_cell *store, uint32_t hold, uint64_t hash)
{
	return (uint32_t)(((hash ^ hold) * 0x9e3779b97f4a7c15U >> 32) * store->header.cells >> 32);
}

static inline uint32_t keel_first_in(const struct keel_cell *store, uint32_t bucket)
{
	return bucket < store->header.cells ? ((const uint16_t *)&store[1])[bucket] : 0;
}

/* A grant with that id, or 0. Any others follow it in the bucket. */
static inline uint32_t keel_find_grant(const struct keel_cell *store, uint32_t index, uint64_t id)
{
	for (uint32_t step = 0; index && step < KEEL_CHAIN_MAX; step++) {
		const struct keel_cell *cell = keel_cell(store, index);

		if (cell->kind == KEEL_CELL_GRANT && cell->grant.id == id)
			return index;
		index = cell->next;
	}
	return 0;
}

/* What is left of a grant. Revoking or narrowing writes one cell, and so is found out here. */
struct keel_remains {
	uint64_t expiry; /* 0 if revoked */
	uint32_t rights;
};

static inline struct keel_remains keel_remains(const struct keel_cell *store,
					       const struct keel_cell *cell)
{
	struct keel_remains remains = {KEEL_NEVER, ~0U};

	for (uint32_t depth = 0; depth <= KEEL_DEPTH_MAX; depth++) {
		if (cell->flags & KEEL_CELL_ENDED)
			break;
		remains.rights &= cell->grant.rights;
		if (cell->grant.expiry < remains.expiry)
			remains.expiry = cell->grant.expiry;
		if (!cell->grant.parent)
			return remains;
		cell = keel_cell(store, cell->grant.parent);
	}
	return (struct keel_remains){0, 0};
}

/* The part of a URI that a covering grant could name: none, all, or what comes before a slash. */
struct keel_key {
	uint64_t hash;
	uint32_t length;
};

static inline struct keel_key keel_first_key(const struct keel_cell *store)
{
	return (struct keel_key){store->header.seed, 0};
}

static inline bool keel_next_key(struct keel_key *key, const char *uri, uint32_t length)
{
	if (key->length == length)
		return false;
	do {
		key->hash = (key->hash ^ (uint8_t)uri[key->length++]) * 0x9e3779b97f4a7c15U;
		key->hash ^= key->hash >> 32;
	} while (key->length < length && uri[key->length] != '/');
	return key->length <= KEEL_URI_MAX;
}

static inline bool keel_has_key(const struct keel_cell *cell, uint32_t hold, struct keel_key key)
{
	return cell->kind == KEEL_CELL_GRANT && cell->grant.hold == hold &&
	       cell->grant.hash == key.hash && cell->grant.length == key.length;
}

/* Whether the grant's URI is the first `length` bytes of this one. */
static inline bool keel_has_uri(const struct keel_cell *store, const struct keel_cell *cell,
				const char *uri, uint32_t length)
{
	uint32_t index = cell->grant.text;

	for (uint32_t at = 0; at < length; at++) {
		if (at % KEEL_TEXT_PER_CELL == 0) {
			cell = keel_cell(store, index);
			index = cell->next;
		}
		if (cell->text[at % KEEL_TEXT_PER_CELL] != uri[at])
			return false;
	}
	return true;
}

/* A ".." segment could lead out from under a prefix. */
static inline bool keel_climbs(const char *uri, uint32_t from, uint32_t length)
{
	for (uint32_t at = from; at + 3 <= length; at++) {
		if (uri[at] == '/' && uri[at + 1] == '.' && uri[at + 2] == '.' &&
		    (at + 3 == length || uri[at + 3] == '/' || uri[at + 3] == '?' ||
		     uri[at + 3] == '#'))
			return true;
	}
	return false;
}

static inline bool keel_covers(const struct keel_cell *store, const struct keel_cell *cell,
			       struct keel_key key, const char *uri, uint32_t length)
{
	if (key.length == 0)
		return true;
	if (key.length < length &&
	    (!(cell->flags & KEEL_PREFIX) || keel_climbs(uri, key.length, length)))
		return false;
	return keel_has_uri(store, cell, uri, key.length);
}

/* A hold's rights over a URI, or with length 0 over the whole object. One bucket for each slash. */
static inline __attribute__((always_inline)) uint32_t
keel_store_rights(const struct keel_cell *store, uint32_t hold, const char *uri, uint32_t length,
		  uint64_t now)
{
	struct keel_key key = keel_first_key(store);
	uint32_t rights = 0;

	do {
		uint32_t index = keel_first_in(store, keel_bucket(store, hold, key.hash));

		for (uint32_t step = 0; index && step < KEEL_CHAIN_MAX; step++) {
			const struct keel_cell *cell = keel_cell(store, index);

			if (keel_has_key(cell, hold, key)) {
				struct keel_remains remains = keel_remains(store, cell);

				if (now < remains.expiry && (remains.rights & ~rights) &&
				    keel_covers(store, cell, key, uri, length))
					rights |= remains.rights;
			}
			index = cell->next;
		}
	} while (keel_next_key(&key, uri, length));
	return rights & keel_cell(store, hold)->hold.ceiling;
}

#endif
