// SPDX-License-Identifier: BSD-3-Clause
#include "tlb.h"

#include <pthread.h>
#include <string.h>

#include "host.h"

#define BUCKET_BITS 16
#define ENTRIES_MAX (1U << (BUCKET_BITS - 1))

static struct tlb_entry entries[ENTRIES_MAX];
static size_t entry_count;

/* A hash set over the entries: each bucket is an index plus one. Rebuilt after a flush. */
static uint16_t buckets[1U << BUCKET_BITS];
static bool flushed;

static pthread_mutex_t flush_lock = PTHREAD_MUTEX_INITIALIZER;

static uint16_t *bucket_for(const struct tlb_entry *entry)
{
	uint64_t key = entry->address ^ (entry->descriptor * 31) ^ entry->root ^ entry->asid;
	size_t at = (key * UINT64_C(0x9e3779b97f4a7c15)) >> (64 - BUCKET_BITS);

	for (; buckets[at]; at = (at + 1) % COUNT_OF(buckets)) {
		const struct tlb_entry *held = &entries[buckets[at] - 1];

		if (held->address == entry->address && held->descriptor == entry->descriptor &&
		    held->root == entry->root && held->asid == entry->asid &&
		    held->level == entry->level)
			break;
	}
	return &buckets[at];
}

/* `first` gives the address, level, root and ASID of the table's first slot. */
static void cache_table(phys_t table, struct tlb_entry first)
{
	const uint64_t *slots = host_memory(table);

	for (size_t i = 0; slots && i < MMU_SLOTS; i++) {
		if (!(slots[i] & MMU_VALID))
			continue;

		struct tlb_entry entry = first;

		entry.address += i * mmu_span(first.level);
		entry.descriptor = slots[i];
		/* ARMv7 reads only some of a root's slots. */
		if (entry.address > MMU_LAST_ADDRESS ||
		    (entry.address >= MMU_UPPER_HALF) != (entry.root == host.kernel_root))
			continue;

		uint16_t *bucket = bucket_for(&entry);

		if (*bucket)
			continue;
		if (entry_count == ENTRIES_MAX)
			arch_stop("the model TLB is full", entry.address);
		entries[entry_count++] = entry;
		*bucket = (uint16_t)entry_count;
	}
}

struct tlb tlb_fill(void)
{
	if (flushed) {
		memset(buckets, 0, sizeof(buckets));
		for (size_t i = 0; i < entry_count; i++)
			*bucket_for(&entries[i]) = (uint16_t)(i + 1);
		flushed = false;
	}
	cache_table(
		host.kernel_root,
		(struct tlb_entry){
			.address = align_down(MMU_UPPER_HALF, MMU_SLOTS * mmu_span(MMU_ROOT_LEVEL)),
			.level = MMU_ROOT_LEVEL,
			.root = host.kernel_root,
		});
	for (size_t i = 0; i < HOST_CPUS; i++) {
		const struct host_cpu *cpu = &host.cpus[i];

		cache_table(cpu->root, (struct tlb_entry){.level = MMU_ROOT_LEVEL,
							  .root = cpu->root,
							  .asid = cpu->asid});
	}
	/* The array is its own work list, so this follows old links and new alike. */
	for (size_t i = 0; i < entry_count; i++) {
		struct tlb_entry link = entries[i];

		if (mmu_is_table(link.descriptor, link.level++))
			cache_table(link.descriptor & MMU_OUTPUT, link);
	}
	return (struct tlb){entries, entry_count};
}

void tlb_drop_all(void)
{
	pthread_mutex_lock(&flush_lock);
	entry_count = 0;
	flushed = true;
	pthread_mutex_unlock(&flush_lock);
}

static bool is_tagged(const struct tlb_entry *entry, uint32_t asid)
{
	return entry->address < MMU_UPPER_HALF && entry->asid == asid &&
	       (mmu_is_table(entry->descriptor, entry->level) || (entry->descriptor & MMU_NG));
}

void tlb_drop_asid(uint32_t asid)
{
	size_t kept = 0;

	pthread_mutex_lock(&flush_lock);
	for (size_t i = 0; i < entry_count; i++) {
		if (!is_tagged(&entries[i], asid))
			entries[kept++] = entries[i];
	}
	entry_count = kept;
	flushed = true;
	pthread_mutex_unlock(&flush_lock);
}
