// SPDX-License-Identifier: BSD-3-Clause
/* Descriptors are read as docs/abi.md describes them, with none of the monitor's own helpers. */
#include "rules.h"

#define BITS(high, low) (BIT((high) + 1) - BIT(low))
#define VALID BIT(0)
#define EL0 BIT(6)
#define READ_ONLY BIT(7)
#define INNER_SHAREABLE BITS(9, 8)
#define NOT_GLOBAL BIT(11)
#define PXN BIT(53)
#define UXN BIT(54)

#ifdef HOST_ARMV7
#define OUTPUT BITS(39, 12)
#define LINK_BITS (BITS(1, 0) | OUTPUT | BIT(55) | BITS(60, 59))
#define PERMISSIONS (BITS(7, 6) | BIT(10) | BITS(58, 53))
#define STOPS_KERNEL UXN
#define STOPS_USER 0 /* it cannot execute what it cannot read */
#else
#define OUTPUT BITS(47, 12)
#define LINK_BITS (BITS(1, 0) | OUTPUT | BITS(60, 59))
#define PERMISSIONS (BITS(7, 6) | BIT(10) | BITS(51, 50) | BITS(58, 53))
#define STOPS_KERNEL PXN
#define STOPS_USER UXN
#endif

#define LEAF_BITS (BITS(4, 0) | INNER_SHAREABLE | NOT_GLOBAL | OUTPUT | PERMISSIONS)
#define TABLE_FLAGS (FRAME_LINKED | FRAME_FIXED | FRAME_WATCHED | 0xffffU << FRAME_WATCHER_SHIFT)

static bool has(uint64_t value, uint64_t bits)
{
	return (value & bits) == bits;
}

bool is_in_image(phys_t frame)
{
	return (frame >= monitor.kernel.text.start) & (frame < monitor.kernel.rodata.end);
}

static bool is_in_ram(phys_t frame)
{
	return frame >> PAGE_SHIFT < monitor.frame_count;
}

static bool is_table(uint32_t word)
{
	return has(word, FRAME_TABLE);
}

uint32_t kind_of(uint32_t word)
{
	return word & FRAME_TYPED ? word & (FRAME_TYPE | FRAME_FIXED) : 0;
}

bool is_unprotected(uint32_t word)
{
	return !(word & FRAME_TYPED) || word == FRAME_DEVICE;
}

bool is_well_formed(phys_t frame, uint32_t word)
{
	uint32_t state = word & ~FRAME_BUSY;
	bool for_good = has(state, FRAME_TABLE | FRAME_KERNEL_HALF | FRAME_LINKED);
	bool image = is_in_image(frame);
	bool table = (state & ~(TABLE_FLAGS | 7)) == FRAME_TABLE &&
		     (state & FRAME_LEVEL) + 1 > ROOT_LEVEL &&
		     (for_good || !(image || (state & FRAME_FIXED)));
	bool data = state < FRAME_TYPED && (word == state || state == 0);
	bool code = word >= FRAME_TEXT && word <= FRAME_PUBLISHED;
	bool other = (state & ~FRAME_STALE) == FRAME_FREE ||
		     (word >= FRAME_MONITOR && word <= FRAME_CODE);
	bool root = for_good && (state & FRAME_LEVEL) == ROOT_LEVEL;

	return (is_in_ram(frame) | (word == FRAME_DENIED) | (word == FRAME_DEVICE)) &
	       (frame != monitor.kernel.root || root) & (table || (image ? code : data || other));
}

/* The changes of type in frame.h, and a split's, less those that the services make. */
bool may_become(uint32_t old, uint32_t word)
{
	uint32_t kind = kind_of(word);
	bool unmapped = old == FRAME_BUSY;
	bool spare = (old & ~FRAME_STALE) == (FRAME_FREE | FRAME_BUSY);
	bool unlinked = has(old, FRAME_TABLE | FRAME_BUSY) && !(old & FRAME_LINKED);
	bool pooled = kind == FRAME_FREE || has(word, FRAME_TABLE);

	return kind == kind_of(old) || (unmapped && (pooled || kind == FRAME_VAULT)) ||
	       (spare && (pooled || word == 0)) || (unlinked && pooled);
}

static unsigned int level_of(struct mapping mapping)
{
	return mapping.table & FRAME_LEVEL;
}

bool is_link(struct mapping mapping)
{
	return is_table(mapping.table) & (level_of(mapping) < 3) & has(mapping.descriptor, 3);
}

bool is_leaf(struct mapping mapping)
{
	return is_table(mapping.table) & has(mapping.descriptor, VALID) & !is_link(mapping);
}

bool links_to(struct mapping mapping, phys_t frame)
{
	return is_link(mapping) & ((mapping.descriptor & OUTPUT) == frame);
}

/* The bits of an address that a well-formed leaf passes on. */
static uint64_t within(struct mapping mapping)
{
	return level_of(mapping) == 3 ? BITS(11, 0) : BITS(20, 0);
}

bool maps(struct mapping mapping, phys_t frame)
{
	return is_leaf(mapping) & !(((mapping.descriptor & OUTPUT) ^ frame) & ~within(mapping));
}

bool is_counted(struct mapping mapping)
{
	return maps(mapping, followed[WITNESS]) & !mapping.linear;
}

bool lets_write(struct mapping mapping, phys_t frame)
{
	return maps(mapping, frame) & !(mapping.descriptor & READ_ONLY);
}

bool may_flip(uint64_t bits)
{
	return !(bits & ~(PERMISSIONS & ~PXN));
}

bool needs_no_break(uint64_t old, uint64_t descriptor)
{
	return !(old & descriptor & VALID) || !((old ^ descriptor) & ~PERMISSIONS);
}

static void bits_hold(struct mapping mapping)
{
	uint64_t bits = mapping.descriptor;
	bool leaf = is_leaf(mapping);
	bool kernel = mapping.table & FRAME_KERNEL_HALF;
	bool shaped = level_of(mapping) == 3 ? has(bits, 3) : level_of(mapping) == 2;
	bool aligned = !(bits & OUTPUT & within(mapping));

	HOLDS(!is_link(mapping) || !(bits & ~LINK_BITS), "R2: a link has only known bits");
	HOLDS(!leaf || (shaped && aligned && !(bits & ~LEAF_BITS) &&
			(bits & INNER_SHAREABLE) == INNER_SHAREABLE),
	      "R2: a leaf is one coherent page or block, with only known bits");
	HOLDS(!leaf || kernel || (bits & NOT_GLOBAL), "R3: a user leaf is private to its ASID");
	HOLDS(!leaf || kernel || (bits & PXN), "R5: the kernel cannot execute user memory");
	HOLDS(!leaf || !kernel || (bits & (EL0 | STOPS_USER)) == STOPS_USER,
	      "R5: user space cannot use a kernel leaf");
}

static void leaf_holds(struct mapping mapping)
{
	uint32_t word = now.words[WITNESS] & ~FRAME_BUSY;
	uint64_t bits = mapping.descriptor;
	bool mapped = maps(mapping, followed[WITNESS]);
	bool kernel = mapping.table & FRAME_KERNEL_HALF;
	bool cached = monitor.kernel.normal_indices >> (bits >> 2 & 7) & 1;
	bool guarded = mapped & !is_unprotected(word);
	bool image = is_in_image(bits & OUTPUT) & is_in_image((bits & OUTPUT) | within(mapping));
	bool module = word == FRAME_CODE && level_of(mapping) == 3 && !mapping.linear;

	HOLDS(!mapped || (word != FRAME_MONITOR && word != FRAME_DENIED),
	      "R1: hidden memory is not mapped");
	HOLDS(!guarded || word == FRAME_SEALED || ((bits & READ_ONLY) && cached),
	      "R2 and R4: a protected frame is mapped only read-only and cached");
	HOLDS(!guarded || !kernel || mapping.linear || image || module,
	      "R2 and R4: a protected frame has no alias beside the linear map and its text");
	HOLDS(!mapped || !kernel || (bits & STOPS_KERNEL) || word == FRAME_TEXT || module,
	      "R4: the kernel executes only its text and its modules'");
	HOLDS(!guarded || kernel || word == FRAME_PUBLISHED || word == FRAME_VAULT,
	      "R5: user space maps no protected frame but those published to it");
	HOLDS(!mapping.linear || (mapped && cached && (mapping.table & FRAME_FIXED)),
	      "a leaf of the linear map is cached, and in a fixed table");
}

static uint32_t child_type(struct mapping mapping)
{
	return (mapping.table & FRAME_TYPE) + 1;
}

void link_holds(struct mapping mapping, phys_t frame)
{
	uint32_t child = word_in(&now, frame) & (FRAME_TYPE | FRAME_LINKED);

	HOLDS(!links_to(mapping, frame) | (child == (child_type(mapping) | FRAME_LINKED)),
	      "R2: a link leads to a linked table of the next level and the same half");
}

void slot_holds(phys_t slot)
{
	struct mapping mapping = mapping_in(&now, slot);
	struct mapping witness = mapping_in(&now, now.slots[WITNESS_SLOT]);
	bool two = slot != now.slots[WITNESS_SLOT];

	bits_hold(mapping);
	leaf_holds(mapping);
	link_holds(mapping, followed[WITNESS]);
	if (!assuming)
		return;
	/* What it means that these two are sums over all slots. */
	ASSUME(now.leaves >= (uint64_t)is_counted(mapping) + (two & is_counted(witness)));
	ASSUME(now.links >= (uint64_t)links_to(mapping, followed[WITNESS]) +
				    (two & links_to(witness, followed[WITNESS])));
	ASSUME(now.leaves < BIT(62));
}

static void stale_entry_holds(void)
{
	uint32_t word = now.words[WITNESS] & ~FRAME_BUSY;

	bits_hold(now.stale);
	leaf_holds(now.stale);
	HOLDS(!links_to(now.stale, followed[WITNESS]) |
		      ((word & FRAME_TYPE) == child_type(now.stale)) |
		      (word == (FRAME_FREE | FRAME_STALE)) | (word == FRAME_REALM),
	      "R2: a stale link leads to a table of its old kind, or to a frame marked stale");
	HOLDS(word_in(&now, followed[WITNESS_TABLE]) != (FRAME_FREE | FRAME_STALE) ||
		      !(now.entries[WITNESS_SLOT] & VALID),
	      "R2: a frame marked stale is empty");
}

static void counts_hold(void)
{
	uint32_t word = now.words[WITNESS] & ~FRAME_BUSY;
	bool table = is_table(word);
	bool pooled = (table | (kind_of(word) == FRAME_FREE)) & !is_in_image(followed[WITNESS]);

	HOLDS(word >= FRAME_TYPED || word == now.leaves, "a data frame counts its leaves exactly");
	HOLDS(!pooled || now.leaves == 0, "R2: only the linear map maps a pool frame");
	HOLDS(now.links == (table && (word & FRAME_LINKED)),
	      "R2: a table has one link if it is marked so, and any other frame has none");
}

static void kernel_link_stays(void)
{
	struct mapping was = mapping_in(&initial, now.slots[WITNESS_SLOT]);

	HOLDS(!is_link(was) | !(was.table & FRAME_KERNEL_HALF) |
		      (now.entries[WITNESS_SLOT] == was.descriptor),
	      "R4: the kernel's links never change");
}

void rules_hold(void)
{
	EACH_FOLLOWED(i)
	{
		uint32_t word = word_in(&now, followed[i]);

		HOLDS_OF(i, is_well_formed(followed[i], word), "a frame's word is well formed");
		HOLDS_OF(i, !(word & FRAME_BUSY), "no lock is left held");
	}
	slot_holds(now.slots[WITNESS_SLOT]);
	stale_entry_holds();
	counts_hold();
	kernel_link_stays();
}

void assume_rules(void)
{
	model_note_initial();
	ASSUMING(rules_hold());
}
