// SPDX-License-Identifier: BSD-3-Clause
/* Binder calls from an app to a service. The stock kernel runs the same code, with no store. */
#define _GNU_SOURCE
#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "harness.h"
#include "record.h"
#include "rig.h"

#define READ 0x1U
#define PERMISSION "android.permission.ACCESS_FINE_LOCATION"
#define LARGE_STORE (3U << 20)
#define ROOM_TRIES 100
#define ROOM_PAUSE_US 50000
#define MANY 10000U
#define CHECKS_PER_CALL 100000U

enum code {
	CALL = RIG_CUSTOM,
	CALL_ON_URI,
	CHECK_OFTEN,
	CHECK_PERMISSION,
};

static struct actor *service, *app, *other_app;
static bool under_keel;
static uint64_t grant;
static long long stores_of_others;

static struct {
	enum code code;
	unsigned int count;
} * order;

static int serve(struct keel_incoming *call)
{
	unsigned int allowed = 0;

	switch (call->code) {
	case CALL:
		return keel_caller_has(call, READ) == under_keel ? 0 : -EACCES;
	case CALL_ON_URI:
		return keel_caller_uri_rights(call, keel_get_string(&call->message)) == READ
			       ? 0
			       : -EACCES;
	case CHECK_OFTEN:
		for (unsigned int i = 0; i < CHECKS_PER_CALL; i++)
			allowed += keel_caller_has(call, READ);
		return allowed == CHECKS_PER_CALL ? 0 : -EACCES;
	default: /* the least that a package manager could do: it knows one app and one permission
		  */
		return strcmp(keel_get_string(&call->message), PERMISSION) == 0 &&
				       keel_get_u32(&call->message) == call->uid
			       ? 0
			       : -EACCES;
	}
}

static const char *uri_of(unsigned int number)
{
	static char uri[64];

	snprintf(uri, sizeof(uri), "content://contacts/people/%02u/%04u", number / 100, number);
	return uri;
}

static long make_calls(struct actor *self)
{
	struct keel_parcel request = {0};
	long error = 0;

	(void)self;
	if (order->code == CALL_ON_URI)
		keel_put_string(&request, uri_of(0));
	if (order->code == CHECK_PERMISSION)
		keel_put_string(&request, PERMISSION);
	keel_put_u32(&request, getuid());
	for (unsigned int i = 0; i < order->count && !error; i++)
		error = keel_call(rig_binder, rig_handles[service->number], order->code, &request,
				  NULL);
	keel_parcel_free(&request);
	return error;
}

static void call(enum code code, unsigned int count)
{
	order->code = code;
	order->count = count;
	rig_require(rig_run(app, make_calls), "calling");
}

static long long count_stores(void)
{
	return sum_of(read_text(MONITOR_STATUS), "\nvault.stores");
}

/* The last workload's service gives back its store some time after it ends. Two would not fit. */
static void await_room(void)
{
	for (int tries = 0; tries < ROOM_TRIES && count_stores() > stores_of_others; tries++)
		usleep(ROOM_PAUSE_US);
}

/* True the first time: the samples of one workload share their processes. */
static bool start(void)
{
	if (service)
		return false;
	under_keel = access("/proc/keel", F_OK) == 0;
	await_room();
	order = rig_share(sizeof(*order));
	rig_start();
	service = rig_actor(NULL, under_keel ? LARGE_STORE : 0);
	service->handler = serve;
	app = rig_actor(RIG_APP, 0);
	other_app = rig_actor(RIG_OTHER_APP, 0);
	rig_introduce(app, service);
	rig_introduce(other_app, service);
	rig_introduce(app, other_app);
	rig_introduce(other_app, app);
	return true;
}

static void hold_rights(unsigned int operations)
{
	(void)operations;
	if (start() && under_keel)
		rig_grant(app, service, (struct keel_terms){.rights = READ});
}

static long give_uris(struct actor *self)
{
	for (unsigned int i = 0; i < order->count; i++) {
		struct keel_terms terms = {.rights = READ, .uri = uri_of(i)};

		rig_require(keel_give(rig_binder, rig_handles[service->number],
				      rig_handles[(self == app ? other_app : app)->number], &terms),
			    "giving a URI");
	}
	return 0;
}

/* The manager grants to one app, which delegates `count` URIs to the other. */
static void grow_tree(unsigned int count)
{
	grant = rig_grant(other_app, service, (struct keel_terms){.rights = READ});
	order->count = count;
	rig_run(other_app, give_uris);
}

static void hold_one_uri(unsigned int operations)
{
	(void)operations;
	if (start())
		grow_tree(1);
}

static void hold_many_uris(unsigned int operations)
{
	(void)operations;
	if (start())
		grow_tree(MANY);
}

static void round_trip(unsigned int operations)
{
	call(CALL, operations);
}

static void uri_trip(unsigned int operations)
{
	call(CALL_ON_URI, operations);
}

static void ask_manager(unsigned int operations)
{
	call(CHECK_PERMISSION, operations);
}

static void check_locally(unsigned int operations)
{
	call(CHECK_OFTEN, operations / CHECKS_PER_CALL);
}

static void hold_root(unsigned int operations)
{
	(void)operations;
	start();
	grow_tree(0);
}

static void delegate(unsigned int operations)
{
	order->count = operations;
	rig_run(other_app, give_uris);
}

/*
 * Whether the manager preempts whoever wakes it depends on what ran before, and changes the figure
 * by a third. In SCHED_BATCH it never does.
 */
static void grow_tree_to_revoke(unsigned int count)
{
	require(sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0}) == 0, "SCHED_BATCH");
	start();
	grow_tree(count);
}

static void small_tree(unsigned int operations)
{
	(void)operations;
	grow_tree_to_revoke(1);
}

static void large_tree(unsigned int operations)
{
	(void)operations;
	grow_tree_to_revoke(MANY);
}

static void revoke_tree(unsigned int operations)
{
	(void)operations;
	rig_require(rig_revoke(rig_manager(), grant), "revoking");
}

static void reclaim(unsigned int operations)
{
	(void)operations;
	require(rig_cells_used(service->pid) < 8, "the tree was not reclaimed");
}

static void revoke_and_reclaim(unsigned int operations)
{
	revoke_tree(operations);
	reclaim(operations);
}

static const struct workload workloads[] = {
	{"round-trip", 2000, round_trip, hold_rights, NULL},
	{"ask-manager", 1000, ask_manager, hold_rights, NULL},
	{"check", CHECKS_PER_CALL, check_locally, hold_rights, NULL},
	{"uris-1", 1000, uri_trip, hold_one_uri, NULL},
	{"uris-10000", 1000, uri_trip, hold_many_uris, NULL},
	{"delegate", 1000, delegate, hold_root, revoke_and_reclaim},
	{"revoke-1", 1, revoke_tree, small_tree, reclaim},
	{"revoke-10000", 1, revoke_tree, large_tree, reclaim},
	{"reclaim-10000", 1, revoke_and_reclaim, large_tree, NULL},
};

int main(int argc, char **argv)
{
	stores_of_others = count_stores();
	return run_workloads("binder", argc, argv, workloads,
			     sizeof(workloads) / sizeof(*workloads));
}
