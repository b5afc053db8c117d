// SPDX-License-Identifier: BSD-3-Clause
/* The workloads of `keel bench trellis`. The stock kernel runs this built with -fno-trellis. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <keel/authority.h>
#include <keel/trellis.h>
#include <trellis.h>

#include "harness.h"

#define UPPER __attribute__((trellis_level(1), noinline))
#define CREDENTIAL "secret"
#define PAGE ((size_t)4096)
#define LIVE_BLOCKS 1024

static char *upper_data;
static size_t upper_size;

const char *trellis_credential(int level)
{
	(void)level;
	return CREDENTIAL;
}

UPPER static void touch(void)
{
	++*(volatile char *)upper_data;
}

#ifdef __TRELLIS__

UPPER static void make_upper(size_t size)
{
	upper_data = trellis_malloc(size);
	upper_size = size;
	require(upper_data, "trellis_malloc");
	memset(upper_data, 1, size);
}

UPPER static void free_upper(unsigned int unused)
{
	(void)unused;
	trellis_free(upper_data);
}

static void call_upward(unsigned int count)
{
	while (count--)
		touch();
}

static struct keel_ticket ticket;

static void fetch_ticket(unsigned int unused)
{
	(void)unused;
	require(!prctl(KEEL_PR_TRELLIS, KEEL_TRELLIS_CHALLENGE, &ticket, 1, 0) &&
			keel_authorise(&ticket, NULL, CREDENTIAL) == KEEL_GRANTED,
		"asking for a ticket");
}

static void redeem_ticket(unsigned int unused)
{
	(void)unused;
	require(!prctl(KEEL_PR_TRELLIS, KEEL_TRELLIS_REDEEM, &ticket, 0, 0), "redeeming a ticket");
}

static void open_lease(unsigned int unused)
{
	fetch_ticket(unused);
	redeem_ticket(unused);
}

#else /* a level's least: one page of code, and one range for its data, heap and stack */

static char *upper_code;

static char *resident(size_t size)
{
	/* The page before it and the one after keep mprotect from merging or splitting anything. */
	char *area = mmap(NULL, size + 2 * PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	require(area != MAP_FAILED && !mprotect(area + PAGE, size, PROT_READ | PROT_WRITE), "mmap");
	return memset(area + PAGE, 1, size);
}

static void make_upper(size_t size)
{
	upper_code = resident(PAGE);
	upper_data = resident(size);
	upper_size = size;
}

static void free_upper(unsigned int unused)
{
	(void)unused;
	munmap(upper_code - PAGE, 3 * PAGE);
	munmap(upper_data - PAGE, upper_size + 2 * PAGE);
}

static void protect(int code, int data)
{
	require(!mprotect(upper_code, PAGE, code) && !mprotect(upper_data, upper_size, data),
		"mprotect");
}

static void call_upward(unsigned int count)
{
	while (count--) {
		protect(PROT_READ | PROT_EXEC, PROT_READ | PROT_WRITE);
		touch();
		protect(PROT_NONE, PROT_NONE);
	}
}

#endif

static void make_64_kib(unsigned int unused)
{
	(void)unused;
	make_upper((size_t)64 << 10);
}

static void make_64_mib(unsigned int unused)
{
	(void)unused;
	make_upper((size_t)64 << 20);
}

/* Replaces a random one of the live blocks, with sizes spread evenly over the octaves to 2 KiB. */
UPPER static void allocate(unsigned int count)
{
	static char *blocks[LIVE_BLOCKS];
	static uint32_t random = 1;

	while (count--) {
		random = random * 1664525 + 1013904223;

		char **block = &blocks[random >> 22];
		size_t least = (size_t)8 << (random >> 19 & 7);

		trellis_free(*block);
		*block = trellis_malloc(least + (random >> 8 & (least - 1)));
		*(volatile char *)*block = 1;
	}
}

static void run_program(unsigned int count, char *const arguments[])
{
	int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);

	while (count--) {
		int status = 1;
		pid_t child = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */

		if (child == 0) {
			// NOLINTNEXTLINE(clang-analyzer-unix.Vfork): it changes no memory
			dup2(dup2(nothing, STDIN_FILENO), STDOUT_FILENO);
			execv(arguments[0], arguments);
			_exit(127);
		}
		require(waitpid(child, &status, 0) == child && status == 0, arguments[0]);
	}
	close(nothing);
}

static void load_store(unsigned int count)
{
	run_program(count, (char *[]){"/bench/store", NULL});
}

static void load_lua(unsigned int count)
{
	run_program(count, (char *[]){"/bench/lua", "-e", "", NULL});
}

static void run_lua(unsigned int count)
{
	run_program(count, (char *[]){"/bench/lua", "/bench/workload.lua", NULL});
}

static const struct workload workloads[] = {
	{"switch-64k", 1000, call_upward, make_64_kib, free_upper},
	{"switch-64m", 100, call_upward, make_64_mib, free_upper},
	{"allocate", 100000, allocate, NULL, NULL},
	{"load-store", 20, load_store, NULL, NULL},
	{"load-lua", 20, load_lua, NULL, NULL},
	{"run-lua", 1, run_lua, NULL, NULL},
#ifdef __TRELLIS__
	{"ticket-pam", 1, open_lease, NULL, NULL},
	{"ticket-optee", 1, open_lease, NULL, NULL},
	{"ticket-check", 1, redeem_ticket, fetch_ticket, NULL},
#endif
};

int main(int argc, char **argv)
{
	return run_workloads("trellis", argc, argv, workloads,
			     sizeof(workloads) / sizeof(workloads[0]));
}
