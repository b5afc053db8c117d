// SPDX-License-Identifier: BSD-3-Clause
/* The actors' lives, and what they do when they are called. */
#define _GNU_SOURCE
#include "rig.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define FOLDER "/dev/keel-rig"
#define TAKE_OVER_TRIES 100
#define TAKE_OVER_PAUSE_US 50000

struct keel_binder *rig_binder;
uint32_t rig_handles[RIG_ACTORS];

static struct actor *actors;

long rig_require(long result, const char *what)
{
	if (result < 0)
		errx(EXIT_FAILURE, "%s: %s", what, keel_strerror((int)result));
	return result;
}

void *rig_share(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		err(EXIT_FAILURE, "cannot share memory");
	return memory;
}

static void wait_for(sem_t *semaphore)
{
	while (sem_wait(semaphore))
		continue;
}

/* Keeps one reference to each object. */
static int receive(struct keel_incoming *call)
{
	uint32_t number = keel_get_u32(&call->message) % RIG_ACTORS;
	uint32_t handle = keel_get_handle(&call->message);
	uint32_t earlier = __atomic_exchange_n(&rig_handles[number], handle, __ATOMIC_RELAXED);

	return earlier ? keel_release(rig_binder, earlier) : call->message.error;
}

static int tell_rights(struct keel_incoming *call, struct actor *self)
{
	struct keel_parcel reply = {0};
	uint32_t rights = call->message.size
				  ? keel_caller_uri_rights(call, keel_get_string(&call->message))
				  : keel_caller_rights(call);

	self->seen[self->seen_count % RIG_SEEN] = rights;
	__atomic_fetch_add(&self->seen_count, 1, __ATOMIC_RELEASE);
	keel_put_u32(&reply, rights);
	keel_reply(call, &reply);
	keel_parcel_free(&reply);
	return 0;
}

static int handle(struct keel_incoming *call)
{
	struct actor *self = call->object->data;

	if (call->code >= RIG_CUSTOM)
		return self->handler(call);
	if (call->code == RIG_ASK)
		return tell_rights(call, self);
	if (call->code != RIG_PAUSE)
		return receive(call);
	keel_reply(call, NULL);
	wait_for(&self->resumed);
	return 0;
}

static void *serve(void *unused)
{
	rig_require(keel_serve(rig_binder), "serving");
	return unused;
}

void rig_add_thread(void)
{
	pthread_t thread;

	rig_require(-pthread_create(&thread, NULL, serve, NULL), "starting a thread");
}

static void enter_domain(const char *context)
{
	int file = open("/proc/self/attr/current", O_WRONLY | O_CLOEXEC);

	if (file < 0 || write(file, context, strlen(context)) < 0)
		err(EXIT_FAILURE, "cannot become %s", context);
	close(file);
}

/* The driver lets go of the last manager a little after that has ended. */
static int take_over(struct keel_object *object)
{
	int error = keel_become_manager(rig_binder, object);

	for (int tries = 0; error == -EBUSY && tries < TAKE_OVER_TRIES; tries++) {
		usleep(TAKE_OVER_PAUSE_US);
		error = keel_become_manager(rig_binder, object);
	}
	return error;
}

static int join(struct actor *self, const struct keel_options *options)
{
	static struct keel_object object = {.handle = handle};
	struct keel_parcel parcel = {0};
	int error = keel_open(options, &rig_binder);

	object.data = self;
	if (error)
		return error;
	if (self == actors)
		return take_over(&object);
	keel_put_u32(&parcel, self->number);
	keel_put_object(&parcel, &object);
	error = keel_call(rig_binder, KEEL_MANAGER, RIG_REGISTER, &parcel, NULL);
	keel_parcel_free(&parcel);
	return error;
}

static _Noreturn void act(struct actor *self, const char *context,
			  const struct keel_options *options)
{
	if (context)
		enter_domain(context);
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	self->result = join(self, options);
	if (self->result == 0)
		rig_add_thread();
	for (;;) {
		sem_post(&self->done);
		wait_for(&self->ordered);
		self->result = self->task(self);
	}
}

void rig_begin(struct actor *actor, long (*task)(struct actor *self))
{
	actor->task = task;
	sem_post(&actor->ordered);
}

long rig_wait(struct actor *actor)
{
	for (;;) {
		struct timespec soon;

		clock_gettime(CLOCK_REALTIME, &soon);
		soon.tv_sec++;
		if (sem_timedwait(&actor->done, &soon) == 0)
			return actor->result;
		if (waitpid(-1, NULL, WNOHANG) > 0)
			errx(EXIT_FAILURE, "an actor has died");
	}
}

long rig_run(struct actor *actor, long (*task)(struct actor *self))
{
	rig_begin(actor, task);
	return rig_wait(actor);
}

struct actor *rig_try_actor(const char *context, size_t store_size, const char *label, int *error)
{
	struct actor *actor = rig_place(0);

	while (actor->pid) {
		if (++actor == actors + RIG_ACTORS)
			errx(EXIT_FAILURE, "there are too many actors");
	}
	*actor = (struct actor){.number = (unsigned int)(actor - actors)};
	sem_init(&actor->ordered, true, 0);
	sem_init(&actor->done, true, 0);
	sem_init(&actor->resumed, true, 0);

	pid_t pid = fork();

	if (pid < 0)
		err(EXIT_FAILURE, "cannot fork");
	if (pid == 0)
		act(actor, context, &(struct keel_options){RIG_DEVICE, store_size, label});
	actor->pid = pid;
	*error = (int)rig_wait(actor);
	if (*error)
		rig_kill(actor);
	return *error ? NULL : actor;
}

struct actor *rig_actor(const char *context, size_t store_size)
{
	int error = 0;
	struct actor *actor = rig_try_actor(context, store_size, NULL, &error);

	if (!actor)
		errx(EXIT_FAILURE, "cannot start an actor: %s", keel_strerror(error));
	return actor;
}

void rig_kill(struct actor *actor)
{
	kill(actor->pid, SIGKILL);
	waitpid(actor->pid, NULL, 0);
	actor->pid = 0;
}

struct actor *rig_place(unsigned int number)
{
	if (!actors)
		actors = rig_share(RIG_ACTORS * sizeof(*actors));
	return &actors[number];
}

struct actor *rig_manager(void)
{
	return rig_place(0);
}

/* With no binderfs there is one context, so the guest's own manager must give it up for good. */
static void borrow_the_only_context(void)
{
	if (symlink(KEEL_BINDER_DEVICE, RIG_DEVICE) && errno != EEXIST)
		err(EXIT_FAILURE, RIG_DEVICE);
	(void)!system("killall -q -KILL context-manager"); /* NOLINT(cert-env33-c) */
}

/* The mount is private, so it goes with the last actor. */
struct actor *rig_start(void)
{
	if ((mkdir(FOLDER, 0755) && errno != EEXIST) || unshare(CLONE_NEWNS))
		err(EXIT_FAILURE, FOLDER);
	if (mount("binder", FOLDER, "binder", 0, NULL)) {
		if (errno != ENODEV)
			err(EXIT_FAILURE, "cannot mount binderfs on " FOLDER);
		borrow_the_only_context();
	}
	/* As Android's init does: the driver sets the priority of a thread that serves. */
	setrlimit(RLIMIT_NICE, &(struct rlimit){40, 40});
	return rig_actor(NULL, 0);
}
