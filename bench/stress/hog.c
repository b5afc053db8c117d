// SPDX-License-Identifier: BSD-3-Clause
/*
 * hog pages|tables|both MIB [COMMAND...]: takes that much memory, as data or as page tables, then
 * runs the command. `both` takes it as tables, frees all but a scattered few, and takes it again as
 * data. It volunteers for the OOM killer.
 */
#define _GNU_SOURCE
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "memory.h"

#define TABLES_FOR_EACH_KEPT 128

/* A 32-bit address space has room for few tables, so child processes hold a share each. */
#define TABLES_FOR_EACH_HOLDER (sizeof(void *) == 4 ? GIB / BLOCK_SIZE : SIZE_MAX)
#define MAX_HOLDERS 1024

static pid_t holders[MAX_HOLDERS];
static size_t holder_count;

static char *room_for_tables(size_t tables)
{
	return map_aligned(tables * BLOCK_SIZE, BLOCK_SIZE, MADV_NOHUGEPAGE);
}

/* A read maps the zero page, so it costs a table and nothing else. */
static void take_table(const volatile char *room, size_t index)
{
	require(room[index * BLOCK_SIZE] == 0, "fresh memory is not zero");
}

static _Noreturn void hold_tables(size_t tables, pid_t parent)
{
	const char *room = room_for_tables(tables);

	require(prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent, "the hog has gone");
	for (size_t i = 0; i < tables; i++) {
		take_table(room, i);
		if ((i + 1) % TABLES_FOR_EACH_KEPT == 0)
			raise(SIGSTOP);
	}
	for (;;)
		pause();
}

/* If any holder has ended instead, so does the hog, with that status. */
static void await_stop(void)
{
	int status = 0;

	require(waitpid(-1, &status, WUNTRACED) > 0, "waitpid");
	if (!WIFSTOPPED(status))
		exit(shell_status(status));
}

/* While a holder is stopped, the hog may take a table itself, to keep from among the holder's. */
static void take_tables(size_t tables, bool keep_some)
{
	const char *kept = keep_some ? room_for_tables(tables / TABLES_FOR_EACH_KEPT) : NULL;
	pid_t parent = getpid(), holder = 0;

	for (size_t taken = 0; taken < tables; taken += TABLES_FOR_EACH_KEPT) {
		if (taken % TABLES_FOR_EACH_HOLDER == 0) {
			holder = holder_count < MAX_HOLDERS ? fork() : -1;
			require(holder >= 0, "fork");
			if (holder == 0)
				hold_tables(MIN(tables - taken, TABLES_FOR_EACH_HOLDER), parent);
			holders[holder_count++] = holder;
		}
		await_stop();
		if (kept)
			take_table(kept, taken / TABLES_FOR_EACH_KEPT);
		require(kill(holder, SIGCONT) == 0, "kill");
	}
}

/* Unmapping would do, but ARMv7's kernel then invalidates every page of the span in turn. */
static void end_holders(void)
{
	for (size_t i = 0; i < holder_count; i++) {
		require(kill(holders[i], SIGKILL) == 0, "kill");
		await_status(holders[i]);
	}
}

/* Each CPU has its own stock of frames, so only on one do the kept tables lie among the others. */
static void stay_on_this_cpu(void)
{
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	require(sched_setaffinity(0, sizeof(one), &one) == 0, "sched_setaffinity");
}

int main(int argc, char **argv)
{
	size_t size = number_argument(argc, argv, 2) * MIB;
	bool pages = strcmp(argv[1], "tables") != 0;
	bool tables = strcmp(argv[1], "pages") != 0;

	set_oom_score("1000");
	if (tables && pages)
		stay_on_this_cpu();
	if (tables)
		take_tables(size / PAGE_SIZE, pages);
	if (pages) {
		end_holders();
		write_pattern(map_aligned(size, BLOCK_SIZE, MADV_NOHUGEPAGE), size, 0);
	}
	return argc > 3 ? await_status(start_command(&argv[3])) : 0;
}
