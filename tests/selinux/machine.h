/* SPDX-License-Identifier: BSD-3-Clause */
/* A monitor with its services, and a kernel's way of asking. Files come from $KEEL_FIXTURES. */
#ifndef TESTS_SELINUX_MACHINE_H
#define TESTS_SELINUX_MACHINE_H

#include "host.h"
#include "test.h"

#define RAM UINT64_C(0x40000000)
#define PUBLISHED (RAM + 0x4000)
#define ROOTS (RAM + 0x40000)
#define BUFFER (RAM + 0x80000) /* eight pages of data */
#define OWN (RAM + 0x100000)

enum kernel_classes {
	FILE_CLASS = 1,
	PROCESS_CLASS,
	UNKNOWN_CLASS,
};

enum file_permissions {
	IOCTL = 1,
	UNKNOWN = 2,
	WRITE = 4,
	READ = 8,
};

struct bytes {
	uint8_t *at;
	size_t size;
};

extern const struct keel_policy *published;
extern const struct keel_log *refusals;

struct bytes fixture(const char *name);

void power_on(const char *authority);
void lock(void);
/* Both of those, then the first policy. */
void boot(void);

struct reply call_on(unsigned int cpu, uintptr_t number, uint64_t a, uint64_t b, uint64_t c);
/* On CPU 0. Fails the test unless a refusal is logged, and leaves the published pages alone. */
struct reply call(uintptr_t number, uint64_t a, uint64_t b, uint64_t c);
#define manage(step, a, b) call(KEEL_CALL_MANAGE_POLICY, KEEL_STEP_##step, a, b)
#define OK(reply) expect_ok(reply, #reply, __FILE__, __LINE__)
#define REFUSED(expected, reply) EXPECT_EQ((reply).status, expected)
uint64_t expect_ok(struct reply reply, const char *text, const char *file, int line);

/* Puts it in BUFFER, and returns its size. */
size_t put(const void *bytes, size_t size);
size_t put_text(const char *text);

struct reply stage(enum keel_step begin, struct bytes image);
struct reply load_policy(const char *name);
struct reply add_module(const char *name);

struct reply find_sid(const char *text, bool even_invalid);
uint32_t domain(const char *type);
uint32_t object(const char *type);
const char *text_of(uint64_t which);

/* As the kernel reads the cache. */
bool cached(uint64_t question, struct keel_answer *answer);
struct keel_answer decide(uint64_t question);
struct keel_answer ask(uint64_t question, const char *name);
uint32_t file_access(uint32_t source, uint32_t target);

uint64_t new_space(bool forked);
uint32_t domain_of(uint64_t space);
/* Runs a new space in `init`, or in `daemon` by way of that. */
uint64_t start_init(void);
uint64_t start_daemon(void);

#endif
