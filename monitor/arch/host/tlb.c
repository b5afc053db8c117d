// SPDX-License-Identifier: BSD-3-Clause
#include "tlb.h"

#include <pthread.h>
#include <string.h>

#include "host.h"

#define BUCKET_BITS 9
#define ENTRIES_MAX (1U << 15)
#define STRIDE 32U

static struct tlb_entry entries[ENTRIES_MAX];
static size_t entry_count;

/* A hash set over the entries, whose links are indexes plus one. Rebuilt after a flush. */
static uint16_t buckets[1U << BUCKET_BITS];
static uint16_t chains[ENTRIES_MAX];
static bool flushed;

static pthread_mutex_t flush_lock = PTHREAD_MUTEX_INITIALIZER;

static void remember(struct tlb_entry entry)
{
	uint64_t key = entry.address ^ (entry.descriptor * 31) ^ entry.root ^ entry.asid;
	uint16_t *bucket = &buckets[(key * UINT64_C(0x9e3779b97f4a7c15)) >> (64 - BUCKET_BITS)];

	for (size_t link = *bucket; link; link = chains[link - 1]) {
		const struct tlb_entry *held = &entries[link - 1];

		if (held->address == entry.address && held->descriptor == entry.descriptor &&
		    held->root == entry.root && held->asid == entry.asid &&
		    held->level == entry.level && held->count >= entry.count)
			return;
	}
	if (entry_count == ENTRIES_MAX)
		arch_stop("the model TLB is full", entry.address);
	chains[entry_count] = *bucket;
	entries[entry_count++] = entry;
	*bucket = (uint16_t)entry_count;
}

/*
 * The first slot from `at` on whose `bits` are not those of `base` plus `step` for each slot before
 * it. A fuzzer has every table read after every call, so this goes by strides, which vectorise.
 */
static ALWAYS_INLINE size_t end_of_run(const uint64_t *slots, size_t at, uint64_t base,
				       uint64_t step, uint64_t bits)
{
	while (at < MMU_SLOTS && !((slots[at] ^ (base + at * step)) & bits)) {
		for (at++; at % STRIDE == 0 && at < MMU_SLOTS; at += STRIDE) {
			uint64_t expected = base + at * step;
			uint64_t differences = 0;

			for (size_t i = 0; i < STRIDE; i++, expected += step)
				differences |= slots[at + i] ^ expected;
			if (differences & bits)
				break;
		}
	}
	return at;
}

/* `first` gives the address, level, root and ASID of the table's first slot. */
static void cache_table(phys_t table, struct tlb_entry first)
{
	const uint64_t *slots = host_memory(table);
	uint64_t span = mmu_span(first.level);

	for (size_t i = 0, end = 0;
	     slots && (i = end_of_run(slots, end, 0, 0, MMU_VALID)) < MMU_SLOTS;) {
		struct tlb_entry entry = first;
		bool may_run = first.level >= 2 && !mmu_is_table(slots[i], first.level);

		end = may_run ? end_of_run(slots, i, slots[i] - i * span, span, UINT64_MAX) : i + 1;
		entry.address += i * span;
		entry.descriptor = slots[i];
		entry.count = (uint16_t)(end - i);
		/* ARMv7 reads only some of a root's slots. */
		if (entry.address <= MMU_LAST_ADDRESS &&
		    (entry.address >= MMU_UPPER_HALF) == (entry.root == host.kernel_root))
			remember(entry);
	}
}

struct tlb tlb_fill(void)
{
	if (flushed) {
		size_t kept = entry_count;

		memset(buckets, 0, sizeof(buckets));
		entry_count = 0;
		for (size_t i = 0; i < kept; i++)
			remember(entries[i]);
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
