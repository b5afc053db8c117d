// SPDX-License-Identifier: BSD-3-Clause
/* `scenarios NAME` ends with status 0 if rights behave as docs/capabilities.md says. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "expect.h"

#define SCENARIO(name)      \
	{                   \
#name, name \
	}
#define PATIENCE 6000

static struct actor *manager, *service, *app, *ads, *stranger;

static struct {
	uint64_t grant;
	struct keel_terms terms[2];
	long results[4];
} * shared;

static uint32_t rights_of(struct actor *actor)
{
	return rig_rights(actor, service, NULL);
}

/* The driver ends a dead process's connection a little later. */
static void await_cells(pid_t pid, long expected)
{
	for (int i = 0; i < PATIENCE && rig_cells_used(pid) != expected; i++)
		usleep(10000);
	EXPECT(rig_cells_used(pid), expected);
}

static void a_plain_handle_carries_nothing(void)
{
	rig_grant(app, service, TERMS(.rights = 3));
	rig_introduce(app, ads);
	rig_introduce(stranger, service);
	EXPECT(rig_pass(app, ads, service, &TERMS(.rights = 0)), 0);
	EXPECT(rig_pass(stranger, ads, service, &TERMS(.rights = 1, .flags = KEEL_AT_MOST)), 0);
	EXPECT(rig_pass(stranger, ads, service, &TERMS(.rights = 1)), -EACCES);
	EXPECT(rights_of(app), 3);
	EXPECT(rights_of(ads), 0);
	EXPECT(rights_of(stranger), 0);
	EXPECT(rights_of(manager), 0);
}

static void both_ways_of_delegating(void)
{
	struct keel_terms terms = {.rights = 0xff2, .flags = KEEL_AT_MOST};

	rig_grant(app, service, TERMS(.rights = 7));
	rig_delegate(app, ads, service, TERMS(.rights = 1));
	EXPECT(rig_give(app, stranger, service, &terms), -ENXIO);
	rig_introduce(stranger, service);
	EXPECT(rig_give(app, stranger, service, &terms), 0);
	EXPECT(terms.given, 2);
	EXPECT(rights_of(app), 7);
	EXPECT(rights_of(ads), 1);
	EXPECT(rights_of(stranger), 2);
}

static long grant_more(struct actor *self)
{
	(void)self;
	shared->terms[0] = TERMS(.rights = 2, .flags = KEEL_AS_MANAGER);
	return keel_give_more(rig_binder, rig_handles[service->number], shared->grant,
			      shared->terms);
}

static void grants_merge_and_part(void)
{
	uint64_t first = rig_grant(app, service, TERMS(.rights = 1));

	EXPECT(rig_grant(app, service, TERMS(.rights = 1)), first);
	shared->grant = first;
	EXPECT(rig_run(app, grant_more), -EPERM);
	EXPECT(rig_run(manager, grant_more), 0);

	uint64_t lent = rig_delegate(app, ads, service, TERMS(.rights = 3));

	EXPECT(rights_of(ads), 3);
	EXPECT(rig_revoke(manager, first), 0);
	EXPECT(rig_revoke(manager, first), -ENOENT);
	EXPECT(rights_of(app), 2);
	EXPECT(rights_of(ads), 2);
	EXPECT(rig_revoke(app, lent), 0);
	EXPECT(rights_of(ads), 0);
}

static void narrowing_and_expiry_reach_descendants(void)
{
	uint64_t root = rig_grant(app, service, TERMS(.rights = 7));

	rig_delegate(app, ads, service, TERMS(.rights = 7, .lifetime_ms = 3600000));
	rig_delegate(ads, stranger, service, TERMS(.rights = 6));
	EXPECT(rig_narrow(app, root, 3, 0), 0);
	EXPECT(rig_narrow(app, root, 7, 0), 0);
	EXPECT(rights_of(stranger), 2);
	EXPECT(rig_narrow(manager, root, KEEL_ALL_RIGHTS, 20), 0);
	rig_grant(stranger, service, TERMS(.rights = 8, .lifetime_ms = 20));
	usleep(30000);
	EXPECT(rights_of(stranger), 0);
	EXPECT(rights_of(app), 0);
}

static void uris_exact_and_by_prefix(void)
{
	char uri[KEEL_URI_MAX + 2] = "";

	rig_grant(app, service,
		  TERMS(.rights = 3, .flags = KEEL_PREFIX, .uri = "content://c/people"));
	rig_delegate(app, ads, service, TERMS(.rights = 1, .uri = "content://c/people/1"));
	EXPECT(rights_of(app), 0);
	EXPECT(rig_rights(app, service, "content://c/people/1/photo"), 3);
	EXPECT(rig_rights(app, service, "content://c/people2"), 0);
	EXPECT(rig_rights(app, service, "content://c/people/../secrets"), 0);
	EXPECT(rig_rights(ads, service, "content://c/people/1"), 1);
	EXPECT(rig_rights(ads, service, "content://c/people/1/photo"), 0);
	EXPECT(rig_pass(app, ads, service, &TERMS(.rights = 1, .uri = "")), -EILSEQ);
	EXPECT(rig_pass(app, ads, service, &TERMS(.rights = 1, .flags = KEEL_OWNS_CONTEXT)),
	       -EINVAL);
	memset(uri, 'x', KEEL_URI_MAX);
	rig_grant(ads, service, TERMS(.rights = 4, .uri = uri));
	EXPECT(rig_rights(ads, service, uri), 4);
	uri[KEEL_URI_MAX] = 'x';
	EXPECT(rig_pass(app, ads, service, &TERMS(.rights = 1, .uri = uri)), -ENAMETOOLONG);
}

static void the_same_app_flag_is_inherited(void)
{
	rig_grant(app, service, TERMS(.rights = 1, .flags = KEEL_SAME_APP));
	rig_delegate(app, ads, service, TERMS(.rights = 1));
	EXPECT(rights_of(ads), 1);
	EXPECT(rig_pass(ads, stranger, service, &TERMS(.rights = 1)), -EXDEV);
}

static void a_label_chooses_the_ceiling(void)
{
	int error = 0;
	struct actor *open = rig_try_actor(NULL, KEEL_STORE_UNIT, RIG_OTHER_APP, &error);
	struct actor *closed =
		rig_try_actor(NULL, KEEL_STORE_UNIT, "u:object_r:tmp_file:s0", &error);
	struct keel_terms all = {.rights = KEEL_ALL_RIGHTS, .flags = KEEL_AT_MOST};

	rig_grant(app, service, all);
	rig_grant(app, open, all);
	rig_grant(app, closed, all);
	EXPECT(rights_of(app), 0xff);
	EXPECT(rig_rights(app, open, NULL), KEEL_ALL_RIGHTS);
	EXPECT(rig_rights(app, closed, NULL), 0);
	EXPECT(rig_try_actor(NULL, KEEL_STORE_UNIT, "no such context", &error), NULL);
	EXPECT(error, -EINVAL);
	EXPECT(rig_pass(manager, app, ads, &TERMS(.flags = KEEL_AS_MANAGER)), -EOPNOTSUPP);
}

static void a_modules_domain_has_its_bounds_ceiling(void)
{
	EXPECT(system("pm install /usr/share/keel/notes.kapp"), 0);

	struct actor *editor = rig_actor("u:r:org_example_notes.editor:s0:c1,c257", 0);

	rig_grant(app, service, TERMS(.rights = 1, .flags = KEEL_SAME_APP));
	rig_delegate(app, editor, service, TERMS(.rights = 1));
	rig_grant(editor, service, TERMS(.rights = KEEL_ALL_RIGHTS - 1, .flags = KEEL_AT_MOST));
	EXPECT(rights_of(editor), 0xff);
}

static void children_outlive_their_giver(void)
{
	uint64_t root = rig_grant(app, service, TERMS(.rights = 3));
	uint64_t lent = rig_delegate(app, ads, service, TERMS(.rights = 3));
	pid_t pid = service->pid;

	rig_delegate(ads, stranger, service, TERMS(.rights = 3));
	rig_kill(ads);
	rig_release(app, service);
	rig_introduce(app, service);
	EXPECT(rights_of(app), 0);
	EXPECT(rig_narrow(app, lent, 1, 0), 0);
	EXPECT(rig_cells_used(pid) > 0, true);
	EXPECT(rights_of(stranger), 1);
	EXPECT(rig_revoke(manager, root), 0);
	EXPECT(rights_of(stranger), 0);
	rig_kill(stranger);
	await_cells(pid, 0);
	root = rig_grant(app, service, TERMS(.rights = 3));
	rig_pause(service);
	rig_queue(app, service);
	rig_kill(service);
	await_cells(pid, -1);
	EXPECT(rig_revoke(manager, root), -ENOENT);
}

static void queued_calls_keep_their_own_rights(void)
{
	uint64_t root = rig_grant(app, service, TERMS(.rights = 3));

	rig_grant(ads, service, TERMS(.rights = 4));
	rig_introduce(stranger, service);
	rig_pause(service);
	rig_queue(app, service);
	rig_queue(stranger, service);
	rig_queue(ads, service);
	rig_queue(app, service);
	rig_release(ads, service);
	rig_kill(ads);
	EXPECT(rig_narrow(manager, root, 1, 0), 0);
	rig_cells_used(service->pid);
	rig_resume(service, 4);
	EXPECT(memcmp(service->seen, (uint32_t[]){1, 0, 4, 1}, 4 * sizeof(uint32_t)), 0);
}

/* The service and the app call each other back, each time on the thread that is waiting. */
static int call_back(struct keel_incoming *call)
{
	struct actor *self = call->object->data;
	uint32_t expected = self == service ? 1 : 2;

	EXPECT(keel_caller_rights(call), expected);
	if (call->code < RIG_CUSTOM + 6)
		EXPECT(keel_call(rig_binder, rig_handles[(self == service ? app : service)->number],
				 call->code + 1, NULL, NULL),
		       0);
	EXPECT(keel_caller_rights(call), expected);
	shared->results[0]++;
	return 0;
}

static long call_custom(struct actor *self)
{
	(void)self;
	return keel_call(rig_binder, rig_handles[service->number], RIG_CUSTOM, NULL, NULL);
}

static void nested_calls(void)
{
	rig_grant(app, service, TERMS(.rights = 1));
	rig_grant(service, app, TERMS(.rights = 2));
	service->handler = app->handler = call_back;
	EXPECT(rig_run(app, call_custom), 0);
	EXPECT(shared->results[0], 7);
}

static int check_twice(struct keel_incoming *call)
{
	struct actor *self = call->object->data;
	long *result = &shared->results[call->pid == ads->pid];

	*result = keel_caller_rights(call) << 8;
	__atomic_fetch_add(&shared->results[2], 1, __ATOMIC_SEQ_CST);
	sem_wait(&self->resumed);
	*result |= keel_caller_rights(call);
	keel_reply(call, NULL);
	EXPECT(keel_caller_rights(call), 0);
	return 0;
}

static long add_thread(struct actor *self)
{
	(void)self;
	rig_add_thread();
	return 0;
}

static void concurrent_calls_and_revoking_within_one(void)
{
	uint64_t grant = rig_grant(app, service, TERMS(.rights = 1));

	rig_grant(ads, service, TERMS(.rights = 2));
	service->handler = check_twice;
	rig_run(service, add_thread);
	rig_begin(app, call_custom);
	rig_begin(ads, call_custom);
	for (int i = 0; i < PATIENCE && __atomic_load_n(&shared->results[2], __ATOMIC_SEQ_CST) < 2;
	     i++)
		usleep(10000);
	EXPECT(rig_revoke(manager, grant), 0);
	sem_post(&service->resumed);
	sem_post(&service->resumed);
	EXPECT(rig_wait(app) | rig_wait(ads), 0);
	EXPECT(shared->results[0], 0x100);
	EXPECT(shared->results[1], 0x202);
}

static struct keel_parcel two_gifts(void)
{
	struct keel_parcel parcel = {0};

	for (int i = 0; i < 2; i++)
		keel_put_handle(&parcel, rig_handles[service->number], &shared->terms[i]);
	return parcel;
}

static long send_two_gifts(struct actor *self)
{
	struct keel_parcel parcel = two_gifts();

	(void)self;
	return keel_call(rig_binder, rig_handles[ads->number], RIG_CUSTOM, &parcel, NULL);
}

static int reply_with_two_gifts(struct keel_incoming *call)
{
	struct keel_parcel parcel = two_gifts();

	__atomic_store_n(&shared->results[0], keel_reply(call, &parcel), __ATOMIC_SEQ_CST);
	sem_post(&app->done);
	return 0;
}

static long call_app(struct actor *self)
{
	(void)self;
	return keel_call(rig_binder, rig_handles[app->number], RIG_CUSTOM, NULL, NULL);
}

static void a_failed_message_gives_nothing(void)
{
	rig_grant(app, service, TERMS(.rights = 3));
	rig_introduce(app, ads);
	rig_introduce(ads, app);
	rig_introduce(ads, service);
	shared->terms[0].rights = 1;
	shared->terms[1].rights = 4;
	EXPECT(rig_run(app, send_two_gifts), -EACCES);
	EXPECT(shared->terms[0].error, -ECANCELED);
	EXPECT(shared->terms[0].grant, 0);

	app->handler = reply_with_two_gifts;
	EXPECT(rig_run(ads, call_app), -EACCES);
	rig_wait(app);
	EXPECT(shared->results[0], -EACCES);
	EXPECT(rights_of(ads), 0);

	shared->terms[1].rights = 2;
	EXPECT(rig_run(ads, call_app), 0);
	rig_wait(app);
	EXPECT(rights_of(ads), 3);
}

static long give_until_refused(struct actor *self)
{
	char uri[32];
	struct keel_terms terms = {.rights = 1, .uri = uri, .lifetime_ms = self->terms.lifetime_ms};

	for (shared->results[0] = 0; shared->results[0] < 1000; shared->results[0]++) {
		snprintf(uri, sizeof(uri), "c://x/%ld", shared->results[0]);
		if (keel_give(rig_binder, rig_handles[service->number],
			      rig_handles[stranger->number], &terms))
			break;
	}
	return terms.error;
}

static void a_spent_quota_harms_no_other(void)
{
	uint64_t root = rig_grant(app, service, TERMS(.rights = 1));

	rig_introduce(stranger, service);
	rig_introduce(app, stranger);
	app->terms.lifetime_ms = 1;
	EXPECT(rig_run(app, give_until_refused), 0); /* what has expired makes room */
	app->terms.lifetime_ms = 0;
	EXPECT(rig_run(app, give_until_refused), -EDQUOT);
	EXPECT(shared->results[0] > 100, true);
	rig_grant(stranger, service, TERMS(.rights = 2));
	EXPECT(rig_rights(stranger, service, "c://x/7"), 3);
	EXPECT(rig_revoke(manager, root), 0);
	rig_grant(ads, service, TERMS(.rights = 1));
}

static void a_full_vault_harms_no_other(void)
{
	struct actor *greedy = rig_actor(RIG_APP, 3U << 20);
	pid_t pid = greedy->pid;
	int error = 0;

	rig_try_actor(RIG_APP, 2U << 20, NULL, &error);
	EXPECT(error, -EDQUOT);
	rig_try_actor(RIG_OTHER_APP, 3U << 20, NULL, &error);
	EXPECT(error, -ENOSPC);
	rig_try_actor(RIG_OTHER_APP, 1000, NULL, &error);
	EXPECT(error, -EINVAL);
	rig_actor(RIG_OTHER_APP, KEEL_STORE_UNIT);
	rig_grant(app, service, TERMS(.rights = 1));
	EXPECT(rights_of(app), 1);
	rig_kill(greedy);
	await_cells(pid, -1);
	rig_actor(RIG_OTHER_APP, 3U << 20);
}

/* setcon needs a single thread, so this is the script's own process. */
static void setcon_ends_every_right(void)
{
	static struct keel_object object;
	struct keel_parcel parcel = {0};
	struct actor *self = rig_share(sizeof(*self));
	int file = open("/proc/self/attr/current", O_WRONLY);

	self->number = RIG_ACTORS - 1;
	EXPECT(keel_open(&(struct keel_options){.device = RIG_DEVICE}, &rig_binder), 0);
	keel_put_u32(&parcel, self->number);
	keel_put_object(&parcel, &object);
	EXPECT(keel_call(rig_binder, KEEL_MANAGER, RIG_REGISTER, &parcel, NULL), 0);
	manager->handler = reply_with_two_gifts;
	shared->terms[0] = shared->terms[1] = TERMS(.rights = 1, .flags = KEEL_AS_MANAGER);

	struct keel_message reply;

	EXPECT(keel_call(rig_binder, KEEL_MANAGER, RIG_CUSTOM, NULL, &reply), 0);
	rig_handles[service->number] = keel_get_handle(&reply);
	EXPECT(rig_ask(service, NULL), 1);
	EXPECT(write(file, "u:r:shell:s0:c9", 15) > 0, true);
	EXPECT(rig_ask(service, NULL), 0);
	EXPECT(keel_call(rig_binder, KEEL_MANAGER, RIG_CUSTOM, NULL, NULL), -ESRCH);
}

static long map_store(struct actor *self)
{
	int device = keel_descriptor(rig_binder);
	char *store = mmap(NULL, KEEL_STORE_UNIT, PROT_READ, MAP_SHARED, device, KEEL_STORE_OFFSET);

	(void)self;
	if (store == MAP_FAILED)
		return -errno;
	EXPECT(mprotect(store, KEEL_STORE_UNIT, PROT_READ | PROT_WRITE), -1);
	EXPECT(pwrite(open("/proc/self/mem", O_RDWR), "x", 1, (off_t)(uintptr_t)store), -1);
	EXPECT(mmap(NULL, 2UL * KEEL_STORE_UNIT, PROT_READ, MAP_SHARED, device, KEEL_STORE_OFFSET),
	       MAP_FAILED);
	return munmap(store, KEEL_STORE_UNIT);
}

static void only_its_service_maps_a_store(void)
{
	EXPECT(rig_run(service, map_store), 0);
	EXPECT(rig_run(manager, map_store), -EINVAL);
}

static long count_listed(struct actor *self)
{
	static struct keel_listed listed;
	uint32_t rights = 0;
	long count = 0;

	listed.cursor = 0;
	while (rig_require(keel_list(rig_binder, &listed), "listing")) {
		count++;
		EXPECT(listed.service_pid, service->pid);
		EXPECT(!!(listed.flags & KEEL_LISTED_OWN), listed.holder_pid == self->pid);
		if (listed.grant == shared->grant) {
			EXPECT(strcmp(listed.uri, "c://a\tb\\"), 0);
			EXPECT(listed.giver_pid, app->pid);
			EXPECT(listed.left_ms > 0 && listed.left_ms <= 3600001, true);
		}
	}
	if (self == ads) {
		EXPECT(keel_rights_held(rig_binder, rig_handles[service->number], "c://a\tb\\",
					&rights),
		       0);
		EXPECT(rights, 1);
		EXPECT(keel_rights_held(rig_binder, 999, NULL, &rights), -EBADF);
	}
	return count;
}

/* The host checks what this prints. */
static void listing(void)
{
	rig_grant(app, service, TERMS(.rights = 3));
	shared->grant = rig_delegate(app, ads, service,
				     TERMS(.rights = 1, .uri = "c://a\tb\\", .lifetime_ms = 3600000,
					   .flags = KEEL_NO_DELEGATION));
	EXPECT(rig_run(app, count_listed), 2);
	EXPECT(rig_run(ads, count_listed), 1);
	EXPECT(rig_run(manager, count_listed), 1);
	EXPECT(rig_run(stranger, count_listed), 0);
	EXPECT(system("cat /proc/keel/caps; tail -2 /proc/keel/grants"), 0);
}

static int read_items(struct keel_incoming *call)
{
	struct keel_message *message = &call->message;
	int descriptor = keel_get_descriptor(message);

	EXPECT(write(descriptor, "k", 1), 1);
	close(descriptor);
	EXPECT(keel_get_u64(message), -2);
	EXPECT(strcmp(keel_get_string(message), "text"), 0);
	EXPECT(message->error, 0);
	keel_get_handle(message); /* these bytes only look like one */
	return message->error;
}

static void on_death(struct keel_watcher *watcher)
{
	sem_post(watcher->data);
}

static long send_items(struct actor *self)
{
	static struct keel_watcher watcher = {.died = on_death};
	static const uint32_t forged[6] = {0x73682a85, 0, 1};
	struct keel_parcel parcel = {0};
	int ends[2];
	char byte = 0;

	EXPECT(pipe(ends), 0);
	keel_put_descriptor(&parcel, ends[1]);
	keel_put_u64(&parcel, (uint64_t)-2);
	keel_put_string(&parcel, "text");
	for (size_t i = 0; i < 6; i++)
		keel_put_u32(&parcel, forged[i]);
	EXPECT(keel_call(rig_binder, rig_handles[service->number], RIG_CUSTOM, &parcel, NULL),
	       -EBADMSG);
	close(ends[1]);
	EXPECT(read(ends[0], &byte, 1), 1);
	EXPECT(read(ends[0], &byte, 1), 0); /* so the service has closed its copies */
	keel_put_bytes(&parcel, forged, KEEL_PARCEL_MAX);
	EXPECT(keel_call(rig_binder, rig_handles[service->number], RIG_CUSTOM, &parcel, NULL),
	       -EMSGSIZE);
	watcher.data = &self->done;
	return keel_watch(rig_binder, rig_handles[service->number], &watcher);
}

static long find_owner(struct actor *self)
{
	pid_t pid = 0;
	int error = keel_owner(rig_binder, rig_handles[service->number], &pid);

	(void)self;
	return error ? error : pid;
}

static void messages_and_deaths(void)
{
	rig_introduce(app, service);
	EXPECT(rig_run(app, find_owner), -EPERM);
	EXPECT(rig_run(manager, find_owner), service->pid);
	service->handler = read_items;
	EXPECT(rig_run(manager, send_items), 0);
	rig_kill(service);
	rig_wait(manager);
	EXPECT(rig_run(manager, call_custom), -EPIPE);
	EXPECT(rig_run(manager, find_owner), -EPIPE);
}

/* /update lowers the ceiling to r0 and r1. No later scenario can have the first policy. */
static void a_new_policy_lowers_the_ceiling(void)
{
	rig_grant(app, service, TERMS(.rights = 0xf));
	EXPECT(rights_of(app), 0xf);
	EXPECT(system("dd if=/update of=/sys/fs/selinux/load bs=20M 2>/dev/null"), 0);
	EXPECT(rights_of(app), 3);
	EXPECT(rig_pass(app, ads, service, &TERMS(.rights = 4)), -EACCES);
}

static const struct {
	const char *name;
	void (*run)(void);
} scenarios[] = {
	SCENARIO(a_plain_handle_carries_nothing),
	SCENARIO(both_ways_of_delegating),
	SCENARIO(grants_merge_and_part),
	SCENARIO(narrowing_and_expiry_reach_descendants),
	SCENARIO(uris_exact_and_by_prefix),
	SCENARIO(the_same_app_flag_is_inherited),
	SCENARIO(a_label_chooses_the_ceiling),
	SCENARIO(a_modules_domain_has_its_bounds_ceiling),
	SCENARIO(children_outlive_their_giver),
	SCENARIO(queued_calls_keep_their_own_rights),
	SCENARIO(nested_calls),
	SCENARIO(concurrent_calls_and_revoking_within_one),
	SCENARIO(a_failed_message_gives_nothing),
	SCENARIO(a_spent_quota_harms_no_other),
	SCENARIO(a_full_vault_harms_no_other),
	SCENARIO(setcon_ends_every_right),
	SCENARIO(only_its_service_maps_a_store),
	SCENARIO(listing),
	SCENARIO(messages_and_deaths),
	SCENARIO(a_new_policy_lowers_the_ceiling),
};

static void start(void)
{
	manager = rig_place(0);
	service = rig_place(1);
	app = rig_place(2);
	ads = rig_place(3);
	stranger = rig_place(4);
	rig_start();
	rig_actor(NULL, KEEL_STORE_UNIT);
	rig_actor(RIG_APP, KEEL_STORE_UNIT);
	rig_actor(RIG_APP, 0);
	rig_actor(RIG_OTHER_APP, 0);
}

int main(int argc, char **argv)
{
	for (size_t i = 0; argc == 2 && i < sizeof(scenarios) / sizeof(*scenarios); i++) {
		if (strcmp(argv[1], scenarios[i].name) != 0)
			continue;
		alarm(120);
		shared = rig_share(sizeof(*shared));
		start();
		scenarios[i].run();
		return EXIT_SUCCESS;
	}
	errx(2, "name one scenario");
}
