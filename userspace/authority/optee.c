// SPDX-License-Identifier: BSD-3-Clause
/* Passes a request to the trusted application. The process's end closes what this opens. */
#include <fcntl.h>
#include <linux/tee.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <syslog.h>

#include <keel/counter.h>

#include "daemon.h"

#define DEVICE "/dev/tee0"
#define BYTES_16(n) (n) >> 8 & 0xff, (n)&0xff
#define BYTES_OF(low, middle, high, ...) \
	BYTES_16((low) >> 16), BYTES_16(low), BYTES_16(middle), BYTES_16(high), __VA_ARGS__
#define UUID_BYTES(fields) BYTES_OF(fields)

union message {
	struct keel_authority_request request;
	struct keel_authority_reply reply;
};

static int call(int device, unsigned long number, void *argument, size_t size)
{
	return ioctl(device, number, &(struct tee_ioctl_buf_data){(uintptr_t)argument, size});
}

static enum keel_verdict declined(const char *what, uint32_t result)
{
	syslog(LOG_AUTHPRIV | LOG_ERR, "cannot %s the trusted application: error %#x", what,
	       result);
	return KEEL_AUTHORITY_FAILED;
}

static enum keel_verdict invoke(int device, int buffer)
{
	struct tee_ioctl_open_session_arg opening = {.uuid = {UUID_BYTES(KEEL_TA_UUID)}};
	union {
		struct tee_ioctl_invoke_arg head;
		char room[sizeof(struct tee_ioctl_invoke_arg) + sizeof(struct tee_ioctl_param)];
	} command = {.head = {.func = KEEL_TA_REQUEST, .num_params = 1}};

	if (call(device, TEE_IOC_OPEN_SESSION, &opening, sizeof(opening)))
		return failed("open a session");
	if (opening.ret)
		return declined("load", opening.ret);
	command.head.session = opening.session;
	command.head.params[0] = (struct tee_ioctl_param){
		.attr = TEE_IOCTL_PARAM_ATTR_TYPE_MEMREF_INOUT,
		.b = sizeof(struct keel_authority_request),
		.c = (uint64_t)buffer,
	};
	if (call(device, TEE_IOC_INVOKE, &command, sizeof(command)))
		return failed("send a command");
	return command.head.ret ? declined("call", command.head.ret) : KEEL_GRANTED;
}

enum keel_verdict decide(struct keel_authority_request *request)
{
	struct tee_ioctl_shm_alloc_data buffer = {.size = sizeof(union message)};
	int device = open(DEVICE, O_RDWR | O_CLOEXEC);

	if (device < 0)
		return failed("open " DEVICE);

	int file = ioctl(device, TEE_IOC_SHM_ALLOC, &buffer);

	if (file < 0)
		return failed("allocate memory to share with OP-TEE");

	union message *shared =
		mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);

	if (shared == MAP_FAILED)
		return failed("map the memory shared with OP-TEE");
	shared->request = *request;

	enum keel_verdict verdict = invoke(device, buffer.id);

	if (verdict == KEEL_GRANTED) {
		verdict = (enum keel_verdict)shared->reply.verdict;
		request->ticket = shared->reply.ticket;
	}
	explicit_bzero(shared, sizeof(*shared));
	return verdict;
}
