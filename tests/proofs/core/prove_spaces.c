// SPDX-License-Identifier: BSD-3-Clause
/* R3 for spaces, with every space and CPU spelled out. */
#include "calling.h"
#include "cut.h"
#include "frame.h"
#include "services.h"
#include "space.h"
#include "table.h"

#define SPACES 5U
#define CPUS 2U
#define HOLDS_MAX 200U
#define EACH_SPACE(i) for (uint32_t i = 0; (i) < SPACES; (i)++)

bool assuming;
static struct space spaces[SPACES];
static struct cpu other;
static struct cpu *const cpus[CPUS] = {&caller, &other};

/* Holds that are no CPU's: a realm's, a call's, and the one that keeps the empty space. */
static uint32_t other_holds[SPACES];

/* What each CPU has in TTBR0, and the spaces of which its TLB may hold entries. */
static struct mmu {
	phys_t root;
	uint32_t asid;
	bool cached[SPACES];
} mmus[CPUS];

/* Any one frame, as the frame table has it. */
static phys_t witness;
static bool witness_is_root, witness_is_linked;

static bool share_an_asid(uint32_t a, uint32_t b)
{
	return !((a ^ b) & ASID_MASK);
}

static bool is_alive(uint32_t i)
{
	return i < monitor.space_count && (spaces[i].state & SPACE_LIVE);
}

static void cpu_holds(const struct cpu *cpu, const struct mmu *mmu)
{
	HOLDS(cpu->asid_hint < monitor.space_count, "the hint names a space");
	HOLDS(mmu->asid < SPACES && cpu->space == &spaces[mmu->asid] && is_alive(mmu->asid) &&
		      mmu->root == spaces[mmu->asid].root && mmu->cached[mmu->asid],
	      "R3: a CPU runs a registered root under that space's ASID");
	EACH_SPACE(i)
	{
		HOLDS(!mmu->cached[i] || is_alive(i), "R3: no TLB holds anything of a dead space");
		HOLDS(!mmu->cached[i] || !ASIDS_ARE_SHARED ||
			      cpu->asid_users[i % COUNT_OF(cpu->asid_users)] == i,
		      "R3: a TLB holds one space under each ASID");
	}
}

static void space_holds(uint32_t i)
{
	uint32_t holds = other_holds[i] + (mmus[0].asid == i) + (mmus[1].asid == i);
	uint32_t unused = (i & ASID_MASK) == ASID_MASK ? SPACE_RESERVED : 0;
	uint32_t flags = spaces[i].state & SPACE_ASID;

	HOLDS(is_alive(i) ? flags == (SPACE_LIVE | holds) : flags == unused && !holds,
	      "a space counts its holds exactly");
	HOLDS(!is_alive(i) || (!unused && spaces[i].asid == i && !(spaces[i].root % PAGE_SIZE)),
	      "R3: a space's ASID is its own, and never the monitor's");
}

static void rules_hold(void)
{
	uint32_t links = 0;

	for (uint32_t i = 0; i < CPUS; i++)
		cpu_holds(cpus[i], &mmus[i]);
	EACH_SPACE(i)
	{
		space_holds(i);
		links += i != KEEL_SPACE_EMPTY && is_alive(i) && spaces[i].root == witness;
	}
	HOLDS(links == witness_is_linked && (witness_is_root || !links),
	      "R3: a space's root is a user root that no other space has");
	HOLDS(spaces[KEEL_SPACE_EMPTY].root == monitor.kernel.empty_root,
	      "R3: the empty space keeps its root");
}

enum keel_status table_link(phys_t table, uint32_t type)
{
	PROVE(type == FRAME_USER_TABLE(ROOT_LEVEL) && !(table % PAGE_SIZE), "a root is asked for");
	if (table == witness ? !witness_is_root || witness_is_linked : ANY_BOOL())
		return ANY_BOOL() ? KEEL_NOT_A_TABLE : KEEL_TABLE_IN_USE;
	witness_is_linked |= table == witness;
	return KEEL_OK;
}

void table_unlink(phys_t table)
{
	PROVE(table != witness || witness_is_linked, "only a linked root is unlinked");
	witness_is_linked &= table != witness;
	EACH_SPACE(i)
	{
		PROVE(table != witness || i == KEEL_SPACE_EMPTY || spaces[i].root != table ||
			      !(mmus[0].cached[i] || mmus[1].cached[i]),
		      "R3: no TLB holds anything of a root that is given up");
	}
}

/* A loaded root can fill the TLB again at once. */
static void flush(struct mmu *mmu, uint32_t asid)
{
	EACH_SPACE(i)
	mmu->cached[i] = i == mmu->asid || (mmu->cached[i] && !share_an_asid(i, asid));
}

void arch_flush_asid_here(uint32_t asid)
{
	flush(&mmus[0], asid);
}

void arch_flush_asid(uint32_t asid)
{
	for (uint32_t i = 0; i < CPUS; i++)
		flush(&mmus[i], asid);
}

void arch_load_root(struct cpu *cpu, phys_t root, uint32_t asid)
{
	PROVE(cpu == &caller && !cpu->level, "a CPU leaves its level before its space");
	mmus[0].root = root;
	mmus[0].asid = asid;
	mmus[0].cached[asid] = true;
}

enum keel_status services_admit_spaces(void)
{
	return ANY_BOOL() ? KEEL_OK : KEEL_NO_POLICY;
}

void services_space_destroyed(struct space *space)
{
	PROVE((space->state & SPACE_ASID) == SPACE_CHANGING, "no CPU can load or name the space");
}

void services_space_created(const struct space *space, const struct space *parent)
{
	PROVE((space->state & SPACE_ASID) == SPACE_CHANGING, "no CPU can load or name the space");
	PROVE(!parent || parent == caller.space, "a fork's parent is the running space");
}

void services_leave_level(struct cpu *cpu)
{
	cpu->level = 0;
}

static void start(void)
{
	HAVOC(spaces);
	HAVOC(other_holds);
	monitor.spaces = spaces;
	monitor.space_count = ANY(uint32_t);
	monitor.phase = PHASE_LOCKED;
	monitor.kernel.empty_root = ANY(phys_t);
	ASSUME(monitor.space_count <= SPACES && other_holds[KEEL_SPACE_EMPTY] > 0);
	EACH_SPACE(i)
	ASSUME(other_holds[i] <= HOLDS_MAX);
	for (uint32_t cpu = 0; cpu < CPUS; cpu++) {
		HAVOC(cpus[cpu]);
		mmus[cpu].root = ANY(phys_t);
		mmus[cpu].asid = ANY(uint32_t);
		ASSUME(mmus[cpu].asid < SPACES);
		cpus[cpu]->space = &spaces[mmus[cpu].asid];
		EACH_SPACE(i)
		mmus[cpu].cached[i] = ANY_BOOL();
	}
	witness = ANY(phys_t);
	witness_is_root = ANY_BOOL();
	witness_is_linked = ANY_BOOL();
	ASSUMING(rules_hold());
}

/* Whether this is the id of a live space. */
static bool is_current(uint64_t id)
{
	uint32_t i = id & SPACE_ASID;

	return is_alive(i) && id == ((spaces[i].state & ~SPACE_ASID) | i);
}

static void creating(void)
{
	phys_t root = ANY(phys_t);

	struct reply reply = make_call(KEEL_CALL_CREATE_SPACE, root, ANY(uint64_t), ANY(uint64_t));

	PROVE(reply.status != KEEL_OK ||
		      (is_current(reply.value) && spaces[reply.value & SPACE_ASID].root == root),
	      "the id names a space with that root");
	REACHABLE(reply.status == KEEL_OK && root == witness, "a space is made");
	REACHABLE(reply.status == KEEL_NO_SPACE_LEFT, "every space is taken");
}

static void destroying(void)
{
	uint64_t id = ANY(uint64_t);

	bool existed = is_current(id);
	struct reply reply = make_call(KEEL_CALL_DESTROY_SPACE, id, ANY(uint64_t), ANY(uint64_t));

	PROVE(reply.status != KEEL_OK ||
		      (existed && spaces[id & SPACE_ASID].state >> 16 != id >> 16),
	      "R3: the id was current, and does not name the ASID's next owner");
	REACHABLE(reply.status == KEEL_OK, "a space is destroyed");
	REACHABLE(reply.status == KEEL_SPACE_IN_USE, "a loaded space is kept");
}

static void switching(void)
{
	uint64_t id = ANY(uint64_t);

	monitor.phase = ANY(enum phase);

	uint32_t previous = mmus[0].asid;
	bool existed = is_current(id);
	struct reply reply = make_call(KEEL_CALL_SWITCH_SPACE, id, ANY(uint64_t), ANY(uint64_t));

	PROVE((reply.status == KEEL_OK) == existed &&
		      mmus[0].asid == (existed ? id & SPACE_ASID : previous),
	      "R3: just a current id is loaded");
	REACHABLE(mmus[0].asid != previous, "another space is loaded");
	REACHABLE(reply.status == KEEL_NO_SUCH_SPACE, "an old id is refused");
}

void prove_spaces(void)
{
	start();
	if (ANY_BOOL())
		creating();
	else if (ANY_BOOL())
		destroying();
	else
		switching();
	rules_hold();
}
