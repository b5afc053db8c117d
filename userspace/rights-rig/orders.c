// SPDX-License-Identifier: BSD-3-Clause
/* The usual orders: each has a half in the script and a half in the actor. */
#include "rig.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int64_t rig_ask(const struct actor *service, const char *uri)
{
	struct keel_parcel request = {0};
	struct keel_message reply;

	if (uri)
		keel_put_string(&request, uri);

	int64_t result =
		keel_call(rig_binder, rig_handles[service->number], RIG_ASK, &request, &reply);

	if (result == 0)
		result = keel_get_u32(&reply);
	keel_message_free(&reply);
	keel_parcel_free(&request);
	return result;
}

int rig_send_handle(const struct actor *service, const struct actor *receiver,
		    struct keel_terms *terms)
{
	struct keel_parcel parcel = {0};

	keel_put_u32(&parcel, service->number);
	keel_put_handle(&parcel, rig_handles[service->number], terms);

	int error =
		keel_call(rig_binder, rig_handles[receiver->number], RIG_RECEIVE, &parcel, NULL);

	keel_parcel_free(&parcel);
	return error;
}

static long order(struct actor *actor, long (*task)(struct actor *self),
		  const struct actor *service, struct keel_terms *terms)
{
	actor->service = service;
	actor->terms = terms ? *terms : (struct keel_terms){0};
	if (actor->terms.uri) {
		snprintf(actor->uri, sizeof(actor->uri), "%s", actor->terms.uri);
		actor->terms.uri = actor->uri;
	}

	long result = rig_run(actor, task);

	if (terms) {
		actor->terms.uri = terms->uri;
		*terms = actor->terms;
	}
	return result;
}

static long introduce(struct actor *self)
{
	return rig_send_handle(self->service, self->receiver, NULL);
}

void rig_introduce(struct actor *actor, const struct actor *service)
{
	if (actor == rig_manager() || service == rig_manager())
		return;
	rig_manager()->receiver = actor;
	rig_require(order(rig_manager(), introduce, service, NULL), "passing a handle");
}

static long pass(struct actor *self)
{
	return rig_send_handle(self->service, self->receiver, &self->terms);
}

int rig_pass(struct actor *giver, struct actor *receiver, const struct actor *service,
	     struct keel_terms *terms)
{
	rig_introduce(giver, receiver);
	giver->receiver = receiver;
	return (int)order(giver, pass, service, terms);
}

static long give(struct actor *self)
{
	return keel_give(rig_binder, rig_handles[self->service->number],
			 rig_handles[self->receiver->number], &self->terms);
}

int rig_give(struct actor *giver, struct actor *receiver, const struct actor *service,
	     struct keel_terms *terms)
{
	rig_introduce(giver, receiver);
	giver->receiver = receiver;
	return (int)order(giver, give, service, terms);
}

uint64_t rig_delegate(struct actor *giver, struct actor *receiver, const struct actor *service,
		      struct keel_terms terms)
{
	rig_require(rig_pass(giver, receiver, service, &terms), "giving rights");
	return terms.grant;
}

uint64_t rig_grant(struct actor *receiver, const struct actor *service, struct keel_terms terms)
{
	terms.flags |= KEEL_AS_MANAGER;
	return rig_delegate(rig_manager(), receiver, service, terms);
}

static long narrow(struct actor *self)
{
	return keel_narrow(rig_binder, self->terms.grant, self->terms.rights,
			   self->terms.lifetime_ms);
}

int rig_narrow(struct actor *actor, uint64_t grant, uint32_t keep, uint64_t lifetime_ms)
{
	struct keel_terms terms = {.grant = grant, .rights = keep, .lifetime_ms = lifetime_ms};

	return (int)order(actor, narrow, NULL, &terms);
}

static long take_back(struct actor *self)
{
	return keel_revoke(rig_binder, self->terms.grant);
}

int rig_revoke(struct actor *actor, uint64_t grant)
{
	return (int)order(actor, take_back, NULL, &(struct keel_terms){.grant = grant});
}

static long release(struct actor *self)
{
	uint32_t handle = rig_handles[self->service->number];

	rig_handles[self->service->number] = 0;
	return keel_release(rig_binder, handle);
}

void rig_release(struct actor *actor, const struct actor *service)
{
	rig_require(order(actor, release, service, NULL), "releasing a handle");
}

static long ask(struct actor *self)
{
	int64_t answer = rig_ask(self->service, self->terms.uri);

	/* A 32-bit result has no room for every right beside the errors. */
	self->terms.rights = (uint32_t)answer;
	return answer < 0 ? (long)answer : 0;
}

uint32_t rig_rights(struct actor *actor, const struct actor *service, const char *uri)
{
	rig_require(order(actor, ask, service, &(struct keel_terms){.uri = uri}),
		    "calling the service");
	return actor->terms.rights;
}

static long ask_to_pause(struct actor *self)
{
	return keel_call(rig_binder, rig_handles[self->service->number], RIG_PAUSE, NULL, NULL);
}

void rig_pause(struct actor *service)
{
	rig_require(order(rig_manager(), ask_to_pause, service, NULL), "pausing the service");
	service->seen_count = 0;
}

static long queue(struct actor *self)
{
	return keel_call_one_way(rig_binder, rig_handles[self->service->number], RIG_ASK, NULL);
}

void rig_queue(struct actor *actor, const struct actor *service)
{
	rig_require(order(actor, queue, service, NULL), "making a one-way call");
}

void rig_resume(struct actor *service, unsigned int calls)
{
	sem_post(&service->resumed);
	for (int tries = 0; __atomic_load_n(&service->seen_count, __ATOMIC_ACQUIRE) < calls;
	     tries++) {
		if (tries == 60000)
			errx(EXIT_FAILURE, "a queued call was never delivered");
		usleep(1000);
	}
}

long rig_cells_used(pid_t service)
{
	FILE *file = fopen("/proc/keel/stores", "re");
	char line[4096];
	long used = -1;

	if (!file)
		err(EXIT_FAILURE, "cannot read /proc/keel/stores");
	while (fgets(line, sizeof(line), file)) {
		if (strtol(line + strcspn(line, "\t"), NULL, 10) == service)
			used = strtol(strrchr(line, '\t'), NULL, 10);
	}
	fclose(file);
	return used;
}
