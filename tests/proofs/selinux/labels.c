// SPDX-License-Identifier: BSD-3-Clause
/* The table of SIDs: FIND_SID, READ_CONTEXT, and all that answers.h assumes of it. */
#include "module.h"
#include "world.h"

#define ENTRIES 6 /* after the call */
#define LEAST_SIZE (SID_BYTES / SIDS_MAX)

struct roomy_sid {
	uint8_t bytes[sizeof(struct sid) + KEEL_TEXT_MAX];
};

static struct roomy_sid entry_0, entry_1, entry_2, entry_3, entry_4, new_entry;
static struct roomy_sid *const old_entries[ENTRIES - 1] = {&entry_0, &entry_1, &entry_2, &entry_3,
							   &entry_4};
static struct context ring_context, initial_context;
static struct module_share module_share;
static struct module modules[1];
static uint16_t any_bucket;
static uint32_t bytes_were_used;

#define table_bytes_at(array, index) \
	(PROVE((index) == bytes_were_used, "an entry follows the last"), new_entry.bytes)
#define table_shares_at(array, index) ELEMENT(index, MODULE_SLOTS_MAX, module_share)
#define selinux_store_sids_buckets_at(array, index) ELEMENT(index, SID_BUCKETS, any_bucket)
#define selinux_store_sids_contexts_at(array, index) ELEMENT(index, CONTEXTS_KEPT, ring_context)

#include "sids.c"

uint32_t selinux_domain(const struct space *space)
{
	return domains[space->asid];
}

uint32_t any_hash(uint32_t space, const char *name, uint32_t length)
{
	prove_readable(name, length);
	return ANY(uint32_t);
}

const struct module *any_module(const struct policy *policy, uint32_t type)
{
	return ANY_BOOL() ? modules : NULL;
}

bool copy_from_kernel(void *to, phys_t from, uint64_t size)
{
	PROVE(to == store.text && size <= sizeof(store.text), "a context fits its buffer");
	return ANY_BOOL();
}

bool context_parse(const struct policy *policy, const char *text, size_t length,
		   struct context *context)
{
	prove_locked();
	PROVE(length <= KEEL_TEXT_MAX && __CPROVER_r_ok(text, length),
	      "what is parsed can be read");
	context->type = ANY(uint32_t);
	return ANY_BOOL();
}

size_t context_format(const struct policy *policy, const struct context *context, char *text,
		      size_t size)
{
	prove_readable(context, sizeof(*context));
	PROVE(text == store.sids.canonical && size <= sizeof(store.sids.canonical),
	      "a context is written to its buffer");
	return any_in(0, (uint32_t)size + 1);
}

const struct context *policy_initial_context(const struct policy *policy, uint32_t sid)
{
	return ANY_BOOL() ? &initial_context : NULL;
}

/* An entry's chain leads to older ones, so it ends. */
static bool entry_is_sound(uint32_t sid)
{
	const struct sid *entry = store.sids.entries[sid];

	return entry->length <= KEEL_TEXT_MAX && (!entry->next || entry->next < sid) &&
	       entry->spent <= store.sids.bytes_used;
}

static bool table_is_sound(void)
{
	uint32_t count = store.sids.count, used = store.sids.bytes_used;

	return count > KEEL_INITIAL_SIDS && count <= ENTRIES && count * LEAST_SIZE <= used &&
	       used <= SID_BYTES && used % _Alignof(struct sid) == 0 && any_bucket < count &&
	       module_share.spent <= used;
}

static uint32_t watched;
static struct roomy_sid was;

static void start_table(void)
{
	start_selinux();
	selinux.policy.modules = modules;
	modules->epoch = ANY(uint16_t);
	module_share = ANY(struct module_share);
	any_bucket = ANY(uint16_t);
	store.sids.count = ANY(uint32_t);
	store.sids.parses = ANY(uint64_t);
	store.sids.bytes_used = bytes_were_used = ANY(uint32_t);
	for (size_t i = 0; i <= KEEL_TEXT_MAX; i++) {
		store.text[i] = ANY(char);
		store.sids.canonical[i] = ANY(char);
	}
	ASSUME(table_is_sound() && store.sids.count < ENTRIES &&
	       domains[caller.space->asid] < store.sids.count);
	for (uint32_t sid = 0; sid < ENTRIES - 1; sid++) {
		HAVOC(old_entries[sid]);
		store.sids.entries[sid] = (struct sid *)old_entries[sid];
		ASSUME(entry_is_sound(sid));
		if (sid >= store.sids.count)
			store.sids.entries[sid] = NULL;
	}
	watched = any_in(0, store.sids.count);
	was = *old_entries[watched];
}

static void prove_table(void)
{
	const struct sid *old = (const struct sid *)&was, *new = (const struct sid *)&new_entry;
	const struct sid *is = store.sids.entries[watched];
	uint32_t at = any_in(0, KEEL_TEXT_MAX);

	PROVE(table_is_sound() && entry_is_sound(any_in(0, store.sids.count)),
	      "the table is whole");
	PROVE(is->length == old->length && is->text[at] == old->text[at],
	      "a SID stands for one text");
	PROVE(IMPLIES(new->length,
		      sizeof(*new) + new->length <= store.sids.bytes_used - bytes_were_used),
	      "a new entry lies within the bytes that it takes");
}

void prove_find_sid(void)
{
	start_table();

	struct reply reply = selinux_find_sid(&caller, ANY(phys_t), ANY(uint64_t), ANY_BOOL());

	prove_table();
	PROVE(!selinux.lock && reply.value < store.sids.count,
	      "the answer is a SID, and the lock is given back");
	REACHABLE(reply.value == ENTRIES - 1, "the last SID is made");
}

void prove_read_context(void)
{
	start_table();

	uint64_t sid = ANY(uint64_t);
	struct reply reply =
		selinux_read_context(&caller, ANY(phys_t), ANY(uint64_t), ANY(uint64_t));
	char domain[KEEL_TEXT_MAX - 1];

	HAVOC(domain);
	selinux_domain_is(caller.space, domain, sizeof(domain));
	PROVE(!selinux.lock, "the lock is given back");
	ASSUME(selinux_enter());
	PROVE((sid_context(sid) != NULL) == (sid < store.sids.count),
	      "each SID that was given has a context");
	PROVE(IMPLIES(sid_is_valid(sid), sid < store.sids.count), "no other is valid");
	prove_table();
	REACHABLE(reply.value == KEEL_TEXT_MAX, "the longest context is read");
}
