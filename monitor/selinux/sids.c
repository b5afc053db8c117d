// SPDX-License-Identifier: BSD-3-Clause
#include "copy.h"
#include "module.h"
#include "state.h"

_Static_assert(SIDS_MAX <= UINT16_MAX, "a SID has 16 bits");
_Static_assert(SID_BYTES % (SIDS_MAX * _Alignof(struct sid)) == 0, "entries must stay aligned");

/* The least size keeps the SIDs from running out before the bytes do. */
static uint32_t entry_size(size_t length)
{
	uint32_t size = (uint32_t)align_up(sizeof(struct sid) + length, _Alignof(struct sid));

	return size > SID_BYTES / SIDS_MAX ? size : SID_BYTES / SIDS_MAX;
}

static uint16_t append(const char *text, size_t length, uint16_t next)
{
	struct sid_table *table = &selinux.store->sids;
	struct sid *entry = (struct sid *)&table->bytes[table->bytes_used];

	*entry = (struct sid){.next = next, .length = (uint16_t)length};
	__builtin_memcpy(entry->text, text, length);
	table->bytes_used += entry_size(length);
	table->entries[table->count] = entry;
	STORE(&selinux.published->sids, table->count);
	return (uint16_t)table->count++;
}

void sids_init(void)
{
	struct sid_table *table = &selinux.store->sids;

	__builtin_memset(table, 0, offsetof(struct sid_table, entries));
	while (table->count <= KEEL_INITIAL_SIDS)
		append("", 0, 0);
}

void sids_forget_contexts(void)
{
	selinux.store->sids.parses += CONTEXTS_KEPT;
}

static struct context *context_of(const struct sid *entry)
{
	return &selinux.store->sids.contexts[entry->parse % CONTEXTS_KEPT];
}

static bool keeps_origin(struct sid *entry, uint32_t type)
{
	uint8_t origin = module_of(&selinux.policy, type) ? ORIGIN_MODULE : ORIGIN_SYSTEM;
	bool kept = entry->origin == ORIGIN_UNKNOWN || entry->origin == origin;

	entry->origin = kept ? origin : ORIGIN_RETIRED;
	return kept;
}

static COLD void parse_again(struct sid *entry, uint32_t sid)
{
	entry->parse = ++selinux.store->sids.parses;

	struct context *context = context_of(entry);

	if (entry->length) {
		entry->valid =
			context_parse(&selinux.policy, entry->text, entry->length, context) &&
			keeps_origin(entry, context->type);
	} else {
		const struct context *initial = policy_initial_context(&selinux.policy, sid);

		entry->valid = initial != NULL;
		*context = initial ? *initial : (struct context){0};
	}
}

/* Each entry catches up when it is next used, so a change of policy need not visit them all. */
static ALWAYS_INLINE struct sid *entry_of(uint64_t sid)
{
	struct sid_table *table = &selinux.store->sids;

	if (sid >= table->count)
		return NULL;
	if (!LIKELY(table->parses - table->entries[sid]->parse < CONTEXTS_FRESH))
		parse_again(table->entries[sid], (uint32_t)sid);
	return table->entries[sid];
}

bool sid_is_valid(uint64_t sid)
{
	const struct sid *entry = entry_of(sid);

	return entry && entry->valid;
}

const struct context *sid_context(uint64_t sid)
{
	const struct sid *entry = entry_of(sid);

	if (!entry)
		return NULL;
	return context_of(LIKELY(entry->valid) ? entry : entry_of(KEEL_SID_UNLABELED));
}

static uint16_t *bucket_for(const char *text, size_t length)
{
	uint32_t hash = symbol_hash(0, text, (uint32_t)length);

	return &selinux.store->sids.buckets[bucket_of(hash, SID_BUCKETS)];
}

static uint16_t search(uint16_t sid, const char *text, size_t length)
{
	while (sid) {
		const struct sid *entry = selinux.store->sids.entries[sid];

		/* One that is known to be retired is not parsed: there may be many with this text.
		 */
		if (entry->length == length && entry->origin != ORIGIN_RETIRED &&
		    !__builtin_memcmp(entry->text, text, length) &&
		    entry_of(sid)->origin != ORIGIN_RETIRED)
			break;
		sid = entry->next;
	}
	return sid;
}

/* An app chooses how many domains its module has, so they pay as one. */
static uint32_t *spent_by(uint32_t domain)
{
	struct sid_table *table = &selinux.store->sids;
	const struct module *module = module_of(&selinux.policy, sid_context(domain)->type);

	if (!module)
		return &table->entries[domain]->spent;

	struct module_share *share = &table->shares[module - selinux.policy.modules];

	if (share->epoch != module->epoch)
		*share = (struct module_share){.epoch = module->epoch};
	return &share->spent;
}

/* A domain may take no more than it leaves, so one that floods the table leaves half for others. */
static struct reply intern(const struct cpu *cpu, const char *text, size_t length)
{
	struct sid_table *table = &selinux.store->sids;
	uint16_t *bucket = bucket_for(text, length);
	uint16_t known = search(*bucket, text, length);
	uint32_t size = entry_size(length);

	if (known)
		return reply_ok(known);

	uint32_t *spent = spent_by(selinux_domain(cpu->space));

	if (*spent + 2 * size > SID_BYTES - table->bytes_used)
		return reply_with(KEEL_NO_SID_LEFT);
	*spent += size;
	*bucket = append(text, length, *bucket);
	entry_of(*bucket); /* its origin is that of today's policy, however late it is first used */
	return reply_ok(*bucket);
}

static size_t format(const struct context *context)
{
	return context_format(&selinux.policy, context, selinux.store->sids.canonical,
			      KEEL_TEXT_MAX);
}

struct reply sid_of_context(const struct cpu *cpu, const struct context *context)
{
	size_t length = format(context);

	return length ? intern(cpu, selinux.store->sids.canonical, length)
		      : reply_with(KEEL_INVALID_CONTEXT);
}

static struct reply find_sid(const struct cpu *cpu, phys_t at, uint64_t size, bool even_invalid)
{
	char *text = selinux.store->text;
	size_t length = (size_t)size;
	struct context context;

	if (!size || size > KEEL_TEXT_MAX || !copy_from_kernel(text, at, size))
		return reply_with(KEEL_BAD_ARGUMENT);

	uint16_t known = search(*bucket_for(text, length), text, length);

	if (known && sid_is_valid(known))
		return reply_ok(known);
	if (context_parse(&selinux.policy, text, length, &context))
		return sid_of_context(cpu, &context);
	return even_invalid ? intern(cpu, text, length) : reply_with(KEEL_INVALID_CONTEXT);
}

NOINLINE struct reply selinux_find_sid(struct cpu *cpu, phys_t text, uint64_t length,
				       bool even_invalid)
{
	struct reply reply = selinux_enter() ? find_sid(cpu, text, length, even_invalid)
					     : reply_with(KEEL_NO_POLICY);

	return selinux_leave(cpu, reply, text);
}

static struct reply read_context(phys_t buffer, uint64_t size, uint64_t which)
{
	const struct sid *entry = entry_of((uint16_t)which);

	if (!entry)
		return reply_with(KEEL_BAD_ARGUMENT);
	if (which & KEEL_CONTEXT_ONLY_INVALID && (entry->valid || !entry->length))
		return reply_ok(0);

	bool as_given = entry->length && (entry->valid || which & KEEL_CONTEXT_EVEN_INVALID);
	size_t length = as_given ? entry->length : format(sid_context((uint16_t)which));
	const char *text = as_given ? entry->text : selinux.store->sids.canonical;

	if (length <= size && !copy_to_kernel(buffer, text, length))
		return reply_with(KEEL_BAD_ARGUMENT);
	return reply_ok(length);
}

NOINLINE struct reply selinux_read_context(struct cpu *cpu, phys_t buffer, uint64_t size,
					   uint64_t which)
{
	struct reply reply =
		selinux_enter() ? read_context(buffer, size, which) : reply_with(KEEL_NO_POLICY);

	return selinux_leave(cpu, reply, which);
}

bool selinux_domain_is(const struct space *space, const char *text, size_t size)
{
	const struct sid *entry = selinux_enter() ? entry_of(selinux_domain(space)) : NULL;
	bool same = entry && entry->valid && entry->length && entry->length <= size &&
		    (entry->length == size || !text[entry->length]) &&
		    __builtin_memcmp(entry->text, text, entry->length) == 0;

	spin_unlock(&selinux.lock);
	return same;
}
