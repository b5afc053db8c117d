// SPDX-License-Identifier: BSD-3-Clause
#include "state.h"

#include "log.h"

_Static_assert(sizeof(struct keel_policy) <= KEEL_POLICY_SIZE, "the published pages must fit");

struct selinux selinux;

static size_t image_room(const struct policy_authority *authority)
{
	return (size_t)align_up(authority->capacity, PAGE_SIZE) + PAGE_SIZE; /* for a signature */
}

size_t selinux_memory_size(const struct policy_authority *authority)
{
	if (!authority->capacity)
		return 0;
	return (size_t)align_up(sizeof(struct store), PAGE_SIZE) + 2 * image_room(authority);
}

void selinux_init(const struct policy_authority *authority, phys_t memory)
{
	struct range pages = monitor.kernel.service_pages;

	for (phys_t frame = pages.start; frame < pages.end; frame += PAGE_SIZE)
		arch_zero_frame(frame);
	selinux = (struct selinux){.published = arch_memory(pages.start), .authority = *authority};
	if (!authority->capacity)
		return;
	selinux.store = arch_memory(memory);
	selinux.published->sids = KEEL_INITIAL_SIDS;
	selinux.published->capacity = authority->capacity;
	selinux.published->flags = KEEL_POLICY_EXPECTED;
	if (authority->key_is_for_development)
		selinux.published->flags |= KEEL_POLICY_DEVELOPMENT_KEY;
}

void store_init(void)
{
	uint8_t *images = (uint8_t *)selinux.store + align_up(sizeof(struct store), PAGE_SIZE);

	sids_init();
	classes_init();
	staging_init(images, images + image_room(&selinux.authority));
	/* Enough to make a slot free. Clearing megabytes more would slow the boot. */
	for (size_t i = 0; i < COUNT_OF(selinux.store->modules); i++)
		__builtin_memset(&selinux.store->modules[i], 0, offsetof(struct module, block));
	selinux.store_is_ready = true;
}

void selinux_use_counter(const struct public_key *key, const uint8_t *boot_nonce)
{
	selinux.counter_key = key;
	selinux.boot_nonce = boot_nonce;
}

bool selinux_is_ready(void)
{
	return !selinux.store || LOAD(&selinux.published->enforcing);
}

enum keel_status selinux_protection(uint64_t offset)
{
	offset -= offsetof(struct keel_policy, domains);
	return offset < sizeof(selinux.published->domains) ? KEEL_DOMAIN_ACCESS
							   : KEEL_POLICY_ACCESS;
}

struct reply selinux_leave(struct cpu *cpu, struct reply reply, uint64_t detail)
{
	spin_unlock(&selinux.lock);
	/* That a context is invalid is an ordinary answer, which any program may ask for. */
	if (LIKELY(reply.status == KEEL_OK) || reply.status == KEEL_INVALID_CONTEXT)
		return reply;
	return refuse(cpu, (enum keel_status)reply.status, 0, 0, detail);
}
