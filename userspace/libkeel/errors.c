// SPDX-License-Identifier: BSD-3-Clause
#include <errno.h>
#include <string.h>

#include <keel/binder.h>

static const struct {
	int number;
	const char *text;
} meanings[] = {
	{ENODEV, "the Binder device is missing or closed to this domain: mount binderfs, or name "
		 "another device"},
	{ENOSYS, "this kernel has no vault, or one of another version: boot it under Keel"},
	{ENOPKG, "no policy is in force, so there are no ceilings and no rights: boot with one"},
	{EOPNOTSUPP, "the object cannot have rights: its service must open a store, and must not "
		     "be the context manager's own object"},
	{EPERM, "not permitted: the policy must allow the call, only the context manager grants, "
		"and only a grant's holder, its givers and the manager take it back"},
	{EACCES, "the rights are not held: ask the context manager or a holder for them"},
	{ERANGE, "the rights exceed the policy's ceiling for the receiver's domain: give fewer, "
		 "use KEEL_AT_MOST, or raise the ceiling"},
	{ENOLINK, "the rights were given with KEEL_NO_DELEGATION: ask their giver to pass them on"},
	{EXDEV, "the rights were given with KEEL_SAME_APP: give them only within this app"},
	{ELOOP, "the rights have been delegated 8 times over: ask an earlier holder to give them"},
	{ESTALE, "the connection was opened before a fork, exec or setcon: open another"},
	{ESRCH, "the receiver has exited, changed its domain or released the handle"},
	{ENXIO, "the receiver has no handle to the object: send it one with keel_put_handle()"},
	{ENOENT, "there is no such grant: it has been revoked, has expired or was never given"},
	{EBADF, "there is no such handle or descriptor"},
	{EDQUOT, "this app has spent its quota: revoke some grants, release some handles, or have "
		 "the service open a larger store"},
	{ENOSPC, "no room in the vault, the service's store or its buffers: try later, or enlarge "
		 "the store (store_size) or the vault (the kernel argument keel.vault)"},
	{EMLINK, "too many grants of one thing to one holder, or too many parents: revoke earlier "
		 "ones, or give the rights in parts"},
	{EILSEQ, "the URI is empty or the prefix \"/\", has a \"..\" segment or has over 32 "
		 "slashes: normalise it"},
	{ENAMETOOLONG, "the URI is longer than 768 bytes: give a prefix of it"},
	{E2BIG, "a message gives rights with over 16 handles: send several"},
	{ECANCELED, "nothing was given, because the message failed for another reason"},
	{EMSGSIZE, "the message is over 256 KiB: send a descriptor instead"},
	{EBADMSG, "the message does not hold the item that was asked for"},
	{EPIPE, "the service has died, or there is no context manager: look it up again"},
	{ENODATA, "no service of that name is published: start it, or correct the name"},
	{ECONNREFUSED, "the context manager refused: /var/log/messages says why"},
	{EEXIST, "the object is published already: give each name an object of its own"},
	{EDEADLK, "the service is in this very process: call its handler directly"},
	{EBUSY, "the context already has a manager"},
	{EINVAL, "a handle, flag, label or store size is not valid: see <keel/binder.h>"},
};

const char *keel_strerror(int error)
{
	for (size_t i = 0; i < sizeof(meanings) / sizeof(*meanings); i++) {
		if (meanings[i].number == -error)
			return meanings[i].text;
	}
	return strerror(-error);
}
