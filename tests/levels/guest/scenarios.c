// SPDX-License-Identifier: BSD-3-Clause
/* The kernel's interface for levels, with no compiler or runtime between. One scenario a run. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <keel/authority.h>
#include <keel/trellis.h>

// NOLINTBEGIN(performance-no-int-to-ptr): addresses are what this is about

#define PAGE 4096UL
#define SLOT KEEL_SLOT_SIZE
#define HEAP_SIZE (4 * SLOT)
#define GUARD_STRIDE (16 * PAGE)
#define SHORT_LEASE_US 1000000 /* test_levels.py enrols the realm "brief" with it */

#define EXPECT(condition)                                                                         \
	((condition) ? (void)0                                                                    \
		     : (fprintf(stderr, "line %d: %s (errno %d)\n", __LINE__, #condition, errno), \
			_exit(1)))
#define FAILS(call, error) EXPECT((call) == -1 && errno == (error))

/* Two roles that are incomparable, and one above both. */
enum {
	CLERK = 1,
	AUDITOR,
	OWNER,
};

enum {
	CODE,
	DATA,
	CONSTANTS,
	CLERK_HEAP,
	AUDITOR_HEAP,
	OWNER_STACKS,
	RANGES,
};

static struct keel_range ranges[RANGES];
static struct keel_program program;
static _Thread_local sigjmp_buf after_fault;

static long ask(enum keel_trellis_request request, uintptr_t a, uintptr_t b)
{
	return prctl(KEEL_PR_TRELLIS, request, a, b, 0);
}

static long go(unsigned int level, unsigned int keep)
{
	return ask(KEEL_TRELLIS_SWITCH, level, keep);
}

static volatile char *start_of(int range)
{
	return (char *)(uintptr_t)ranges[range].start;
}

static void on_fault(int number)
{
	siglongjmp(after_fault, number);
}

/* -1 if it faults. */
static int load(volatile char *address)
{
	return sigsetjmp(after_fault, 1) ? -1 : *address;
}

static bool store(volatile char *address, char value)
{
	if (sigsetjmp(after_fault, 1))
		return false;
	*address = value;
	return true;
}

static int seven(void)
{
	return 7;
}

static int call_at(int range)
{
	uintptr_t thumb = (uintptr_t)seven & 1;

	return sigsetjmp(after_fault, 1) ? -1
					 : ((int (*)(void))((uintptr_t)start_of(range) | thumb))();
}

static void describe(void)
{
	char *area = mmap(NULL, 3 * SLOT, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char *image = area + SLOT + 5 * PAGE;
	uintptr_t start = (uintptr_t)image;

	EXPECT(area != MAP_FAILED && !mprotect(image, 4 * PAGE, PROT_READ | PROT_WRITE));
	memcpy(image, (void *)((uintptr_t)seven & ~1UL), 64);
	memset(image + PAGE, 'd', 3 * PAGE);
	ranges[CODE] = (struct keel_range){start, PAGE, PAGE, 0, OWNER, KEEL_RANGE_EXECUTE};
	ranges[DATA] = (struct keel_range){start + PAGE, 2 * PAGE, 10, 0, OWNER, KEEL_RANGE_WRITE};
	ranges[CONSTANTS] = (struct keel_range){start + 3 * PAGE, PAGE, PAGE, 0, OWNER, 0};
	ranges[CLERK_HEAP] = (struct keel_range){0, HEAP_SIZE, 0, 0, CLERK, KEEL_RANGE_WRITE};
	ranges[AUDITOR_HEAP] = (struct keel_range){0, HEAP_SIZE, 0, 0, AUDITOR, KEEL_RANGE_WRITE};
	ranges[OWNER_STACKS] =
		(struct keel_range){0, SLOT, 0, GUARD_STRIDE, OWNER, KEEL_RANGE_WRITE};
	program = (struct keel_program){
		KEEL_TRELLIS_VERSION, RANGES, (uintptr_t)ranges, "scenarios", {0x1, 0x3, 0x5, 0xf}};
}

static long enter_program(void)
{
	return ask(KEEL_TRELLIS_REGISTER, (uintptr_t)&program, 0);
}

static struct keel_ticket ticket_for(unsigned int level)
{
	struct keel_ticket ticket;

	EXPECT(!ask(KEEL_TRELLIS_CHALLENGE, (uintptr_t)&ticket, level));
	EXPECT(keel_authorise(&ticket, NULL, "secret") == KEEL_GRANTED);
	return ticket;
}

static void lease(unsigned int level)
{
	struct keel_ticket ticket = ticket_for(level);

	EXPECT(!ask(KEEL_TRELLIS_REDEEM, (uintptr_t)&ticket, 0));
}

static void start_as(unsigned int level)
{
	EXPECT(!enter_program());
	lease(level);
	EXPECT(go(level, 0) == 0);
}

static void expect_success_of(pid_t child)
{
	int status = 1;

	EXPECT(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

static void contents(void)
{
	EXPECT(!enter_program());
	EXPECT(load(start_of(DATA)) == -1 && call_at(CODE) == -1);
	FAILS(go(OWNER, 0), EKEYEXPIRED);
	lease(OWNER);
	EXPECT(load(start_of(DATA)) == -1 && go(OWNER, 0) == 0);
	EXPECT(call_at(CODE) == 7 && !store(start_of(CODE), 0) && call_at(DATA) == -1);
	EXPECT(load(start_of(DATA) + 9) == 'd' && load(start_of(DATA) + 10) == 0);
	EXPECT(load(start_of(DATA) + PAGE) == 0 && store(start_of(DATA), 'x'));
	EXPECT(load(start_of(CONSTANTS)) == 'd' && !store(start_of(CONSTANTS), 0));
	EXPECT(load(start_of(CONSTANTS) + PAGE) == -1 && load(start_of(CODE) - 1) == -1);
	EXPECT(!store(start_of(OWNER_STACKS) + GUARD_STRIDE, 1));
	EXPECT(store(start_of(OWNER_STACKS) + GUARD_STRIDE + PAGE, 1));
	EXPECT(go(0, 0) == KEEL_STATE(OWNER, 1 << OWNER));
	EXPECT(load(start_of(DATA)) == -1 && call_at(CODE) == -1);
}

static void order(void)
{
	start_as(CLERK);
	EXPECT(store(start_of(CLERK_HEAP), 'c') && load(start_of(AUDITOR_HEAP)) == -1);
	FAILS(go(AUDITOR, KEEL_HOLD_ALL), EKEYEXPIRED);
	FAILS(go(OWNER, KEEL_HOLD_ALL), EKEYEXPIRED);
	FAILS(go(OWNER + 1, 0), EDOM);
	lease(OWNER);
	EXPECT(go(AUDITOR, 0) >= 0 && store(start_of(AUDITOR_HEAP), 'a'));
	EXPECT(load(start_of(CLERK_HEAP)) == -1);
	EXPECT(go(OWNER, 0) >= 0);
	EXPECT(load(start_of(CLERK_HEAP)) == 'c' && load(start_of(AUDITOR_HEAP)) == 'a');
}

static void holds_outlast_the_lease(void)
{
	start_as(OWNER);
	EXPECT(!ask(KEEL_TRELLIS_END_LEASES, 0, 0));
	EXPECT(go(0, KEEL_HOLD_ALL) >= 0 && load(start_of(DATA)) == -1);
	EXPECT(go(CLERK, KEEL_HOLD_ALL) >= 0 && go(OWNER, 0) >= 0 && load(start_of(DATA)) == 'd');
	EXPECT(go(CLERK, 0) >= 0 && ask(KEEL_TRELLIS_STATE, 0, 0) == KEEL_STATE(CLERK, 1 << CLERK));
	FAILS(go(OWNER, KEEL_HOLD_ALL), EKEYEXPIRED);
}

static void lease_expires(void)
{
	strncpy(program.realm, "brief", sizeof(program.realm));
	start_as(OWNER);
	usleep(SHORT_LEASE_US + 100000);
	EXPECT(load(start_of(DATA)) == 'd' && go(0, 0) >= 0);
	FAILS(go(OWNER, 0), EKEYEXPIRED);
}

static void tickets_are_bound(void)
{
	EXPECT(!enter_program());

	struct keel_ticket first = ticket_for(OWNER);
	struct keel_ticket second = ticket_for(OWNER);
	pid_t child = fork();

	if (!child) {
		(void)ticket_for(OWNER);
		FAILS(ask(KEEL_TRELLIS_REDEEM, (uintptr_t)&second, 0), EKEYREJECTED);
		_exit(0);
	}
	expect_success_of(child);
	FAILS(ask(KEEL_TRELLIS_APPROVE, (uintptr_t)&second, 0), EPERM);
	FAILS(ask(KEEL_TRELLIS_REDEEM, (uintptr_t)&first, 0), EKEYREJECTED);
	FAILS(ask(KEEL_TRELLIS_REDEEM, 0, 0), EFAULT);
	EXPECT(!ask(KEEL_TRELLIS_REDEEM, (uintptr_t)&second, 0));
}

static void system_calls(void)
{
	int ends[2];
	char *heap;

	start_as(CLERK);
	heap = (char *)start_of(CLERK_HEAP);
	EXPECT(!pipe(ends) && write(ends[1], "hello", 5) == 5);
	EXPECT(read(ends[0], heap + SLOT - 2, 5) == 5 && !memcmp(heap + SLOT - 2, "hello", 5));
	FAILS(syscall(SYS_futex, heap + PAGE, FUTEX_WAIT_PRIVATE, 1, NULL), EAGAIN);
	EXPECT(!ask(KEEL_TRELLIS_DISCARD, (uintptr_t)heap, SLOT));
	EXPECT(load(heap + SLOT - 1) == 0 && load(heap + SLOT) == 'l');
	FAILS(ask(KEEL_TRELLIS_DISCARD, (uintptr_t)heap, HEAP_SIZE + PAGE), ERANGE);
	FAILS(ask(KEEL_TRELLIS_DISCARD, (uintptr_t)start_of(DATA), PAGE), EACCES);
	FAILS(madvise(heap, PAGE, MADV_DONTFORK), EPERM);
	FAILS(ptrace(PTRACE_TRACEME, 0, 0, 0), EPERM);
}

/* New and old tables next to the zones, and far from them, must reach a view that exists. */
static void level_0_changes_while_raised(void)
{
	start_as(OWNER);
	for (size_t size = SLOT; size <= 256 * SLOT; size *= 4) {
		char *area = mmap(NULL, size, PROT_READ | PROT_WRITE,
				  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

		EXPECT(area != MAP_FAILED);
		madvise(area + size / 2, size / 2, MADV_HUGEPAGE);
		EXPECT(store(area, 1) && store(area + size - size / 4, 2));
		EXPECT(!mprotect(area, size, PROT_READ) && !store(area + size - size / 4, 3));
		EXPECT(!munmap(area, size) && load(area) == -1 &&
		       load(area + size - size / 4) == -1);
	}
}

static atomic_bool finished;
static atomic_long looks;
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

static void *pry(void *unused)
{
	EXPECT(ask(KEEL_TRELLIS_STATE, 0, 0) == 0);
	while (!finished) {
		pthread_mutex_lock(&turn);
		EXPECT(load(start_of(DATA)) == -1);
		FAILS(go(OWNER, KEEL_HOLD_ALL), EKEYEXPIRED);
		looks++;
		pthread_mutex_unlock(&turn);
	}
	return unused;
}

static void threads(void)
{
	pthread_t others[3];

	start_as(OWNER);
	EXPECT(!ask(KEEL_TRELLIS_END_LEASES, 0, 0));
	for (size_t i = 0; i < 3; i++)
		EXPECT(!pthread_create(&others[i], NULL, pry, NULL));
	while (looks < 300) {
		EXPECT(load(start_of(DATA)) == 'd');
		pthread_mutex_lock(&turn); /* which a stopped thread might hold for ever */
		pthread_mutex_unlock(&turn);
		sched_yield();
	}
	finished = true;
	for (size_t i = 0; i < 3; i++)
		pthread_join(others[i], NULL);
}

static void threads_on_one_cpu(void)
{
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(0, &one);
	EXPECT(!sched_setaffinity(0, sizeof(one), &one));
	threads();
}

static void *rise_and_stay(void *unused)
{
	EXPECT(go(OWNER, 0) == 0);
	for (looks++;;)
		*start_of(DATA) = 1;
	return unused;
}

static void exit_while_others_are_raised(void)
{
	pthread_t other;

	start_as(OWNER);
	for (int i = 0; i < 3; i++)
		EXPECT(!pthread_create(&other, NULL, rise_and_stay, NULL));
	while (looks < 3)
		EXPECT(!ask(KEEL_TRELLIS_DISCARD, (uintptr_t)start_of(DATA), PAGE));
}

static void forks(void)
{
	start_as(OWNER);
	EXPECT(store(start_of(CLERK_HEAP), 'p'));

	pid_t child = fork();

	if (!child) {
		EXPECT(load(start_of(CLERK_HEAP)) == 'p' && call_at(CODE) == 7);
		EXPECT(store(start_of(CLERK_HEAP), 'c') &&
		       go(0, 0) == KEEL_STATE(OWNER, 1 << OWNER));
		FAILS(go(OWNER, 0), EKEYEXPIRED);
		FAILS(munmap((char *)start_of(DATA), PAGE), EPERM);
		lease(CLERK);
		EXPECT(go(CLERK, 0) == 0 && load(start_of(CLERK_HEAP)) == 'c');
		_exit(0);
	}
	expect_success_of(child);
	EXPECT(load(start_of(CLERK_HEAP)) == 'p' && go(0, 0) >= 0);
	child = fork();
	if (!child)
		_exit(load(start_of(DATA)) != -1);
	expect_success_of(child);
}

static void after_exec(void)
{
	EXPECT(ask(KEEL_TRELLIS_STATE, 0, 0) == 0);
	FAILS(go(OWNER, 0), ESRCH);
	EXPECT(!enter_program());
	FAILS(go(OWNER, 0), EKEYEXPIRED);
}

static void spawns(void)
{
	pid_t child = 0;

	start_as(CLERK);

	char *arguments[] = {"/proc/self/exe",
			     strncpy((char *)start_of(CLERK_HEAP), "after_exec", PAGE), NULL};

	EXPECT(!ask(KEEL_TRELLIS_END_LEASES, 0, 0));
	EXPECT(!posix_spawn(&child, arguments[0], NULL, NULL, arguments, environ));
	expect_success_of(child);
	sched_yield();
	EXPECT(load(start_of(CLERK_HEAP)) == 'a');
	EXPECT(!execv(arguments[0], arguments));
}

#define REFUSES(change, error)                         \
	do {                                           \
		pid_t child = fork();                  \
		if (!child) {                          \
			change;                        \
			FAILS(enter_program(), error); \
			_exit(0);                      \
		}                                      \
		expect_success_of(child);              \
	} while (0)

static void *wait_for_ever(void *unused)
{
	pause();
	return unused;
}

static void bad_programs(void)
{
	pthread_t other;

	REFUSES(program.version++, EPROTONOSUPPORT);
	REFUSES(program.range_count = KEEL_RANGES_MAX + 1, E2BIG);
	REFUSES(program.ranges = 0, EFAULT);
	REFUSES(program.realm[0] = '/', EDOM);
	REFUSES(program.sees[CLERK] = 0xb, EDOM);
	REFUSES(ranges[CLERK_HEAP].level = OWNER + 1, EDOM);
	REFUSES(ranges[DATA].start++, ERANGE);
	REFUSES(ranges[DATA].size += PAGE, ERANGE);
	REFUSES(ranges[DATA].level = CLERK, ERANGE);
	REFUSES(ranges[DATA].level = 0, ERANGE);
	REFUSES(ranges[DATA].flags |= KEEL_RANGE_EXECUTE, ERANGE);
	REFUSES(ranges[CODE].filled++, ERANGE);
	REFUSES(ranges[CLERK_HEAP].size = -(uint64_t)PAGE, ERANGE);
	REFUSES(ranges[DATA].size = PAGE, EEXIST);
	REFUSES(munmap((char *)start_of(CODE), PAGE), EFAULT);
	REFUSES(pthread_create(&other, NULL, wait_for_ever, NULL), EBUSY);
	REFUSES(ptrace(PTRACE_TRACEME, 0, 0, 0), EPERM);
	REFUSES(enter_program(), EALREADY);
	FAILS(ask(KEEL_TRELLIS_STATE + 1, 0, 0), EOPNOTSUPP);
}

#define SCENARIO(name)      \
	{                   \
#name, name \
	}
static const struct {
	const char *name;
	void (*run)(void);
} scenarios[] = {
	SCENARIO(contents),
	SCENARIO(order),
	SCENARIO(holds_outlast_the_lease),
	SCENARIO(lease_expires),
	SCENARIO(tickets_are_bound),
	SCENARIO(system_calls),
	SCENARIO(level_0_changes_while_raised),
	SCENARIO(threads),
	SCENARIO(threads_on_one_cpu),
	SCENARIO(exit_while_others_are_raised),
	SCENARIO(forks),
	SCENARIO(spawns),
	SCENARIO(after_exec),
	SCENARIO(bad_programs),
};

int main(int argc, char **argv)
{
	for (size_t i = 0; argc == 2 && i < sizeof(scenarios) / sizeof(*scenarios); i++) {
		if (strcmp(argv[1], scenarios[i].name) == 0) {
			signal(SIGSEGV, on_fault);
			describe();
			scenarios[i].run();
			return 0;
		}
	}
	fprintf(stderr, "usage: %s SCENARIO\n", argv[0]);
	return 2;
}

// NOLINTEND(performance-no-int-to-ptr)
