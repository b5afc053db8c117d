// SPDX-License-Identifier: BSD-3-Clause
/* Every way for control to pass between levels, and what can be read at each end. */
#include "probe.h"

#include <errno.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>

LEFT static char left_secret[] = "left";
RIGHT static char right_secret[] = "right";
static const void *left_data, *right_data, *left_stack;

LEFT static void locate_left(void)
{
	left_data = left_secret;
	left_stack = __builtin_frame_address(0);
}

RIGHT static void locate_right(void)
{
	right_data = right_secret;
}

static void expect_lowered(void)
{
	EXPECT(trellis_current_level() == 0);
	EXPECT(!is_mapped(left_data) && !is_mapped(left_stack));
}

LEFT static void at_left(void (*callback)(void))
{
	callback();
	EXPECT(trellis_current_level() == 2 && strcmp(left_secret, "left") == 0);
}

RIGHT static void at_right(void (*callback)(void))
{
	callback();
	EXPECT(trellis_current_level() == 3 && strcmp(right_secret, "right") == 0);
}

TOP static void at_top(void (*callback)(void))
{
	callback();
}

struct wide {
	long long numbers[9];
};

STAFF static struct wide mix(char a, double b, long long c, float d, struct wide e, int f, int g,
			     int h, int i, int j, int k, short l)
{
	e.numbers[8] += a + (long long)(b * d) + c + f + g + h + i + j + k + l;
	return e;
}

static void arguments(void)
{
	struct wide given = {{1, [8] = 1000}};
	struct wide result = mix(1, 2.5, 1LL << 40, 4, given, 1, 2, 3, 4, 5, 6, -7);

	EXPECT(result.numbers[0] == 1 && result.numbers[8] == (1LL << 40) + 1025);
	EXPECT(given.numbers[8] == 1000);
}

static void sees_only_left(void)
{
	EXPECT(is_mapped(left_data) && is_mapped(left_stack) && !is_mapped(right_data));
}

static void sees_both(void)
{
	EXPECT(is_mapped(left_data) && is_mapped(right_data));
}

LEFT static int compare(const void *a, const void *b)
{
	EXPECT(left_secret[0] == 'l');
	return *(const int *)a - *(const int *)b;
}

static void callbacks(void)
{
	int numbers[] = {3, 1, 2};

	locate_left();
	locate_right();
	expect_lowered();
	at_left(sees_only_left);
	at_top(sees_both);
	qsort(numbers, 3, sizeof(*numbers), compare);
	EXPECT(numbers[0] == 1 && numbers[2] == 3);
	expect_lowered();
}

RIGHT static double halve_on_the_right(double number)
{
	EXPECT(is_mapped(right_data) && !is_mapped(left_data) && !is_mapped(left_stack));
	return number / 2;
}

static void go_right(void)
{
	EXPECT(halve_on_the_right(5) == 2.5);
	sees_only_left();
}

static void sideways(void)
{
	locate_left();
	locate_right();
	at_left(go_right);
	expect_lowered();
}

static void lease(void)
{
	trellis_logout();
	credentials_given = 0;
	for (int i = 0; i < 1000; i++)
		locate_left();
	EXPECT(credentials_given == 1);
	trellis_logout();
	at_left(trellis_logout);
	EXPECT(credentials_given == 2);
}

static void cannot_go_below_its_stack(void)
{
	EXPECT(trellis_switch(1) == -1 && errno == EBUSY);
	EXPECT(trellis_switch(4) == 0);
	sees_both();
	EXPECT(trellis_switch(2) == 0);
}

static void switching(void)
{
	EXPECT(trellis_switch(4) == 0 && trellis_switch(0) == 0);
	locate_left();
	locate_right();
	EXPECT(trellis_switch(5) == -1 && errno == EINVAL);
	EXPECT(trellis_switch(2) == 0);
	sees_only_left();
	at_left(cannot_go_below_its_stack);
	EXPECT(trellis_switch(0) == 0);
	expect_lowered();
	trellis_logout();
	credential = "wrong";
	EXPECT(trellis_switch(2) == -1 && errno == EACCES);
	expect_lowered();
}

static void refusal(void)
{
	credential = "wrong";
	locate_right();
}

static sigjmp_buf target;

static void jump(void)
{
	siglongjmp(target, 7);
}

static void jump_from_the_right(void)
{
	at_right(jump);
}

static void jump_from_the_top(void)
{
	at_top(jump);
}

static void (*jumper)(void);

static void land_here(void)
{
	int level = trellis_current_level();

	if (sigsetjmp(target, 1) == 0) {
		jumper();
		EXPECT(!"the jump returned");
	}
	EXPECT(trellis_current_level() == level && !is_mapped(right_data));
}

static void jumps(void)
{
	locate_left();
	locate_right();
	/* More often than there are stacks, or records of crossings. */
	for (int i = 0; i < 100; i++) {
		jumper = jump_from_the_right;
		land_here();
		expect_lowered();
		at_left(land_here);
		jumper = jump_from_the_top;
		at_left(land_here);
		jumper = jump;
		at_left(land_here);
	}
}

static volatile sig_atomic_t handled;

static void inspect(int number, siginfo_t *information, void *context)
{
	static const mcontext_t blank;

	EXPECT(number == SIGUSR1 && information->si_pid == getpid());
	EXPECT(memcmp(&((ucontext_t *)context)->uc_mcontext, &blank, 64) == 0);
	expect_lowered();
	handled++;
}

LEFT static void handle_on_the_left(int number)
{
	EXPECT(number == SIGUSR1 && left_secret[0] == 'l');
	handled++;
}

static void jump_from_handler(int number)
{
	(void)number;
	jump();
}

static void interrupt(void)
{
	raise(SIGUSR1);
}

static void interrupt_on_the_left(void)
{
	at_left(interrupt);
}

static void signals(void)
{
	struct sigaction action = {.sa_sigaction = inspect, .sa_flags = SA_SIGINFO | SA_ONSTACK};
	struct sigaction former;

	locate_left();
	locate_right();
	handled = 0;
	sigaction(SIGUSR1, &action, NULL);
	sigaction(SIGUSR1, NULL, &former);
	EXPECT(former.sa_sigaction == inspect && former.sa_flags & SA_ONSTACK);
	at_left(interrupt);
	signal(SIGUSR1, handle_on_the_left);
	interrupt();
	at_left(interrupt);
	at_right(interrupt);
	EXPECT(handled == 4);

	EXPECT(signal(SIGUSR1, jump_from_handler) == handle_on_the_left);
	jumper = interrupt_on_the_left;
	land_here();
	expect_lowered();
	jumper = interrupt;
	at_left(land_here);
}

static void jump_with_another_pending(int number)
{
	signal(number, handle_on_the_left);
	raise(number);
	jump();
}

/* The second signal comes inside siglongjmp, as it restores the mask. */
LEFT static void keep_frames_through_a_jump(void)
{
	volatile char frame[512];

	for (unsigned i = 0; i < sizeof(frame); i++)
		frame[i] = 1;
	land_here();
	for (unsigned i = 0; i < sizeof(frame); i++)
		EXPECT(frame[i] == 1);
}

static void pending(void)
{
	handled = 0;
	locate_right();
	signal(SIGUSR1, jump_with_another_pending);
	jumper = interrupt;
	keep_frames_through_a_jump();
	EXPECT(handled == 1);
}

static void tick(int number)
{
	(void)number;
	expect_lowered();
	at_left(sees_only_left);
	handled++;
}

static void nothing(void)
{
}

static void nothing_on_the_right(void)
{
	at_right(nothing);
}

/* Signals that land at any instruction of a crossing. */
static void storm(void)
{
	handled = 0;
	locate_left();
	locate_right();
	signal(SIGALRM, tick);
	for (int i = 0; i < 500; i++) {
		setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 100 + i}, NULL);
		while (handled == i) {
			at_left(nothing_on_the_right);
			EXPECT(trellis_current_level() == 0);
		}
	}
	expect_lowered();
}

static pthread_barrier_t barrier;

static void *watch(void *unused)
{
	pthread_barrier_wait(&barrier);
	expect_lowered();
	pthread_barrier_wait(&barrier);
	return unused;
}

static void stay_raised_beside_a_watcher(void)
{
	pthread_t watcher;

	pthread_create(&watcher, NULL, watch, NULL);
	pthread_barrier_wait(&barrier);
	sees_only_left();
	pthread_barrier_wait(&barrier);
	pthread_join(watcher, NULL);
}

LEFT static void hold_own_stack(uintptr_t mark)
{
	volatile uintptr_t local = mark;

	pthread_barrier_wait(&barrier);
	EXPECT(local == mark);
}

static void *cross_often(void *unused)
{
	for (int i = 0; i < 50; i++)
		hold_own_stack((uintptr_t)&unused);
	return NULL;
}

static void leave(void)
{
	pthread_exit(NULL);
}

static void *exit_raised(void *unused)
{
	at_left(leave);
	return unused;
}

static void threads(void)
{
	pthread_t other;

	locate_left();
	locate_right();
	pthread_barrier_init(&barrier, NULL, 2);
	at_left(stay_raised_beside_a_watcher);
	pthread_create(&other, NULL, cross_often, NULL);
	cross_often(NULL);
	pthread_join(other, NULL);
	for (int i = 0; i < 70; i++) {
		pthread_create(&other, NULL, exit_raised, NULL);
		pthread_join(other, NULL);
	}
}

static pid_t child;

static void split(void)
{
	child = fork();
}

static void forking(void)
{
	int status;

	locate_left();
	at_left(split);
	expect_lowered();
	if (child == 0)
		_exit(5);
	EXPECT(waitpid(child, &status, 0) == child && status == 5 << 8);
}

/* Inverted, so that the code that looks for it does not leave it about. */
static volatile uint32_t inverted_mark = 0x5ec2e7a5;
#define MARK (~inverted_mark)

STAFF static void leave_marks(void)
{
	volatile uint32_t marks[256];

	for (unsigned i = 0; i < 256; i++)
		marks[i] = MARK;
#ifdef __aarch64__
	__asm__ volatile("mov w15, %w0; fmov s7, %w0" : : "r"(marks[0]) : "x15", "v7");
#else
	__asm__ volatile("mov r3, %0; vmov s7, %0" : : "r"(marks[0]) : "r3", "s7");
#endif
}

static void residue(void)
{
	uint32_t integer, floating;
	volatile uint32_t here = 0;
	const volatile uint32_t *volatile stack = &here;
	int found = 0;

	leave_marks();
#ifdef __aarch64__
	__asm__ volatile("mov %w0, w15; fmov %w1, s7" : "=r"(integer), "=r"(floating));
#else
	__asm__ volatile("mov %0, r3; vmov %1, s7" : "=r"(integer), "=r"(floating));
#endif
	for (int i = 64; i < 1024; i++)
		found += stack[-i] == MARK;
	EXPECT(integer != MARK && floating != MARK && !found);
}

/* The stack below this thread's is another's, and only a guard page lies between. */
static void fill_the_stack(void)
{
	volatile char *next = __builtin_frame_address(0);

	for (long page = 1; page <= 256; page++)
		(void)next[-4096 * page];
}

static void *overflow_on_the_left(void *unused)
{
	at_left(fill_the_stack);
	return unused;
}

static void overflow_in_a_thread(void)
{
	pthread_t other;

	pthread_create(&other, NULL, overflow_on_the_left, NULL);
	pthread_join(other, NULL);
}

static void overflow(void)
{
	at_left(overflow_in_a_thread);
}

int main(int count, char **words)
{
	static const struct test_case cases[] = {
		{"arguments", arguments}, {"callbacks", callbacks}, {"sideways", sideways},
		{"lease", lease},	  {"switching", switching}, {"refusal", refusal},
		{"jumps", jumps},	  {"signals", signals},	    {"storm", storm},
		{"pending", pending},	  {"threads", threads},	    {"fork", forking},
		{"residue", residue},	  {"overflow", overflow},   {0},
	};

	return run_cases(cases, count, words);
}
