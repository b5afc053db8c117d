/* SPDX-License-Identifier: BSD-3-Clause */
/* SELinux's state, with each array that the runner scatters as objects of its own. */
#ifndef SELINUX_WORLD_H
#define SELINUX_WORLD_H

#include "bytes.h"
#include "service.h"
#include "state.c"

#define SPACES 3

static struct store store;
static struct keel_policy published;
static struct image_header live_header;
static struct space spaces[SPACES];
static struct cpu caller;

/* Where no call uses two elements of an array, one object stands for any of them. */
static struct keel_cached cache_set[KEEL_CACHE_WAYS];
static uint16_t domains[SPACES];
static struct keel_transition transition;
static struct kernel_class class_0, class_1, class_2;
static char class_names[CLASS_NAMES_SIZE];

#define ELEMENT(index, count, object) \
	(PROVE((index) < (count), "an index is within " #count), &(object))
#define selinux_published_cache_at(array, index) ELEMENT(index, KEEL_CACHE_SETS, cache_set)
#define published_transitions_at(array, index) ELEMENT(index, KEEL_TRANSITIONS_KEPT, transition)
#define selinux_published_domains_at(array, index) (&domains[index])
#define table_names_at(array, index) (class_names + (index))
#define selinux_store_classes_names_at table_names_at

static inline struct kernel_class *table_classes_at(const struct kernel_class *array,
						    uint32_t index)
{
	PROVE(index <= CLASSES_MAX, "an index names a class");
	return index == 2 ? &class_2 : index == 1 ? &class_1 : &class_0;
}

static inline void prove_locked(void)
{
	PROVE(selinux.lock && selinux.generation,
	      "the policy is used under its lock, once it exists");
}

static inline void prove_readable(const void *start, size_t size)
{
	PROVE(!size || __CPROVER_r_ok(start, size), "an argument can be read");
}

bool copy_to_kernel(phys_t to, const void *from, uint64_t size)
{
	prove_readable(from, (size_t)size);
	return ANY_BOOL();
}

static inline void start_selinux(void)
{
	selinux.generation = ANY(uint64_t);
	selinux.published = &published;
	selinux.store = &store;
	selinux.store_is_ready = true;
	selinux.policy.header = &live_header;
	live_header.flags = ANY(uint32_t);
	live_header.serial = ANY(uint64_t);
	published.transition_count = ANY(uint32_t);
	HAVOC(cache_set);
	HAVOC(domains);
	for (uint32_t i = 0; i < SPACES; i++)
		spaces[i] = (struct space){.asid = i, .party = ANY(uint64_t)};
	caller.space = &spaces[any_in(0, SPACES)];
	monitor.phase = PHASE_LOCKED;
}

#endif
