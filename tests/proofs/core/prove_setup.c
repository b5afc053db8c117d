// SPDX-License-Identifier: BSD-3-Clause
/* Memory safety of the calls before the lock, whatever the tables and the frame table hold. */
#include "hooks.h"

#include "calling.h"
#include "cut.h"
#include "walk.h"

enum part {
	MEMORY = 1,
	WALK = 2,
};

struct state {
	struct walk walk;
};

struct state now;
bool assuming;
static struct monitor fixed;
static uint64_t *table;
static size_t table_start;

void forget(unsigned int parts)
{
	if (parts & MEMORY) {
		HAVOC(monitor.frames);
		HAVOC(table);
	}
	if (parts & WALK) {
		uint64_t *slot = now.walk.slot;

		now.walk = ANY(struct walk);
		now.walk.slot = slot;
	}
}

void keeps(const struct state *before, unsigned int parts)
{
	const struct walk *was = &before->walk;

	PROVE(now.walk.slot == was->slot && now.walk.last_level == was->last_level &&
		      ((parts & WALK) ||
		       (now.walk.level == was->level && now.walk.address == was->address)),
	      "the walk stays where it is");
	PROVE(monitor.frames == fixed.frames && monitor.first_frame == fixed.first_frame &&
		      monitor.frame_count == fixed.frame_count,
	      "the frame table stays where it is");
}

static bool is_in_ram(phys_t address)
{
	return (address >> PAGE_SHIFT) - monitor.first_frame < monitor.frame_count;
}

static void up_to(uint64_t done, uint64_t count)
{
	HOLDS(done <= count, "the loop is within its range");
}

static void in_run(size_t length, size_t room, unsigned int level)
{
	HOLDS(length >= 1 && length <= (level == PAGE_LEVEL ? room : 1),
	      "a run is within its table");
}

static void in_pairs(const void *next, const void *end)
{
	size_t left = __CPROVER_POINTER_OFFSET(end) - __CPROVER_POINTER_OFFSET(next);

	HOLDS(left <= TABLE_SLOTS * sizeof(uint32_t) && !(left & 255),
	      "the loop is within a block");
}

/* Only proved, since the next step of the walk chooses its entry afresh. */
static void has_vetted(const struct walk *walk)
{
	if (!assuming && walk->slot && desc_is_link(*walk->slot, walk->level))
		PROVE(is_in_ram(desc_address(*walk->slot)), "the first walk enters only RAM");
}

static bool is_at_an_entry(const struct walk *walk)
{
	return walk->level + 1 > ROOT_LEVEL && walk->level <= walk->last_level &&
	       slot_index(walk->address, walk->level) >= table_start &&
	       walk->slot == &table[slot_index(walk->address, walk->level) - table_start];
}

static void has_skipped(const struct walk *walk)
{
	if (!assuming && walk->slot)
		PROVE(is_at_an_entry(walk), "the walk goes on from an entry of its table");
}

static void walking(const struct state *before)
{
	HOLDS(now.walk.last_level == before->walk.last_level && now.walk.last_level <= PAGE_LEVEL &&
		      now.walk.level + 1 > ROOT_LEVEL && now.walk.level <= now.walk.last_level,
	      "the walk is at one of its levels");
}

static void searching(size_t first, size_t index)
{
	HOLDS(first <= index && index <= TABLE_SLOTS, "the search is within its table");
}

#include "frame.c"
#include "lock.c"
#include "pool.c"
#include "walk.c"

uint32_t model_load_word(const void *word)
{
	PROVE(__CPROVER_same_object(word, monitor.frames) && __CPROVER_r_ok(word, sizeof(uint32_t)),
	      "a word lies within the frame table");
	return ANY(uint32_t);
}

void model_store_word(void *word, uint32_t value)
{
	(void)value;
	if (word != &monitor.log->locked)
		model_load_word(word);
}

bool model_swap_if(uint32_t *word, uint32_t expected, uint32_t desired)
{
	(void)desired;
	return model_load_word(word) == expected;
}

bool model_increment_below(uint32_t *word, uint32_t limit)
{
	return model_load_word(word) < limit;
}

void model_store_entry(void *slot, uint64_t value)
{
	(void)value;
	PROVE(__CPROVER_w_ok(slot, sizeof(uint64_t)), "a slot lies within its table");
}

const struct range *model_ranges_find(const struct ranges *ranges, struct range wanted)
{
	(void)wanted;
	return ANY_BOOL() ? ranges->at : NULL;
}

/* One table stands for all, since each loop forgets what it holds. */
void *arch_memory(phys_t address)
{
	(void)address;
	return table;
}

/* Before the lock, this is how the monitor refuses. */
void arch_stop(const char *why, uint64_t detail)
{
	(void)why, (void)detail;
	ASSUME(false);
	__builtin_unreachable();
}

void arch_flush_tlb(void)
{
}

void arch_admit_text(void)
{
}

void arch_seal_registers(struct cpu *cpu)
{
	PROVE(cpu == &caller && monitor.phase == PHASE_SEALED, "the seal is made once");
}

struct reply space_switch(struct cpu *cpu, uint64_t id)
{
	PROVE(cpu == &caller && id == KEEL_SPACE_EMPTY, "R3: the seal loads the empty root");
	return reply_ok(0);
}

/* What prove_walk() proves, and that the table lies in RAM. */
bool walk_next_as_proved(struct walk *walk)
{
	walk->level = ANY(unsigned int);
	walk->last_level = PAGE_LEVEL;
	walk->address = ANY(uint64_t);
	walk->table = ANY(phys_t);
	ASSUME(walk->level + 1 > ROOT_LEVEL && walk->level <= PAGE_LEVEL && is_in_ram(walk->table));
	/* The object starts at the slot, since CBMC is slow with an offset that it does not know.
	 */
	table_start = slot_index(walk->address, walk->level);
	table = any_words(TABLE_SLOTS - table_start);
	walk->slot = table;
	return ANY_BOOL();
}

static void start(enum phase phase)
{
	static struct keel_log log;

	monitor.phase = phase;
	monitor.log = &log;
	monitor.kernel = ANY(struct kernel);
	monitor.first_frame = ANY(uint64_t);
	monitor.frame_count = ANY(uint64_t);
	ASSUME(monitor.frame_count <= FRAMES_MAX);
	ASSUME(monitor.first_frame <= DESC_ADDRESS / PAGE_SIZE + 1 - monitor.frame_count);
	monitor.frames = __CPROVER_allocate((size_t)monitor.frame_count * sizeof(uint32_t), false);
	table = any_words(TABLE_SLOTS);
	fixed = monitor;
}

void prove_seal(void)
{
	start(PHASE_BOOT);
	make_call(KEEL_CALL_SEAL_REGISTERS, ANY(uint64_t), ANY(uint64_t), ANY(uint64_t));
	PROVE(!(monitor.kernel.linear_offset % BLOCK_SIZE), "the linear map is block aligned");
	REACHABLE(monitor.phase == PHASE_SEALED, "the registers are sealed");
}

void prove_declare_pool(void)
{
	start(PHASE_SEALED);

	struct reply reply = make_call(KEEL_CALL_GROW_POOL, ANY(phys_t), ANY(uint64_t), 0);

	REACHABLE(reply.status == KEEL_OK, "frames are declared");
	REACHABLE(reply.status == KEEL_FRAME_IN_USE, "a frame in use is refused");
}

void prove_lock(void)
{
	start(PHASE_SEALED);
	make_call(KEEL_CALL_LOCK, ANY(uint64_t), ANY(uint64_t), ANY(uint64_t));
	REACHABLE(monitor.phase == PHASE_LOCKED, "the kernel is locked");
}

void prove_walk(void)
{
	struct walk *walk = &now.walk;

	start(PHASE_SEALED);
	forget(WALK);
	ASSUMING(walking(&now));
	walk->slot = ANY_BOOL() ? &table[slot_index(walk->address, walk->level)] : NULL;

	bool found = walk_next(walk);

	PROVE(!found || (is_at_an_entry(walk) && (*walk->slot & DESC_VALID)),
	      "the walk comes to a valid entry, and knows its address");
	REACHABLE(found && walk->level == PAGE_LEVEL, "a page is found");
	REACHABLE(!found, "the walk ends");
}
