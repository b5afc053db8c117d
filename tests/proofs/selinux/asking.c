// SPDX-License-Identifier: BSD-3-Clause
/* DECIDE and ASK, the kernel's classes, and what the vault asks of the policy. */
#include "answers.h"
#include "cache.c"
#include "ceiling.c"
#include "classes.c"
#include "questions.c"

bool copy_from_kernel(void *to, phys_t from, uint64_t size)
{
	if (to == store.text) {
		PROVE(size <= sizeof(store.text), "a name fits its buffer");
		return ANY_BOOL();
	}
	PROVE(size <= CLASS_NAMES_SIZE && __CPROVER_w_ok(to, (size_t)size), "a class's names fit");
	for (size_t i = 0; i < size; i++)
		((char *)to)[i] = ANY(char);
	return ANY_BOOL();
}

static bool classes_are_sound(void)
{
	bool sound = store.classes.count >= 1 && store.classes.count <= CLASSES_MAX + 1;
	uint32_t end = 0;

	for (uint32_t i = 0; i <= CLASSES_MAX; i++) {
		struct kernel_class class = *table_classes_at(NULL, i);

		sound &= IMPLIES(
			i < store.classes.count,
			class.names_at == end && class.names_end >= end &&
				class.names_end <= CLASS_NAMES_SIZE &&
				IMPLIES(class.names_end, !class_names[class.names_end - 1]) &&
				class.count <= PERMISSIONS_MAX);
		end = class.names_end;
	}
	return sound;
}

static void start_classes(void)
{
	start_answers();
	HAVOC(class_names);
	store.classes.count = ANY(uint32_t);
	for (uint32_t i = 0; i <= CLASSES_MAX; i++) {
		*table_classes_at(NULL, i) = ANY(struct kernel_class);
		table_classes_at(NULL, i)->bound = ANY_BOOL();
	}
	ASSUME(classes_are_sound());
}

void prove_describe(void)
{
	start_classes();

	enum keel_status status = classes_describe(ANY(phys_t), ANY(uint64_t));

	classes_unbind();
	PROVE(classes_are_sound(), "each class's names end within the table");
	REACHABLE(status == KEEL_OK && class_2.names_end == CLASS_NAMES_SIZE, "the table fills");
}

void prove_decide(void)
{
	start_classes();

	uint32_t way = ANY_BOOL();
	struct keel_cached was = cache_set[way];
	uint64_t word = ANY(uint64_t);
	struct reply reply = selinux_decide(&caller, word);
	struct keel_cached is = cache_set[way];
	uint32_t class = word >> 32 & 0xfff;

	PROVE(!selinux.lock && classes_are_sound(),
	      "the lock is given back, and the classes are whole");
	ASSUME(is.question != was.question || is.answer.value != was.answer.value);
	PROVE(reply.status == KEEL_OK && is.question == word &&
		      is.answer.generation == (uint32_t)selinux.generation,
	      "R9: only this question is cached, for the present policy");
	if ((word >> 44 & 0xf) == KEEL_ACCESS && class & KEEL_POLICY_CLASS)
		PROVE(is.answer.value == __CPROVER_uninterpreted_allowed(
						 (uint16_t)word, (uint16_t)(word >> 16),
						 class & ~KEEL_POLICY_CLASS),
		      "R9: a cached decision is the engine's");
	REACHABLE(class == 1 && class_1.count == PERMISSIONS_MAX && is.answer.value,
		  "a kernel's class is decided");
}

void prove_ask(void)
{
	start_classes();

	uint64_t length = ANY(uint64_t);
	uint32_t way = ANY_BOOL();
	struct keel_cached was = cache_set[way];
	struct reply reply = selinux_ask(&caller, ANY(uint64_t), ANY(phys_t), length);

	PROVE(!selinux.lock && classes_are_sound(),
	      "the lock is given back, and the classes are whole");
	PROVE(cache_set[way].question == was.question &&
		      cache_set[way].answer.value == was.answer.value,
	      "R9: an answer that depends on a name is not cached");
	REACHABLE(reply.status == KEEL_OK && length == KEEL_TEXT_MAX,
		  "answered, with the longest name");
}

void prove_ceilings(void)
{
	start_answers();

	uint32_t domain = ANY(uint32_t), other = ANY(uint32_t);
	uint32_t ceiling = ceiling_of(domain, other);
	bool manages = domain_may_manage(domain);

	domain_app(domain);
	domains_share_app(domain, other);
	PROVE(!selinux.lock, "the lock is given back");
	PROVE(IMPLIES(ceiling, __CPROVER_uninterpreted_class('b') &&
				       ceiling == __CPROVER_uninterpreted_allowed(
							  domain, other,
							  __CPROVER_uninterpreted_class('b'))),
	      "R10: a ceiling is the policy's decision, even for a permissive domain");
	PROVE(IMPLIES(ceiling || manages,
		      selinux.generation && domain < SIDS && valid_sids >> domain & 1),
	      "R10: a domain that is not valid has no ceiling, and manages nothing");
	REACHABLE(ceiling && manages, "a manager has a ceiling");
}
