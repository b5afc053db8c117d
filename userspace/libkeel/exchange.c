// SPDX-License-Identifier: BSD-3-Clause
/* Binder's protocol: calls, replies, and whatever else the driver says meanwhile. */
#include "connection.h"

#include <errno.h>
#include <string.h>

#define UNDONE 1
#define ERRNO_MAX 4095

/*
 * The driver adds an item only while this much room is left, so a buffer of this size gets one.
 * That keeps the next call from being served inside the reply to the last.
 */
#define ONE_ITEM (2 * sizeof(uint32_t) + sizeof(struct binder_transaction_data_secctx))

enum goal {
	GOAL_SENT,
	GOAL_REPLY,
	GOAL_WORK,
};

struct exchange {
	struct keel_binder *binder;
	enum goal goal;
	int result;
	struct keel_message *reply;
	size_t written, size;
	char out[192];
};

static struct exchange *begin(struct exchange *exchange, struct keel_binder *binder, enum goal goal)
{
	exchange->binder = binder;
	exchange->goal = goal;
	exchange->result = UNDONE;
	exchange->reply = NULL;
	exchange->written = 0;
	exchange->size = 0;
	return exchange;
}

/* A command's number holds its argument's size. */
static inline void queue(struct exchange *exchange, uint32_t command, const void *argument)
{
	memcpy(&exchange->out[exchange->size], &command, sizeof(command));
	memcpy(&exchange->out[exchange->size + sizeof(command)], argument, _IOC_SIZE(command));
	exchange->size += sizeof(command) + _IOC_SIZE(command);
}

static void queue_free(struct exchange *exchange, const void *buffer)
{
	if (buffer)
		queue(exchange, BC_FREE_BUFFER, &(uint64_t){(uintptr_t)buffer});
}

static void queue_transaction(struct exchange *exchange, uint32_t command,
			      struct binder_transaction_data data, const struct keel_parcel *parcel)
{
	if (parcel) {
		data.data_size = parcel->size;
		data.offsets_size = parcel->objects * sizeof(*parcel->offsets);
		data.data.ptr.buffer = (uintptr_t)parcel->data;
		data.data.ptr.offsets = (uintptr_t)parcel->offsets;
	}
	queue(exchange, command, &data);
}

/* Returns the number of bytes read, or a negative errno. */
static int talk(struct exchange *exchange, void *in, size_t room)
{
	struct binder_write_read both = {
		.write_size = exchange->size,
		.write_consumed = exchange->written,
		.write_buffer = (uintptr_t)exchange->out,
		.read_size = room,
		.read_buffer = (uintptr_t)in,
	};
	int error = keel_ioctl(exchange->binder, BINDER_WRITE_READ, &both);

	exchange->written = both.write_consumed;
	if (exchange->written == exchange->size)
		exchange->written = exchange->size = 0;
	return error ? error : (int)both.read_consumed;
}

int keel_command(struct keel_binder *binder, uint32_t command, const void *argument)
{
	struct exchange exchange;

	queue(begin(&exchange, binder, GOAL_SENT), command, argument);
	return talk(&exchange, NULL, 0);
}

static struct keel_message message_of(struct keel_binder *binder,
				      const struct binder_transaction_data *data)
{
	return (struct keel_message){
		.binder = binder,
		.data = keel_pointer(data->data.ptr.buffer),
		.size = data->data_size,
		.offsets = keel_pointer(data->data.ptr.offsets),
		.objects = data->offsets_size / sizeof(uint64_t),
	};
}

static int take_reply(struct exchange *exchange, const struct binder_transaction_data *data)
{
	struct keel_message message = message_of(exchange->binder, data);
	int status = 0;

	if (data->flags & TF_STATUS_CODE) {
		status = (int)keel_get_u32(&message);
		if (status > 0 || status < -ERRNO_MAX || message.error)
			status = -EREMOTEIO;
	}
	if (exchange->reply && !status)
		*exchange->reply = message;
	else
		keel_message_free(&message);
	return status;
}

static int cause_of_failure(struct keel_binder *binder)
{
	struct binder_extended_error error = {0};

	keel_ioctl(binder, BINDER_GET_EXTENDED_ERROR, &error);
	return error.param < 0 ? error.param : -EIO;
}

static int answer(struct keel_incoming *call, const struct keel_parcel *reply, int status);

/* NOLINTBEGIN(misc-no-recursion): a call may be served inside another */
static void serve(struct keel_binder *binder, const struct binder_transaction_data_secctx *sent)
{
	const struct binder_transaction_data *data = &sent->transaction_data;
	struct keel_incoming call = {
		.object = data->target.ptr ? keel_pointer(data->target.ptr) : binder->manager,
		.code = data->code,
		.one_way = data->flags & TF_ONE_WAY,
		.message = message_of(binder, data),
		.pid = data->sender_pid,
		.uid = data->sender_euid,
		.context = keel_pointer(sent->secctx),
	};

	keel_accept_hold(&call, data->flags >> KEEL_TRANSACTION_HOLD_SHIFT);

	int status = call.object->handle(&call);

	if (!call.answered)
		answer(&call, NULL, status);
}

/* Returns the exchange's result, or UNDONE. */
static int obey(struct exchange *exchange, uint32_t command, const char *argument)
{
	int worked = exchange->goal == GOAL_WORK ? 0 : UNDONE;
	struct binder_transaction_data_secctx sent;
	uint64_t cookie = 0;

	switch (command) {
	case BR_TRANSACTION_COMPLETE:
		return exchange->goal == GOAL_SENT ? 0 : UNDONE;
	case BR_REPLY:
		memcpy(&sent, argument, _IOC_SIZE(BR_REPLY));
		return take_reply(exchange, &sent.transaction_data);
	case BR_TRANSACTION:
	case BR_TRANSACTION_SEC_CTX:
		sent.secctx = 0;
		memcpy(&sent, argument, _IOC_SIZE(command));
		serve(exchange->binder, &sent);
		return worked;
	case BR_DEAD_BINDER:
		memcpy(&cookie, argument, sizeof(cookie));
		keel_command(exchange->binder, BC_DEAD_BINDER_DONE, &cookie);
		((struct keel_watcher *)keel_pointer(cookie))->died(keel_pointer(cookie));
		return worked;
	case BR_INCREFS:
	case BR_ACQUIRE:
		/* After a failed command the driver takes no other until the failure is read. */
		if (exchange->size + sizeof(command) + _IOC_SIZE(command) <= sizeof(exchange->out))
			queue(exchange, command == BR_INCREFS ? BC_INCREFS_DONE : BC_ACQUIRE_DONE,
			      argument);
		return worked;
	case BR_RELEASE:
	case BR_DECREFS:
		return worked;
	case BR_DEAD_REPLY:
		return -EPIPE;
	case BR_FROZEN_REPLY:
		return -EAGAIN;
	case BR_FAILED_REPLY:
		return cause_of_failure(exchange->binder);
	case BR_ERROR:
		return -EIO;
	default:
		return UNDONE;
	}
}

static int finish(struct exchange *exchange)
{
	char in[ONE_ITEM + sizeof(uint32_t)];
	size_t room = exchange->goal == GOAL_REPLY ? sizeof(in) : ONE_ITEM;

	while (exchange->result == UNDONE) {
		int size = talk(exchange, in, room);

		if (size < 0 && (size != -EINTR || exchange->goal == GOAL_WORK))
			return size;
		for (int at = 0; at < size;) {
			uint32_t command = 0;

			memcpy(&command, &in[at], sizeof(command));

			int result = obey(exchange, command, &in[at + (int)sizeof(command)]);

			if (exchange->result == UNDONE)
				exchange->result = result;
			at += (int)(sizeof(command) + _IOC_SIZE(command));
		}
	}
	if (exchange->size)
		talk(exchange, NULL, 0);
	return exchange->result;
}

static int answer(struct keel_incoming *call, const struct keel_parcel *reply, int status)
{
	struct keel_parcel failure = {.data = (char *)&status, .size = sizeof(status)};
	struct binder_transaction_data data = {.flags = status ? TF_STATUS_CODE : 0};
	struct exchange exchange;

	call->answered = true;
	call->hold = 0;
	call->context = NULL;
	begin(&exchange, call->message.binder, GOAL_SENT);
	if (call->one_way)
		exchange.result = 0;
	else
		queue_transaction(&exchange, BC_REPLY, data, status ? &failure : reply);
	queue_free(&exchange, keel_message_end(&call->message));
	return finish(&exchange);
}
/* NOLINTEND(misc-no-recursion) */

int keel_reply(struct keel_incoming *call, const struct keel_parcel *reply)
{
	int status = reply ? reply->error : 0;

	if (call->answered)
		return -EALREADY;

	int error = answer(call, reply, status);

	if (error || status)
		return error ? error : status;
	return reply && reply->objects ? keel_parcel_refusal(reply) : 0;
}

static int transact(struct exchange *exchange, uint32_t handle, uint32_t code,
		    const struct keel_parcel *request)
{
	struct binder_transaction_data data = {
		.target.handle = handle,
		.code = code,
		.flags = exchange->goal == GOAL_SENT ? TF_ONE_WAY : TF_ACCEPT_FDS,
	};

	if (request && request->error)
		return request->error;
	queue_free(exchange,
		   __atomic_exchange_n(&exchange->binder->unfreed, NULL, __ATOMIC_ACQ_REL));
	queue_transaction(exchange, BC_TRANSACTION, data, request);
	return finish(exchange);
}

int keel_call(struct keel_binder *binder, uint32_t handle, uint32_t code,
	      const struct keel_parcel *request, struct keel_message *reply)
{
	struct exchange exchange;

	begin(&exchange, binder, GOAL_REPLY)->reply = reply;
	if (reply)
		*reply = (struct keel_message){.binder = binder};
	return transact(&exchange, handle, code, request);
}

int keel_call_one_way(struct keel_binder *binder, uint32_t handle, uint32_t code,
		      const struct keel_parcel *request)
{
	struct exchange exchange;

	return transact(begin(&exchange, binder, GOAL_SENT), handle, code, request);
}

int keel_release(struct keel_binder *binder, uint32_t handle)
{
	return keel_command(binder, BC_RELEASE, &handle);
}

int keel_watch(struct keel_binder *binder, uint32_t handle, struct keel_watcher *watcher)
{
	struct binder_handle_cookie request = {handle, (uintptr_t)watcher};

	return keel_command(binder, BC_REQUEST_DEATH_NOTIFICATION, &request);
}

int keel_serve_one(struct keel_binder *binder)
{
	struct exchange exchange;

	queue(begin(&exchange, binder, GOAL_WORK), BC_ENTER_LOOPER, "");
	return finish(&exchange);
}

int keel_serve(struct keel_binder *binder)
{
	struct exchange exchange;
	int error = keel_serve_one(binder);

	while (!error || error == -EINTR)
		error = finish(begin(&exchange, binder, GOAL_WORK));
	return error;
}
