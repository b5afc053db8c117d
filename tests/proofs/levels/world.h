/* SPDX-License-Identifier: BSD-3-Clause */
/* The shipped levels on a machine whose tables have two entries, and whose RAM starts at 0. */
#ifndef LEVELS_WORLD_H
#define LEVELS_WORLD_H

#include "bytes.h"
#include "crypto.h"
#include "realm.h"

/* The runner scatters these arrays: a pointer into a realm costs CBMC dearly. */
static struct original original_0, original_1, original_2, original_3;
#define place_realm_originals_at realm_originals_at

static struct original *realm_originals_at(const struct original *unused, uint32_t index)
{
	PROVE(index < ORIGINALS_MAX, "an index names an original");
	return index == 1   ? &original_1
	       : index == 2 ? &original_2
	       : index == 3 ? &original_3
			    : &original_0;
}

/* Zones are only read this way, so a copy serves. */
static const struct keel_zone *realm_layout_zones_at(const struct keel_zone *zones, uint32_t index)
{
	static struct keel_zone first, second;

	PROVE(index < KEEL_ZONES_MAX, "an index names a zone");
	first = zones[0];
	second = zones[1];
	return index ? &second : &first;
}

#define ORIGINAL(index) (*realm_originals_at(NULL, index))

#include "leases.c"
#include "realm.c"
#include "switch.c"
#include "views.c"
#include "zones.c"

/* Tables down to BLOCK_LEVEL are nodes: the root is 1, and the children of n are 2n and 2n+1. */
#define SLOTS (2U << (BLOCK_LEVEL - ROOT_LEVEL))
#define EACH_NODE(node) for (uint32_t node = 1; (node) < SLOTS; (node)++)

/* No frame's number matters but 0, so before the call these are fixed. A node's is its own. */
#define COPY_FRAME(level, original) (SLOTS + (level)*ORIGINALS_MAX + (original))
#define REALM_FRAME COPY_FRAME(KEEL_LEVELS, 0)
#define ZONE_FRAMES (1U << COPY_FRAME(0, 0) | 1U << (REALM_FRAME + 1))
#define SEALED_FRAMES (1U << 0 | 1U << (REALM_FRAME + 2))
#ifndef FRAMES
#define FRAMES (REALM_FRAME + 3)
#endif

static uint32_t frames[FRAMES];
static uint64_t *tables[FRAMES];
static uint32_t zeroed; /* a bit for each frame */
static struct space spaces[3];
static struct space *const subject = &spaces[1];
static struct realm realm, parents_realm;
static struct keel_levels published;
static struct cpu caller;
static uint32_t other_cpus_level; /* in the subject's space */
static phys_t loaded_root;
static bool has_stale_tlb, flushed_everywhere, flushed_all;
static bool caller_is_authority;

/* What the kernel's buffer holds. */
static struct keel_layout sent_layout;
static struct keel_ticket sent_ticket;

unsigned int small_level_shift(unsigned int level)
{
	return PAGE_SHIFT + PAGE_LEVEL - level;
}

struct realm *typed_realm_of(const struct space *space)
{
	if (!space->realm)
		return NULL;
	if (space != subject)
		return &parents_realm;
	PROVE(space->realm < FRAMES && frames[space->realm] == FRAME_REALM,
	      "a realm has its frame");
	return &realm;
}

void *arch_memory(phys_t address)
{
	uint64_t frame = address >> PAGE_SHIFT;

	PROVE(address == frame << PAGE_SHIFT && frame < FRAMES &&
		      !(frame && frame == subject->realm) &&
		      (frames[frame] == FRAME_REALM || frame_is_table(frames[frame])),
	      "only tables are used as tables");
	return tables[frame < FRAMES ? frame : 0];
}

void arch_zero_frame(phys_t address)
{
	PROVE(address < FRAMES * PAGE_SIZE && !(address & (PAGE_SIZE - 1)), "a frame is zeroed");
	for (uint32_t frame = 0; frame < FRAMES; frame++) {
		if (address == frame_address(frame)) {
			tables[frame][0] = 0;
			tables[frame][1] = 0;
			zeroed |= 1U << frame;
		}
	}
}

bool pool_table_is_empty(phys_t table)
{
	const uint64_t *entries = arch_memory(table);

	return !desc_is_valid(entries[0] | entries[1]);
}

void arch_load_root(struct cpu *cpu, phys_t root, uint32_t asid)
{
	PROVE(asid == subject->asid, "a view has its space's ASID");
	loaded_root = root;
	has_stale_tlb = true;
}

void arch_flush_asid_here(uint32_t asid)
{
	has_stale_tlb &= asid != subject->asid;
}

void arch_flush_asid(uint32_t asid)
{
	flushed_everywhere |= asid == subject->asid && !zeroed;
}

void arch_flush_tlb(void)
{
	flushed_all |= !zeroed;
}

struct space *space_hold(uint64_t id)
{
	if (id != space_id(subject))
		return NULL;
	subject->state++;
	return subject;
}

void space_release(struct space *space)
{
	space->state--;
}

bool selinux_domain_is(const struct space *space, const char *text, size_t size)
{
	return space == caller.space && text == published.authority.domain && caller_is_authority;
}

bool copy_from_kernel(void *to, phys_t from, uint64_t size)
{
	if (size == sizeof(sent_layout))
		*(struct keel_layout *)to = sent_layout;
	else if (size == sizeof(sent_ticket))
		*(struct keel_ticket *)to = sent_ticket;
	else if (size == sizeof(sent_ticket.body))
		*(struct keel_ticket_body *)to = sent_ticket.body;
	else
		copy_bytes(to, sent_ticket.signature, (size_t)size);
	return ANY_BOOL();
}

bool copy_to_kernel(phys_t to, const void *from, uint64_t size)
{
	PROVE(__CPROVER_r_ok(from, (size_t)size), "what is copied out can be read");
	return ANY_BOOL();
}

#define STEP(name) KEEL_LEVEL_STEP(KEEL_LEVELS_##name, space_id(subject))
#define CALL(name) levels_call(&caller, STEP(name), ANY(uint64_t), ANY(uint64_t))

#endif
