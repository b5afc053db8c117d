// SPDX-License-Identifier: BSD-3-Clause
/* MANAGE_POLICY, and who may change the base policy (R9). */
#include "crypto.h"
#include "world.h"

#include "cache.c"
#include "load.c"

#define CAPACITY 4
#define ROOM (CAPACITY + sizeof(struct trailer))

static uint8_t spare[ROOM], live[ROOM];
static struct image_header staged_header;
static struct public_key counter_key;
static uint8_t boot_nonce[KEEL_NONCE_SIZE];
static struct module modules[2];
static char package[4];
static uint64_t sent_serial;
static size_t opened_size;
static bool modules_changed, contexts_forgotten, classes_unbound;

bool copy_from_kernel(void *to, phys_t from, uint64_t size)
{
	if (ANY_BOOL())
		return false;
	if (to == store.text) {
		PROVE(size <= sizeof(store.text), "a package's name fits its buffer");
	} else if (__CPROVER_same_object(to, spare)) {
		PROVE(size <= ROOM && __CPROVER_POINTER_OFFSET(to) + size <= ROOM,
		      "an image fits its buffer");
		if (hashed.position - __CPROVER_POINTER_OFFSET(to) < size)
			spare[hashed.position] =
				ANY(uint8_t); /* the others are arbitrary already */
	} else {
		PROVE(size == sizeof(struct keel_receipt) && !__CPROVER_same_object(to, live) &&
			      __CPROVER_w_ok(to, (size_t)size),
		      "R9: nothing else is copied in but a receipt");
		if (size == sizeof(struct keel_receipt))
			((struct keel_receipt *)to)->count.serial = sent_serial;
	}
	return true;
}

enum policy_fault policy_open(struct policy *policy, const void *image, size_t size,
			      struct module *slots, uint32_t count)
{
	PROVE(image == spare && size <= staging.filled, "only what was sent is opened");
	if (ANY_BOOL())
		return (enum policy_fault)any_in(POLICY_OK + 1, POLICY_NO_SUCH_MODULE + 1);
	opened_size = size;
	ASSUME(size); /* it has a header */
	policy->header = &staged_header;
	policy->modules = modules;
	policy->module_slots = COUNT_OF(modules);
	return POLICY_OK;
}

static enum policy_fault change_modules(void)
{
	enum policy_fault fault = (enum policy_fault)any_in(POLICY_OK, POLICY_NO_SUCH_MODULE + 1);

	prove_locked();
	modules_changed = fault == POLICY_OK;
	return fault;
}

enum policy_fault module_add(struct policy *policy, const void *image, size_t size)
{
	PROVE(image == spare && size <= ROOM, "a module lies in its buffer");
	return change_modules();
}

enum policy_fault module_remove(struct policy *policy, const char *name, size_t length)
{
	PROVE(name == store.text && length <= sizeof(store.text),
	      "a package's name lies in its buffer");
	return change_modules();
}

enum policy_fault module_relink(struct policy *policy, uint32_t slot)
{
	return POLICY_OK;
}

const char *module_package(const struct policy *policy, uint32_t slot)
{
	return ANY_BOOL() ? package : NULL;
}

void sids_forget_contexts(void)
{
	contexts_forgotten = true;
}

void classes_unbind(void)
{
	classes_unbound = true;
}

enum keel_status classes_describe(phys_t names, uint64_t length)
{
	PROVE(selinux.lock && monitor.phase != PHASE_LOCKED, "R9: the lock fixes the classes");
	return KEEL_OK;
}

static bool staging_is_sound(void)
{
	size_t trailer = selinux.generation ? sizeof(struct trailer) : 0;
	size_t signed_size = staging.stage >= STAGE_POLICY && staging.size > trailer
				     ? staging.size - trailer
				     : 0;
	size_t so_far = staging.filled < signed_size ? staging.filled : signed_size;

	return !staging.lock && !selinux.lock && (uint32_t)staging.stage <= STAGE_VERIFIED &&
	       staging.filled <= staging.size && staging.size <= CAPACITY + trailer &&
	       staging.hashed_size == signed_size &&
	       IMPLIES(staging.stage == STAGE_MODULE, selinux.generation) &&
	       IMPLIES(staging.stage == STAGE_POLICY,
		       hashed.length == so_far && IMPLIES(hashed.position < so_far,
							  hashed.byte == spare[hashed.position])) &&
	       IMPLIES(staging.stage == STAGE_UNCOUNTED,
		       selinux.generation && selinux.counter_key) &&
	       IMPLIES(staging.stage >= STAGE_UNCOUNTED,
		       signed_size && staging.filled == staging.size &&
			       staging.verified.header == &staged_header &&
			       IMPLIES(selinux.generation,
				       staged_header.serial > live_header.serial));
}

static void start_loading(void)
{
	start_selinux();
	ASSUME(selinux.generation < UINT64_MAX);
	monitor.phase = ANY(enum phase);
	selinux.authority = ANY(struct policy_authority);
	selinux.authority.capacity = CAPACITY;
	selinux.counter_key = ANY_BOOL() ? &counter_key : NULL;
	selinux.boot_nonce = boot_nonce;
	selinux.policy.modules = staging.verified.modules = modules;
	selinux.policy.module_slots = staging.verified.module_slots = COUNT_OF(modules);
	published.enforcing = ANY(uint32_t);
	staged_header.serial = ANY(uint64_t);
	staged_header.flags = ANY(uint32_t);
	sent_serial = ANY(uint64_t);
	HAVOC(spare);
	HAVOC(package);
	package[sizeof(package) - 1] = 0;
	HAVOC(&hashed);
	staging_init(spare, live);
	staging.stage = ANY(enum stage);
	staging.size = ANY(size_t);
	staging.filled = ANY(size_t);
	staging.hashed_size = ANY(size_t);
	staging.verified.header = ANY_BOOL() ? &staged_header : NULL;
	ASSUME(hashed.position < ROOM && staging_is_sound());
}

static void prove_verified(uint64_t generation)
{
	uint32_t at = any_in(0, sizeof(struct digest));

	PROVE(hashed.length == opened_size &&
		      IMPLIES(hashed.position < opened_size, hashed.byte == spare[hashed.position]),
	      "R9: what is hashed is the whole policy");
	PROVE(generation ? signer == &selinux.authority.key
			 : hashed.digest.bytes[at] == selinux.authority.first.bytes[at],
	      "R9: the first policy is the manifest's, and an update is signed");
	PROVE(IMPLIES(generation && selinux.counter_key, staging.stage == STAGE_UNCOUNTED),
	      "R9: an update waits for its receipt");
	REACHABLE(generation, "an update is verified");
}

void prove_manage(void)
{
	start_loading();

	enum stage was = staging.stage;
	uint64_t generation = selinux.generation;
	uint32_t enforcing = published.enforcing;
	uint8_t byte = spare[hashed.position];

	selinux_manage(&caller, ANY(uint64_t), ANY(uint64_t), ANY(uint64_t));

	bool adopted = selinux.policy.header != &live_header;

	PROVE(staging_is_sound(),
	      "the staged image lies in its buffer, and a verified update is newer");
	PROVE(staging.spare == (adopted ? live : spare) && staging.live == (adopted ? spare : live),
	      "the running policy is not the spare");
	PROVE(IMPLIES(enforcing, published.enforcing), "R9: enforcing is one-way");
	PROVE(IMPLIES(adopted, was == STAGE_VERIFIED && selinux.policy.header == &staged_header &&
				       classes_unbound),
	      "R9: only a verified policy is adopted");
	PROVE(IMPLIES(was >= STAGE_UNCOUNTED, spare[hashed.position] == byte),
	      "R9: a verified image does not change");
	PROVE(adopted || modules_changed
		      ? selinux.generation == generation + 1 && contexts_forgotten &&
				!cache_set[ANY_BOOL()].question
		      : selinux.generation == generation,
	      "R9: no answer outlives a change");
	if (was < STAGE_UNCOUNTED && staging.stage >= STAGE_UNCOUNTED)
		prove_verified(generation);
	if (was == STAGE_UNCOUNTED && staging.stage == STAGE_VERIFIED)
		PROVE(signer == &counter_key && sent_serial == staged_header.serial,
		      "R9: the counter stands at the update's serial");
	REACHABLE(adopted, "a policy is adopted");
}
