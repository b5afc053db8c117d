/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Real processes on a Binder context of their own, each doing what one script tells it. The
 * selftest, the tests and the benchmark of rights are such scripts. Whatever should not fail
 * ends the program with a message. The script must run as root, in the shell's domain.
 */
#ifndef RIGHTS_RIG_H
#define RIGHTS_RIG_H

#include <semaphore.h>

#include <keel/binder.h>

#define RIG_ACTORS 24
#define RIG_SEEN 64
#define RIG_DEVICE "/dev/keel-rig/binder"

/* The default policy lets these hold the low 8 rights over a service in the shell's domain. */
#define RIG_APP "u:r:untrusted_app:s0:c1,c257"
#define RIG_OTHER_APP "u:r:untrusted_app:s0:c2,c258"

enum rig_code {
	RIG_REGISTER = 1,
	RIG_RECEIVE, /* an actor's number, and a handle to its object */
	RIG_ASK,     /* an optional URI -> the caller's rights, which are also added to `seen` */
	RIG_PAUSE,
	RIG_CUSTOM, /* and up: for the actor's `handler` */
};

/* In memory that every process shares. Each actor has one object, and one thread that serves it. */
struct actor {
	unsigned int number;
	pid_t pid;
	int (*handler)(struct keel_incoming *call);
	uint32_t seen[RIG_SEEN];
	unsigned int seen_count;

	/* The order in hand. */
	long (*task)(struct actor *self);
	const struct actor *service;
	const struct actor *receiver;
	struct keel_terms terms;
	char uri[KEEL_URI_MAX + 64];
	long result;
	sem_t ordered, done, resumed;
};

/* Within an actor. */
extern struct keel_binder *rig_binder;
extern uint32_t rig_handles[RIG_ACTORS];
void rig_add_thread(void);
int64_t rig_ask(const struct actor *service, const char *uri);
int rig_send_handle(const struct actor *service, const struct actor *receiver,
		    struct keel_terms *terms);

/* Ends the program if `result` is a negative errno, and otherwise returns it. */
long rig_require(long result, const char *what);
/* Zeroed, and shared with the actors that start later. */
void *rig_share(size_t size);

/* Both return the context manager. */
struct actor *rig_start(void);
struct actor *rig_manager(void);
/* A new actor takes the first free place, so a script can name it to those that start earlier. */
struct actor *rig_place(unsigned int number);
/* With no context it stays in the shell's. On failure: NULL, and a negative errno in `error`. */
struct actor *rig_try_actor(const char *context, size_t store_size, const char *label, int *error);
struct actor *rig_actor(const char *context, size_t store_size);
void rig_kill(struct actor *actor);

long rig_run(struct actor *actor, long (*task)(struct actor *self));
void rig_begin(struct actor *actor, long (*task)(struct actor *self));
long rig_wait(struct actor *actor);

/* The manager passes `actor` a handle to `service`'s object, with no rights. */
void rig_introduce(struct actor *actor, const struct actor *service);
/* In a transaction, and by the direct call. Both fill in `terms`, and return their error. */
int rig_pass(struct actor *giver, struct actor *receiver, const struct actor *service,
	     struct keel_terms *terms);
int rig_give(struct actor *giver, struct actor *receiver, const struct actor *service,
	     struct keel_terms *terms);
/* These must succeed, and return the grant. */
uint64_t rig_grant(struct actor *receiver, const struct actor *service, struct keel_terms terms);
uint64_t rig_delegate(struct actor *giver, struct actor *receiver, const struct actor *service,
		      struct keel_terms terms);
int rig_narrow(struct actor *actor, uint64_t grant, uint32_t keep, uint64_t lifetime_ms);
int rig_revoke(struct actor *actor, uint64_t grant);
void rig_release(struct actor *actor, const struct actor *service);

/* The rights that the service finds in a call from `actor`. */
uint32_t rig_rights(struct actor *actor, const struct actor *service, const char *uri);
/* One-way calls to a paused service wait in the driver. Resuming waits for `calls` of them. */
void rig_pause(struct actor *service);
void rig_queue(struct actor *actor, const struct actor *service);
void rig_resume(struct actor *service, unsigned int calls);

/* The cells in use in the service's store, once all that has ended is reclaimed; or -1. */
long rig_cells_used(pid_t service);

#endif
