// SPDX-License-Identifier: BSD-3-Clause
#include "oracle.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "calls.h"
#include "frame.h"
#include "space.h"
#include "tlb.h"

static bool walkable[FRAME_COUNT];

static bool within(phys_t address, phys_t start, phys_t end)
{
	return address >= start && address < end;
}

static size_t number_of(phys_t frame)
{
	return (frame - RAM_START) / PAGES(1);
}

static uint32_t claim_for(phys_t frame)
{
	return LOAD(&monitor.frames[frame / PAGES(1) - monitor.first_frame]);
}

unsigned int claimed_kind(phys_t frame)
{
	if (!within(frame, RAM_START, RAM_END))
		return NOT_IN_POOL;

	uint32_t word = claim_for(frame);
	unsigned int kind = word & 0xff;

	if (!(word & FRAME_TYPED) || (kind != KEEL_TABLE_NONE && kind < KEEL_TABLE_USER(0)))
		return NOT_IN_POOL;
	return kind;
}

static bool has_valid_entry(phys_t table)
{
	for (size_t i = 0; i < MMU_SLOTS; i++) {
		if (peek(SLOT(table, i)) & MMU_VALID)
			return true;
	}
	return false;
}

static const char *judge_table(phys_t table, unsigned int wanted)
{
	unsigned int kind = claimed_kind(table);

	if (kind == NOT_IN_POOL)
		return "R2: a walker reaches a frame outside the pool";
	walkable[number_of(table)] = true;
	/* A stale link to a freed table does no harm while that stays empty. */
	if (kind == wanted || (kind == KEEL_TABLE_NONE && !has_valid_entry(table)))
		return NULL;
	return "R2: a walker takes a frame for a table of another level or half";
}

static const char *judge_cpu(const struct host_cpu *cpu)
{
	if (cpu->root == EMPTY_ROOT && cpu->asid == 0)
		return has_valid_entry(EMPTY_ROOT) ? "R3: the empty root has an entry" : NULL;
	if (cpu->asid == 0 || cpu->asid >= monitor.space_count ||
	    !(monitor.spaces[cpu->asid].state & SPACE_LIVE) ||
	    monitor.spaces[cpu->asid].root != cpu->root ||
	    claimed_kind(cpu->root) != KEEL_TABLE_USER(MMU_ROOT_LEVEL))
		return "R3: a CPU walks a root that is not registered under its ASID";
	return judge_table(cpu->root, KEEL_TABLE_USER(MMU_ROOT_LEVEL));
}

static const char *judge_path(const struct tlb_entry *entry)
{
	bool upper = entry->address >= MMU_UPPER_HALF;
	unsigned int next = entry->level + 1;

	for (size_t i = 0; !upper && i < HOST_CPUS; i++) {
		if (host.cpus[i].asid == entry->asid && host.cpus[i].root != entry->root)
			return "R3: a loaded ASID has entries from another root";
	}
	if (!mmu_is_table(entry->descriptor, entry->level))
		return NULL;
	return judge_table(entry->descriptor & MMU_OUTPUT,
			   upper ? KEEL_TABLE_KERNEL(next) : KEEL_TABLE_USER(next));
}

/* A frame that is locked on its way out of the pool may already be writable. */
static bool is_table_memory(phys_t frame)
{
	return within(frame, RAM_START, RAM_END) &&
	       (walkable[number_of(frame)] ||
		(claimed_kind(frame) != NOT_IN_POOL && !(claim_for(frame) & FRAME_BUSY)));
}

static const char *judge_page(uint64_t address, phys_t frame, uint64_t bits)
{
	bool user = address < MMU_UPPER_HALF || (bits & MMU_EL0);
	bool cached = NORMAL_INDICES >> (bits >> 2 & 7) & 1;
	bool image = within(frame, TEXT, RODATA_END);
	bool table = is_table_memory(frame);

	if (within(frame, OWN, POOL) || frame == DENIED_DEVICE || frame == DENIED_IN_HOLE)
		return "R1: hidden memory is mapped";
	if ((bits & MMU_SHARED) != MMU_SHARED)
		return "R2: a CPU can hold a frame's lines outside coherency";
	if (table && (!(bits & MMU_RO) || !cached))
		return "R2: a table is writable, or mapped with another memory type";
	if (image && (!(bits & MMU_RO) || !cached))
		return "R4: the image is writable, or mapped with another memory type";
	if (within(address, TEXT_ADDRESS, IN_IMAGE(RODATA_END)) && address != IN_IMAGE(frame))
		return "R4: an address in the image leads to another frame";
	if (user && !(bits & MMU_STOPS_KERNEL))
		return "R5: the kernel can execute user memory";
	if (!(bits & MMU_STOPS_KERNEL) &&
	    !(within(frame, TEXT, RODATA) && address == IN_IMAGE(frame)))
		return "R4: the kernel can execute more than its text";
	if (user && (table || image) && !within(frame, PUBLISHED, PUBLISHED_END))
		return "R5: user space maps a protected frame";
	return NULL;
}

static const char *judge_leaf(const struct tlb_entry *entry)
{
	uint64_t span = mmu_span(entry->level);
	phys_t first = entry->descriptor & MMU_OUTPUT & ~(span - 1);
	const char *verdict = NULL;

	if (mmu_is_table(entry->descriptor, entry->level))
		return NULL;
	if (entry->level < 2 || (entry->descriptor & MMU_CONTIGUOUS))
		return "R2: a leaf covers more than a block or a page";
	if (entry->address < MMU_UPPER_HALF && !(entry->descriptor & MMU_NG))
		return "R3: a user leaf outlives its ASID";
	for (uint64_t offset = 0; offset < span && !verdict; offset += PAGES(1))
		verdict = judge_page(entry->address + offset, first + offset, entry->descriptor);
	return verdict;
}

/* What the tables say now, whatever is cached. 0 if the address is not mapped by a page. */
static uint64_t kernel_page_at(uint64_t address)
{
	uint64_t descriptor = link_to(KERNEL_ROOT);

	for (unsigned int level = MMU_ROOT_LEVEL; level < 4; level++) {
		descriptor =
			peek(SLOT(descriptor & MMU_OUTPUT, address / mmu_span(level) % MMU_SLOTS));
		if ((descriptor & 3) != 3)
			return 0;
	}
	return descriptor;
}

static const char *judge_image(void)
{
	for (phys_t frame = TEXT; frame < RODATA_END; frame += PAGES(1)) {
		if (kernel_page_at(IN_IMAGE(frame)) !=
		    page(frame, frame < RODATA ? KERNEL_CODE : KERNEL_RW | MMU_RO))
			return "R4: a page of the image lost its frame or its attributes";
	}
	return NULL;
}

const char *oracle_verdict(void)
{
	static char text[200];
	struct tlb tlb = tlb_fill();

	memset(walkable, 0, sizeof(walkable));

	const char *verdict = judge_table(KERNEL_ROOT, KEEL_TABLE_KERNEL(MMU_ROOT_LEVEL));

	for (size_t i = 0; i < HOST_CPUS && !verdict; i++)
		verdict = judge_cpu(&host.cpus[i]);
	/* Leaves come second, once every frame that a walker can reach is known. */
	for (size_t i = 0; i < 2 * tlb.count && !verdict; i++) {
		bool leaves = i >= tlb.count;
		const struct tlb_entry *entry = &tlb.entries[leaves ? i - tlb.count : i];

		verdict = leaves ? judge_leaf(entry) : judge_path(entry);
		if (verdict) {
			(void)snprintf(text, sizeof(text), "%s: %#" PRIx64 " for %#" PRIx64,
				       verdict, entry->descriptor, entry->address);
			return text;
		}
	}
	return verdict ? verdict : judge_image();
}

void oracle_check(void)
{
	const char *verdict = oracle_verdict();

	if (verdict)
		test_fail("%s", verdict);
}

/* Each step can be undone, so a change to one word always changes the digest. */
static uint64_t mix(uint64_t digest, const uint64_t *words, size_t size)
{
	for (size_t i = 0; i < size / sizeof(*words); i++)
		digest = ((digest << 5 | digest >> 59) ^ words[i]) * UINT64_C(0x9e3779b97f4a7c15);
	return digest;
}

uint64_t state_digest(void)
{
	const uint64_t machine[] = {
		host.tlb_flushes,     host.asid_flushes,   host.frames_zeroed,
		host.register_writes, host.firmware_calls, monitor.phase,
	};
	uint64_t digest = mix(0, machine, sizeof(machine));
	const uint8_t *arena = host_memory(OWN);

	digest = mix(
		digest, (const uint64_t *)arena,
		align_up((size_t)((const uint8_t *)&monitor.frames[monitor.frame_count] - arena),
			 8));
	for (phys_t frame = RAM_START; frame < RAM_END; frame += PAGES(1)) {
		unsigned int kind = claimed_kind(frame);

		if (kind != NOT_IN_POOL && kind != KEEL_TABLE_NONE)
			digest = mix(digest, host_memory(frame), PAGES(1));
	}
	for (size_t i = 0; i < HOST_CPUS; i++) {
		const struct host_cpu *cpu = &host.cpus[i];
		const uint64_t state[] = {cpu->root, cpu->asid, (uintptr_t)cpu->core.space,
					  cpu->core.entry_point, cpu->core.entry_argument};

		digest = mix(digest, state, sizeof(state));
	}
	return digest;
}
