// SPDX-License-Identifier: BSD-3-Clause
/*
 * The whole monitor. The models of the services call as a kernel should; this mixes their calls
 * with the core's, on the same few frames, and holds them to the core's rules and to R10's ceiling.
 */
#include <string.h>

#include "../../vault/store_audit.h"
#include "audit.h"
#include "code.h"
#include "fixture.h"
#include "frame.h"
#include "game.h"
#include "levels.h"
#include "selinux.h"
#include "space.h"
#include "tlb.h"

#define SERVICE_PAGES BIT(33) /* in a bank of their own, with the policy's store after them */
#define BUFFER (DATA + PAGES(64))
#define VAULT LOW_BLOCK
#define LENDABLE 48U /* tables at the start of POOL */
#define CHILD_CEILING 0x3U

/* The tables of open_game() lead to these slots, and the adversary aims at them. */
static const struct keel_layout usual_layout = {
	.realm = "store",
	.sees = {0x1, 0x3, 0x5, 0xf},
	.zone_count = 2,
	.zones = {{2, 3, 1}, {511, 512, 2}},
};

static const struct code_authority no_modules;
static uint64_t daemon_space, child_space;
static uint32_t daemon_sid, child_sid;

static phys_t put(const void *bytes, size_t size)
{
	memcpy(host_memory(BUFFER), bytes, size);
	return BUFFER;
}

static uint32_t sid_of(const char *context)
{
	return (uint32_t)OK(
		call(KEEL_CALL_FIND_SID, put(context, strlen(context)), strlen(context), 0));
}

#define manage(step, a, b) OK(call(KEEL_CALL_MANAGE_POLICY, KEEL_STEP_##step, a, b))
#define levels(step, space, a, b) \
	call(KEEL_CALL_LEVELS, KEEL_LEVEL_STEP(KEEL_LEVELS_##step, space), a, b)

static void boot_with_services(void)
{
	const struct policy_authority *authority = (void *)read_fixture("rights-authority").bytes;
	struct file policy = read_fixture("rights");
	struct memory_map map = describe_machine();
	phys_t store = SERVICE_PAGES + KEEL_POLICY_SIZE;

	host_add_bank((struct range){SERVICE_PAGES, store + selinux_memory_size(authority)});
	monitor.kernel.service_pages = (struct range){SERVICE_PAGES, store};
	start_monitor(&map);
	selinux_init(authority, store);
	levels_init(&(struct keel_authority){KEEL_AUTHORITY_DOMAIN, .domain = "u:r:daemon:s0"});
	code_init(&no_modules, no_modules.listed[0].bytes);
	kernel_build_tables();
	kernel_seal();
	OK(levels(START, 0, BUFFER, 1));
	kernel_lock();
	host.flush_here = tlb_drop_asid;
	manage(BEGIN_POLICY, policy.size, 0);
	for (size_t done = 0, piece = KEEL_APPEND_MAX; done < policy.size; done += piece) {
		piece = piece < policy.size - done ? piece : policy.size - done;
		manage(APPEND, put(policy.bytes + done, piece), piece);
	}
	manage(VERIFY, 0, 0);
	manage(COMMIT, 0, 0);
	manage(ENFORCE, 1, 0);
}

static uint64_t exec(phys_t root, uint32_t domain, uint32_t how)
{
	uint64_t space = OK(create_space(root));

	OK(call(KEEL_CALL_SET_DOMAIN, space, domain, KEEL_DOMAIN_EXEC | how));
	OK(switch_space(space));
	return space;
}

/* CPU 0 runs the daemon, and CPU 1 its child. */
static void start_processes(void)
{
	daemon_sid = sid_of("u:r:daemon:s0");
	child_sid = sid_of("u:r:child:s0");
	exec(new_table(KEEL_TABLE_USER(0)), sid_of("u:r:init:s0"),
	     KEEL_DOMAIN_BY_KERNEL | sid_of("u:object_r:init_exec:s0"));
	daemon_space = exec(DATA, daemon_sid, sid_of("u:object_r:daemon_exec:s0"));
	child_space = OK(call(KEEL_CALL_CREATE_SPACE, DATA + PAGES(4), true, 0));
	OK(call(KEEL_CALL_VAULT, KEEL_VAULT_JOIN, 0, 0));
	on_cpu(1);
	OK(switch_space(child_space));
	OK(call(KEEL_CALL_SET_DOMAIN, child_space, child_sid, 0));
	OK(call(KEEL_CALL_VAULT, KEEL_VAULT_JOIN, 0, 0));
	on_cpu(0);
}

static void raise_daemon(void)
{
	struct keel_ticket *ticket = host_memory(BUFFER);

	OK(levels(BEGIN, daemon_space, DATA + PAGES(8), put(&usual_layout, sizeof(usual_layout))));
	for (unsigned int level = 2; level < 4; level++)
		OK(levels(GROW_ZONE, daemon_space, new_table(KEEL_TABLE_USER(level)), 2 * BLOCK));
	OK(call(KEEL_CALL_SEAL_PAGE, daemon_space, 2 * BLOCK, page(DATA + PAGES(30), USER_RW)));
	OK(levels(SEAL, daemon_space, 0, 0));
	for (unsigned int level = 3; level-- > 0;)
		levels(GROW_VIEW, daemon_space, new_table(KEEL_TABLE_USER(level)), 1);
	OK(levels(CHALLENGE, daemon_space, BUFFER, 3));
	ticket->body.lease_ms = 4;
	OK(levels(APPROVE, daemon_space, BUFFER, 0));
	OK(levels(REDEEM, daemon_space, BUFFER, 0));
	OK(call(KEEL_CALL_SWITCH_LEVEL, 1, KEEL_ENTER_LEASED, 0));
}

void fuzz_set_up(void)
{
	close_watch_period = 0; /* a realm that cannot begin has still zeroed its frame */
	boot_with_services();
	open_game();
	open_secure_world();
	for (unsigned int i = 0; i < LENDABLE; i++)
		new_table(KEEL_TABLE_USER(i % 4));
	start_processes();
	raise_daemon();
	OK(call(KEEL_CALL_VAULT, KEEL_VAULT_DONATE, VAULT, 0));
	OK(call(KEEL_CALL_VAULT, KEEL_VAULT_OPEN, KEEL_STORE_UNIT | (uint64_t)daemon_sid << 32, 1));
	keep_ram();
}

static uint64_t busy_space(struct choices *choices)
{
	if (ONE_IN(8))
		return any_space(choices);
	return ONE_IN(2) ? daemon_space : child_space;
}

static uint64_t zone_address(struct choices *choices)
{
	static const uint64_t slots[] = {2, 2, 2, 511, 511, 1, 512};
	uint64_t slot = ONE_OF(slots);

	return slot * BLOCK + PAGES(choose(choices, 2));
}

static phys_t spare_table(struct choices *choices)
{
	if (ONE_IN(4))
		return ONE_IN(2) ? 0
				 : frame_like(choices, FRAME_TYPE,
					      FRAME_USER_TABLE(2 + choose(choices, 2)));
	return POOL + PAGES(choose(choices, LENDABLE));
}

static void aim_level_step(struct choices *choices, uint64_t step, uint64_t *arguments)
{
	struct keel_layout layout = usual_layout;
	struct keel_ticket *ticket = host_memory(BUFFER);

	arguments[1] = BUFFER;
	arguments[2] = choose(choices, 5);
	if (step == KEEL_LEVELS_BEGIN || step == KEEL_LEVELS_INHERIT)
		arguments[1] = frame_like(choices, FRAME_TYPE, FRAME_FREE);
	if (step == KEEL_LEVELS_GROW_ZONE || step == KEEL_LEVELS_GROW_VIEW)
		arguments[1] = spare_table(choices);
	if (step == KEEL_LEVELS_BEGIN) {
		layout.zones[0].first -= choose(choices, 3);
		layout.zones[1].end += ONE_IN(4);
		arguments[2] = put(&layout, sizeof(layout));
	} else if (step == KEEL_LEVELS_GROW_ZONE) {
		arguments[2] = zone_address(choices);
	} else if (step == KEEL_LEVELS_DROP_PAGE) {
		arguments[1] = zone_address(choices);
	} else if (step == KEEL_LEVELS_APPROVE || step == KEEL_LEVELS_REDEEM) {
		ticket->body.lease_ms = ONE_IN(4) ? (uint32_t)choose(choices, 3) : 2;
		host.now += choose(choices, 3);
	}
}

static struct request levels_request(struct choices *choices)
{
	uint64_t step = choose(choices, KEEL_LEVELS_DISMANTLE + 8);
	uint64_t space = busy_space(choices);
	struct request request = {KEEL_CALL_LEVELS, {KEEL_LEVEL_STEP(step, space)}};

	if (step <= KEEL_LEVELS_DISMANTLE + 1) {
		aim_level_step(choices, step, request.arguments);
	} else if (step % 2) {
		request = (struct request){KEEL_CALL_SEAL_PAGE, {space, zone_address(choices)}};
		request.arguments[2] = page(any_frame(choices), ONE_IN(4) ? USER_CODE : USER_RW);
	} else {
		request.number = KEEL_CALL_SWITCH_LEVEL;
		for (size_t i = 0; i < 3; i++)
			request.arguments[i] = choose(choices, 4);
	}
	return request;
}

static const struct keel_cell *cells_of(uint64_t store)
{
	return host_memory(VAULT + store * KEEL_STORE_UNIT);
}

static uint16_t cell_like(struct choices *choices, enum keel_cell_kind kind)
{
	const struct keel_cell *cells = cells_of(1);
	uint64_t index = 0;

	for (unsigned int tries = 0; tries < 8 && cells[index].kind != kind; tries++)
		index = keel_first_cell(cells) % 256 + choose(choices, 12);
	return ONE_IN(4) ? 0 : (uint16_t)index;
}

static phys_t put_vault_request(struct choices *choices)
{
	static const char uri[] = "c://a/b/../c";
	struct keel_vault_request request = {.store = 1};

	request.flags = (uint32_t)choose(choices, 128) & (uint32_t)any_word(choices);
	request.flags |= ONE_IN(2) ? KEEL_AS_MANAGER | KEEL_OWNS_CONTEXT : 0;
	request.rights = (uint32_t)choose(choices, 16);
	request.party = monitor.spaces[busy_space(choices) & SPACE_ASID].party;
	request.from = cell_like(choices, KEEL_CELL_HOLD);
	request.to = ONE_IN(2) ? 0 : cell_like(choices, KEEL_CELL_HOLD);
	request.grant = cells_of(1)[cell_like(choices, KEEL_CELL_GRANT)].grant.id;
	request.expiry = ONE_IN(4) ? host.now + 1 : KEEL_NEVER;
	request.length = ONE_IN(2) ? 0 : (uint16_t)choose(choices, ONE_IN(4) ? 800 : sizeof(uri));
	memcpy(request.uri, uri, sizeof(uri));
	if (ONE_IN(8))
		((uint8_t *)&request)[choose(choices, 64)] ^= BIT(choose(choices, 8));
	return put(&request, sizeof(request));
}

static struct request vault_request(struct choices *choices)
{
	uint64_t step = ONE_IN(2) ? KEEL_VAULT_GIVE : choose(choices, KEEL_VAULT_SWEEP + 3);
	struct request request = {KEEL_CALL_VAULT, {step, 1, cell_like(choices, KEEL_CELL_HOLD)}};

	if (step == KEEL_VAULT_DONATE)
		request.arguments[1] = VAULT + choose(choices, 3) * BLOCK;
	else if (step == KEEL_VAULT_OPEN)
		request.arguments[1] = choose(choices, 3) * KEEL_STORE_UNIT | (uint64_t)daemon_sid
										      << 32;
	else if (step >= KEEL_VAULT_GIVE && step <= KEEL_VAULT_HELD)
		request.arguments[1] = put_vault_request(choices);
	else if (step > KEEL_VAULT_SWEEP)
		request = (struct request){KEEL_CALL_SEND, {1, request.arguments[2]}};
	return request;
}

/* A buffer may lie anywhere, and across frames. */
static struct request buffer_request(struct choices *choices)
{
	phys_t buffer = ONE_IN(8) ? SERVICE_PAGES + PAGES(choose(choices, 49))
				  : any_frame(choices) - choose(choices, 16);

	if (ONE_IN(4))
		return (struct request){KEEL_CALL_REPORT_WRITE, {buffer}};
	return (struct request){ONE_IN(2) ? KEEL_CALL_READ_CONTEXT : KEEL_CALL_FIND_SID,
				{buffer, 32, daemon_sid}};
}

static struct request space_request(struct choices *choices)
{
	uint64_t space = busy_space(choices);

	return (struct request){ONE_IN(4) ? KEEL_CALL_SET_DOMAIN : KEEL_CALL_SWITCH_SPACE,
				{space, child_sid}};
}

static struct request any_request(struct choices *choices)
{
	static struct request (*const makers[])(struct choices *) = {
		core_request,	core_request,  core_request,  levels_request, levels_request,
		levels_request, vault_request, vault_request, buffer_request, space_request,
	};

	if (ONE_IN(2))
		on_cpu((unsigned int)choose(choices, 2));

	struct request request = ONE_OF(makers)(choices);

	bend(choices, &request);
	return request;
}

/* A store that has been closed is as it was left, until another takes its place. */
static void judge_store(const struct keel_cell *cells)
{
	audit_cells(cells);
	for (uint32_t i = keel_first_cell(cells); i < cells->header.top; i++) {
		if (cells[i].kind == KEEL_CELL_HOLD && cells[i].hold.domain == child_sid &&
		    (keel_store_rights(cells, i, "", 0, 0) & ~CHILD_CEILING))
			test_fail("R10: a hold has rights above its ceiling");
	}
}

void fuzz_one(const uint8_t *bytes, size_t size)
{
	play(bytes, size, any_request);
	judge_store(cells_of(1));
	if (hash_of(bytes, size) % 4 == 0)
		EXPECT_EQ(audit_tables().disagreements, 0);
}
