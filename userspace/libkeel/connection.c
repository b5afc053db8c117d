// SPDX-License-Identifier: BSD-3-Clause
/* Opening the device, and the requests that are one ioctl each. */
#include "connection.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#define BUFFERS_SIZE (1U << 20)

int keel_ioctl(struct keel_binder *binder, unsigned long command, void *argument)
{
	int result = ioctl(binder->descriptor, command, argument);

	if (result >= 0)
		return result;
	result = -errno;
	/* The stock driver gives the same answer to a command that it does not know. */
	if (result == -EINVAL && _IOC_TYPE(command) == KEEL_IOCTL_TYPE &&
	    ioctl(binder->descriptor, KEEL_IOCTL_VERSION, 0) != KEEL_RIGHTS_VERSION)
		return -ENOSYS;
	return result;
}

static int open_store(struct keel_binder *binder, const struct keel_options *options)
{
	struct keel_store_request request = {options->store_size, (uintptr_t)options->label};
	int error = keel_ioctl(binder, KEEL_IOCTL_OPEN_STORE, &request);

	if (error)
		return error;

	void *store = mmap(NULL, options->store_size, PROT_READ, MAP_SHARED, binder->descriptor,
			   KEEL_STORE_OFFSET);

	if (store == MAP_FAILED)
		return -errno;
	binder->store = store;
	binder->store_size = options->store_size;
	if (binder->store->header.version != KEEL_STORE_VERSION)
		return -ENOSYS;
	binder->received = calloc(binder->store->header.cells, sizeof(*binder->received));
	return binder->received ? 0 : -ENOMEM;
}

static int connect_to(struct keel_binder *binder, const struct keel_options *options)
{
	binder->descriptor =
		open(options->device ? options->device : KEEL_BINDER_DEVICE, O_RDWR | O_CLOEXEC);
	if (binder->descriptor < 0)
		return errno == ENOENT || errno == EACCES ? -ENODEV : -errno;
	binder->buffers = mmap(NULL, BUFFERS_SIZE, PROT_READ, MAP_PRIVATE | MAP_NORESERVE,
			       binder->descriptor, 0);
	if (binder->buffers == MAP_FAILED)
		return -errno;
	return options->store_size ? open_store(binder, options) : 0;
}

int keel_open(const struct keel_options *options, struct keel_binder **binder)
{
	static const struct keel_options defaults;

	*binder = calloc(1, sizeof(**binder));
	if (!*binder)
		return -ENOMEM;
	(*binder)->buffers = MAP_FAILED;

	int error = connect_to(*binder, options ? options : &defaults);

	if (error) {
		keel_close(*binder);
		*binder = NULL;
	}
	return error;
}

void keel_close(struct keel_binder *binder)
{
	if (!binder)
		return;
	if (binder->store)
		munmap((void *)binder->store, binder->store_size);
	if (binder->buffers != MAP_FAILED)
		munmap(binder->buffers, BUFFERS_SIZE);
	if (binder->descriptor >= 0)
		close(binder->descriptor);
	free(binder->received);
	free(binder);
}

int keel_descriptor(const struct keel_binder *binder)
{
	return binder->descriptor;
}

int keel_become_manager(struct keel_binder *binder, struct keel_object *object)
{
	struct flat_binder_object flat = keel_flatten(object);
	int error = keel_ioctl(binder, BINDER_SET_CONTEXT_MGR_EXT, &flat);

	if (error == -EINVAL)
		error = keel_ioctl(binder, BINDER_SET_CONTEXT_MGR, NULL);
	if (!error)
		binder->manager = object;
	return error == -EACCES ? -EPERM : error;
}

int keel_owner(struct keel_binder *binder, uint32_t handle, pid_t *pid)
{
	int result = keel_ioctl(binder, KEEL_IOCTL_OWNER, &handle);

	*pid = result < 0 ? 0 : result;
	return result < 0 ? result : 0;
}

static int give(struct keel_binder *binder, struct keel_give_request request,
		struct keel_terms *terms)
{
	request.terms = (uintptr_t)terms;
	terms->grant = 0;
	terms->given = 0;
	terms->error = keel_ioctl(binder, KEEL_IOCTL_GIVE, &request);
	return terms->error;
}

int keel_give(struct keel_binder *binder, uint32_t handle, uint32_t receiver,
	      struct keel_terms *terms)
{
	return give(binder, (struct keel_give_request){.handle = handle, .to_owner_of = receiver},
		    terms);
}

int keel_give_more(struct keel_binder *binder, uint32_t handle, uint64_t earlier_grant,
		   struct keel_terms *terms)
{
	struct keel_give_request request = {.handle = handle, .to_holder_of = earlier_grant};

	if (!earlier_grant) {
		terms->error = -ENOENT;
		return terms->error;
	}
	return give(binder, request, terms);
}

int keel_narrow(struct keel_binder *binder, uint64_t grant, uint32_t keep, uint64_t lifetime_ms)
{
	struct keel_narrow_request request = {grant, lifetime_ms, keep, false};

	return keel_ioctl(binder, KEEL_IOCTL_NARROW, &request);
}

int keel_revoke(struct keel_binder *binder, uint64_t grant)
{
	struct keel_narrow_request request = {grant, 0, 0, true};

	return keel_ioctl(binder, KEEL_IOCTL_NARROW, &request);
}

int keel_rights_held(struct keel_binder *binder, uint32_t handle, const char *uri, uint32_t *rights)
{
	struct keel_held_request request = {(uintptr_t)uri, handle, 0};
	int error = keel_ioctl(binder, KEEL_IOCTL_HELD, &request);

	*rights = request.rights;
	return error;
}

int keel_list(struct keel_binder *binder, struct keel_listed *listed)
{
	return keel_ioctl(binder, KEEL_IOCTL_LIST, listed);
}
