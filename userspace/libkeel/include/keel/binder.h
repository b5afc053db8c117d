/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Binder calls that carry rights. docs/capabilities.md has the model and an example.
 *
 * A function that returns int returns 0 or a negative errno, which keel_strerror() explains. Any
 * number of threads may share a connection. It belongs to the process and the domain that opened
 * it: after fork or setcon, open another.
 */
#ifndef KEEL_BINDER_H
#define KEEL_BINDER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include <keel/rights.h>

#define KEEL_BINDER_DEVICE "/dev/binder"
#define KEEL_MANAGER 0U /* the handle of the context manager; it carries no rights */
#define KEEL_ALL_RIGHTS 0xffffffffU

/* The cause and the remedy, for a negative errno from this library. */
const char *keel_strerror(int error);

/* Connections */

struct keel_binder;

struct keel_options {
	const char *device; /* NULL for KEEL_BINDER_DEVICE */
	/*
	 * A service that checks rights needs a store, which holds every capability to its objects:
	 * a multiple of KEEL_STORE_UNIT, up to KEEL_STORE_MAX. One unit suits about 200 clients.
	 */
	size_t store_size;
	const char *label; /* the context that ceilings name; NULL for the process's own */
};

/* `options` may be NULL. Asking for a store gives -ENOSYS if the kernel is not Keel's. */
int keel_open(const struct keel_options *options, struct keel_binder **binder);
/* No other thread may be using it. Every handle is released, and every object dies. */
void keel_close(struct keel_binder *binder);
/* For poll(). It is readable when keel_serve_one() has work. */
int keel_descriptor(const struct keel_binder *binder);

/* Writing a message. Start from {0}. A fault is remembered, and returned when it is sent. */

struct keel_object;

#define KEEL_PARCEL_MAX (256U << 10)

struct keel_parcel {
	char *data;
	size_t size, capacity;
	uint64_t *offsets;
	size_t objects;
	int error;
};

void keel_put_u32(struct keel_parcel *parcel, uint32_t value);
void keel_put_u64(struct keel_parcel *parcel, uint64_t value);
void keel_put_bytes(struct keel_parcel *parcel, const void *bytes, size_t size);
void keel_put_string(struct keel_parcel *parcel, const char *text);
void keel_put_descriptor(struct keel_parcel *parcel, int descriptor);
/* One of this process's own objects. The receiver gets a handle with no rights. */
void keel_put_object(struct keel_parcel *parcel, struct keel_object *object);
/*
 * With NULL the receiver gets the handle and no rights. Otherwise sending the parcel gives rights
 * as keel_give() does and fills in `terms`, which must live until then. If one gift is refused, the
 * whole message fails and gives nothing.
 */
void keel_put_handle(struct keel_parcel *parcel, uint32_t handle, struct keel_terms *terms);
/* Leaves it empty, and ready for use again. */
void keel_parcel_free(struct keel_parcel *parcel);

/* Reading one. Past the end, or on the wrong kind of item, these set `error` and give 0, "" or -1.
 */

struct keel_message {
	struct keel_binder *binder;
	const char *data;
	size_t size, at;
	const uint64_t *offsets;
	size_t objects, objects_taken;
	int error;
};

uint32_t keel_get_u32(struct keel_message *message);
uint64_t keel_get_u64(struct keel_message *message);
/* These two point into the message. */
const void *keel_get_bytes(struct keel_message *message, size_t *size);
const char *keel_get_string(struct keel_message *message);
/* A new descriptor, for the caller to close. */
int keel_get_descriptor(struct keel_message *message);
/* A reference that lasts until keel_release(). One object has one handle in each connection. */
uint32_t keel_get_handle(struct keel_message *message);
/* For a reply. The library frees a call's message. */
void keel_message_free(struct keel_message *message);

/* Calling. `request` and `reply` may be NULL. */

/* Serves nested calls while it waits. Returns the handler's error, or -EPIPE if the service died.
 */
int keel_call(struct keel_binder *binder, uint32_t handle, uint32_t code,
	      const struct keel_parcel *request, struct keel_message *reply);
int keel_call_one_way(struct keel_binder *binder, uint32_t handle, uint32_t code,
		      const struct keel_parcel *request);
/* With the last reference go the handle's rights. What was delegated from them remains. */
int keel_release(struct keel_binder *binder, uint32_t handle);

struct keel_watcher {
	void (*died)(struct keel_watcher *watcher);
	void *data;
};

/* A serving thread calls `died` once, if the object dies while the handle lasts. One for a handle.
 */
int keel_watch(struct keel_binder *binder, uint32_t handle, struct keel_watcher *watcher);

/* Serving */

struct keel_incoming {
	struct keel_object *object;
	uint32_t code;
	bool one_way;
	struct keel_message message;

	/* The kernel's word, not the monitor's. A one-way call has pid 0. */
	pid_t pid;
	uid_t uid;
	const char *context; /* NULL unless the object wants it */

	uint32_t hold; /* private, like the rest */
	uint32_t serial;
	bool answered;
};

/* Must outlive the connection, once it has been sent. */
struct keel_object {
	/* Unless it has called keel_reply(), its result, 0 or a negative errno, is the reply. */
	int (*handle)(struct keel_incoming *call);
	void *data;
	bool wants_context; /* Linux 4.9's own driver gives none */
};

/* Makes `object` the one behind KEEL_MANAGER. The policy must allow binder set_context_mgr. */
int keel_become_manager(struct keel_binder *binder, struct keel_object *object);
/* For the context manager alone, to check that a service publishes an object of its own. */
int keel_owner(struct keel_binder *binder, uint32_t handle, pid_t *pid);
/* Waits for one call, death or other notice from the driver, and handles it. A signal gives -EINTR.
 */
int keel_serve_one(struct keel_binder *binder);
/* Returns only on an error. Each thread that calls it serves one call at a time. */
int keel_serve(struct keel_binder *binder);
/* Ends the call: its message and its rights are gone. A refused gift fails the caller's call too.
 */
int keel_reply(struct keel_incoming *call, const struct keel_parcel *reply);

/* Checking. These make no system call, and tell what the caller holds at this moment. */

uint32_t keel_caller_rights(const struct keel_incoming *call);
/* Those over the whole object, and those over this URI or a prefix of it. Decode the URI first. */
uint32_t keel_caller_uri_rights(const struct keel_incoming *call, const char *uri);

static inline bool keel_caller_has(const struct keel_incoming *call, uint32_t rights)
{
	return (keel_caller_rights(call) & rights) == rights;
}

/* Giving and taking back */

/*
 * Delegates rights that `handle` has, or with KEEL_AS_MANAGER grants new ones, to the process that
 * owns the object behind `receiver`. That process must have a handle to the same object already.
 * Giving the same again returns the same grant, if it has one parent and no lifetime.
 */
int keel_give(struct keel_binder *binder, uint32_t handle, uint32_t receiver,
	      struct keel_terms *terms);
/* The same, to the holder of a grant that this process gave on `handle`, even one of no rights. */
int keel_give_more(struct keel_binder *binder, uint32_t handle, uint64_t earlier_grant,
		   struct keel_terms *terms);
/*
 * Both reach every descendant, and calls that are queued or being served. They are for the
 * grant's holder, its ancestors' holders and the context manager. -ENOENT means that it is gone
 * already. With a lifetime of 0 the expiry stays.
 */
int keel_narrow(struct keel_binder *binder, uint64_t grant, uint32_t keep, uint64_t lifetime_ms);
int keel_revoke(struct keel_binder *binder, uint64_t grant);

/* What a call on `handle` would carry now. `uri` may be NULL. */
int keel_rights_held(struct keel_binder *binder, uint32_t handle, const char *uri,
		     uint32_t *rights);
/* The next grant that this process holds or gave. Start from {0}. Returns 1, or 0 at the end. */
int keel_list(struct keel_binder *binder, struct keel_listed *listed);

#endif
