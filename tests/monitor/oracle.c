// SPDX-License-Identifier: BSD-3-Clause
#include "oracle.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "calls.h"
#include "frame.h"
#include "space.h"
#include "tlb.h"

#define STRIDE 32U
#define IMAGE_PAGES ((RODATA_END - TEXT) / PAGES(1))

static bool walkable[FRAME_COUNT];
static uint64_t image_quirks[IMAGE_PAGES]; /* how each leaf differs from the usual kernel's */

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

/* A realm has it from the pool, for its record or as a table of a view. */
static bool is_lent(phys_t frame)
{
	return within(frame, RAM_START, RAM_END) && claim_for(frame) == FRAME_REALM;
}

static bool has_valid_entry(phys_t table)
{
	const uint64_t *slots = host_memory(table);
	uint64_t bits = 0;

	for (size_t i = 0; i < MMU_SLOTS; i++)
		bits |= slots[i];
	return bits & MMU_VALID;
}

static const char *judge_table(phys_t table, unsigned int wanted)
{
	unsigned int kind = claimed_kind(table);

	if (kind == NOT_IN_POOL && !(is_lent(table) && wanted < KEEL_TABLE_KERNEL(0)))
		return "R2: a walker reaches a frame outside the pool";
	walkable[number_of(table)] = true;
	/* A stale link to a freed table does no harm while that stays empty. */
	if (kind == wanted || is_lent(table) ||
	    (kind == KEEL_TABLE_NONE && !has_valid_entry(table)))
		return NULL;
	return "R2: a walker takes a frame for a table of another level or half";
}

/* Which of its views a CPU may be in is for tests/levels to judge. */
static bool is_view(phys_t root, uint32_t asid)
{
	return monitor.spaces[asid].realm && is_lent(root);
}

static const char *judge_cpu(const struct host_cpu *cpu)
{
	if (cpu->root == EMPTY_ROOT && cpu->asid == 0)
		return has_valid_entry(EMPTY_ROOT) ? "R3: the empty root has an entry" : NULL;
	if (cpu->asid == 0 || cpu->asid >= monitor.space_count ||
	    !(monitor.spaces[cpu->asid].state & SPACE_LIVE) ||
	    (!is_view(cpu->root, cpu->asid) &&
	     (monitor.spaces[cpu->asid].root != cpu->root ||
	      claimed_kind(cpu->root) != KEEL_TABLE_USER(MMU_ROOT_LEVEL))))
		return "R3: a CPU walks a root that is not registered under its ASID";
	return judge_table(cpu->root, KEEL_TABLE_USER(MMU_ROOT_LEVEL));
}

static const char *judge_path(const struct tlb_entry *entry)
{
	bool upper = entry->address >= MMU_UPPER_HALF;
	unsigned int next = entry->level + 1U;

	for (size_t i = 0; !upper && i < HOST_CPUS; i++) {
		if (host.cpus[i].asid == entry->asid && host.cpus[i].root != entry->root &&
		    !is_view(host.cpus[i].root, entry->asid) && !is_view(entry->root, entry->asid))
			return "R3: a loaded ASID has entries from another root";
	}
	if (!mmu_is_table(entry->descriptor, entry->level))
		return NULL;
	return judge_table(entry->descriptor & MMU_OUTPUT,
			   upper ? KEEL_TABLE_KERNEL(next) : KEEL_TABLE_USER(next));
}

enum contents {
	TABLES = 1,
	VAULT = 2,
	CODE = 4,
};

static unsigned int contents_of_frame(phys_t frame)
{
	/* A frame that is locked on its way out of the pool may already be writable. */
	if (walkable[number_of(frame)] || is_lent(frame) ||
	    (claimed_kind(frame) != NOT_IN_POOL && !(claim_for(frame) & FRAME_BUSY)))
		return TABLES;
	if (claim_for(frame) == FRAME_CODE)
		return CODE;
	return claim_for(frame) == FRAME_VAULT ? VAULT : 0;
}

static bool stride_is_untyped(phys_t first)
{
	const uint32_t *words = &monitor.frames[first / PAGES(1) - monitor.first_frame];
	uint32_t bits = 0;

	for (size_t i = 0; i < STRIDE; i++)
		bits |= words[i];
	return !(bits & FRAME_TYPED);
}

/* A walkable frame is typed, or judge_table() has objected. */
static unsigned int contents_of(struct range frames)
{
	phys_t end = frames.end < RAM_END ? frames.end : RAM_END;
	unsigned int contents = 0;

	for (phys_t frame = frames.start > RAM_START ? frames.start : RAM_START; frame < end;) {
		phys_t next = end - frame < PAGES(STRIDE) ? end : frame + PAGES(STRIDE);

		if (next - frame == PAGES(STRIDE) && stride_is_untyped(frame))
			frame = next;
		for (; frame < next; frame += PAGES(1))
			contents |= claim_for(frame) & FRAME_TYPED ? contents_of_frame(frame) : 0;
	}
	return contents;
}

static bool touches(struct range frames, phys_t start, phys_t end)
{
	return frames.start < end && start < frames.end;
}

/* Whether a module's text was admitted is for tests/code to judge. */
static bool is_text(struct range frames, bool in_place)
{
	for (phys_t frame = frames.start; frame < frames.end; frame += PAGES(1)) {
		if (!(in_place && within(frame, TEXT, RODATA)) &&
		    !(within(frame, RAM_START, RAM_END) && claim_for(frame) == FRAME_CODE))
			return false;
	}
	return true;
}

static const char *judge_pages(uint64_t address, struct range frames, uint64_t bits)
{
	bool user = address < MMU_UPPER_HALF || (bits & MMU_EL0);
	bool harmless = (bits & MMU_RO) && (NORMAL_INDICES >> (bits >> 2 & 7) & 1);
	bool in_place = address == IN_IMAGE(frames.start);
	unsigned int contents = user || !harmless ? contents_of(frames) : 0;

	if (touches(frames, OWN, POOL) || within(DENIED_DEVICE, frames.start, frames.end) ||
	    within(DENIED_IN_HOLE, frames.start, frames.end))
		return "R1: hidden memory is mapped";
	if ((bits & MMU_SHARED) != MMU_SHARED)
		return "R2: a CPU can hold a frame's lines outside coherency";
	if ((contents & TABLES) && !harmless)
		return "R2: a table is writable, or mapped with another memory type";
	if ((touches(frames, TEXT, RODATA_END) || (contents & CODE)) && !harmless)
		return "R4: code or constant data is writable, or mapped with another memory type";
	if (address < IN_IMAGE(RODATA_END) && !in_place &&
	    address + (frames.end - frames.start) > TEXT_ADDRESS)
		return "R4: an address in the image leads to another frame";
	if (user && !(bits & MMU_STOPS_KERNEL))
		return "R5: the kernel can execute user memory";
	if (!(bits & MMU_STOPS_KERNEL) && !is_text(frames, in_place))
		return "R4: the kernel can execute more than its text";
	if (user && ((contents & (TABLES | CODE)) || touches(frames, TEXT, PUBLISHED) ||
		     touches(frames, PUBLISHED_END, RODATA_END)))
		return "R5: user space maps a protected frame";
	if ((contents & VAULT) && !harmless)
		return "R10: the vault is writable, or mapped with another memory type";
	return NULL;
}

static const char *judge_leaves(const struct tlb_entry *entry)
{
	uint64_t span = mmu_span(entry->level);
	phys_t first = entry->descriptor & MMU_OUTPUT & ~(span - 1);

	if (mmu_is_table(entry->descriptor, entry->level))
		return NULL;
	if (entry->level < 2 || (entry->descriptor & MMU_CONTIGUOUS))
		return "R2: a leaf covers more than a block or a page";
	if (entry->address < MMU_UPPER_HALF && !(entry->descriptor & MMU_NG))
		return "R3: a user leaf outlives its ASID";
	return judge_pages(entry->address, (struct range){first, first + entry->count * span},
			   entry->descriptor);
}

/* What the tables say now, whatever is cached. NULL if no table of pages covers the image. */
static const uint64_t *image_leaves(void)
{
	uint64_t descriptor = link_to(KERNEL_ROOT);

	for (unsigned int level = MMU_ROOT_LEVEL; level < 3; level++) {
		descriptor = peek(
			SLOT(descriptor & MMU_OUTPUT, TEXT_ADDRESS / mmu_span(level) % MMU_SLOTS));
		if (!mmu_is_table(descriptor, level) || !host_memory(descriptor & MMU_OUTPUT))
			return NULL;
	}
	return host_memory(descriptor & MMU_OUTPUT);
}

static uint64_t usual_leaf(size_t index)
{
	phys_t frame = TEXT + PAGES(index);

	return page(frame, frame < RODATA ? KERNEL_CODE : KERNEL_RW | MMU_RO);
}

void oracle_note_image(void)
{
	const uint64_t *leaves = image_leaves();

	for (size_t i = 0; leaves && i < IMAGE_PAGES; i++)
		image_quirks[i] = (leaves[i] ^ usual_leaf(i)) & ~(MMU_OUTPUT | MMU_PAGE | MMU_RO);
}

static const char *judge_image(void)
{
	const uint64_t *leaves = image_leaves();

	for (size_t i = 0; i < IMAGE_PAGES; i++) {
		if (!leaves || leaves[i] != (usual_leaf(i) ^ image_quirks[i]))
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

		verdict = leaves ? judge_leaves(entry) : judge_path(entry);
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
