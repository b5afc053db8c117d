// SPDX-License-Identifier: BSD-3-Clause
/*
 * hog pages|tables|both MIB [COMMAND...]: takes that much memory, as data or as page tables, then
 * runs the command. `both` takes it as tables, frees all but a scattered few, and takes it again as
 * data. It volunteers for the OOM killer.
 */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "memory.h"

#define SPAN_FOR_EACH_KEPT (128 * BLOCK_SIZE)

/* A 32-bit address space has room for few tables, so child processes hold a share each. */
#define TABLES_FOR_EACH_HOLDER (sizeof(void *) == 4 ? GIB / BLOCK_SIZE : SIZE_MAX)
#define MAX_HOLDERS 1024

static pid_t holders[MAX_HOLDERS];
static size_t holder_count;

/* Stops once it has the tables, and again once it has thinned them out. */
static _Noreturn void hold_tables(size_t tables, pid_t parent)
{
	size_t span = tables * BLOCK_SIZE;
	char *memory = map_aligned(span, BLOCK_SIZE, MADV_NOHUGEPAGE);

	require(prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent, "the hog has gone");
	/* A read maps the zero page, so it costs a table and nothing else. */
	for (size_t offset = 0; offset < span; offset += BLOCK_SIZE)
		require(((volatile char *)memory)[offset] == 0, "fresh memory is not zero");
	raise(SIGSTOP);
	for (size_t offset = 0; offset < span; offset += SPAN_FOR_EACH_KEPT)
		require(munmap(memory + offset, SPAN_FOR_EACH_KEPT - BLOCK_SIZE) == 0, "munmap");
	raise(SIGSTOP);
	_exit(0);
}

/* If any holder has ended instead, so does the hog, with that status. */
static void await_stop(void)
{
	int status = 0;

	require(waitpid(-1, &status, WUNTRACED) > 0, "waitpid");
	if (!WIFSTOPPED(status))
		exit(shell_status(status));
}

static void take_tables(size_t tables)
{
	pid_t parent = getpid();

	while (tables) {
		size_t share = tables < TABLES_FOR_EACH_HOLDER ? tables : TABLES_FOR_EACH_HOLDER;
		pid_t holder = holder_count < MAX_HOLDERS ? fork() : -1;

		require(holder >= 0, "fork");
		if (holder == 0)
			hold_tables(share, parent);
		holders[holder_count++] = holder;
		await_stop();
		tables -= share;
	}
}

static void thin_out_tables(void)
{
	for (size_t i = 0; i < holder_count; i++) {
		require(kill(holders[i], SIGCONT) == 0, "kill");
		await_stop();
	}
}

int main(int argc, char **argv)
{
	size_t size = number_argument(argc, argv, 2) * MIB;
	bool pages = strcmp(argv[1], "tables") != 0;
	bool tables = strcmp(argv[1], "pages") != 0;

	set_oom_score("1000");
	if (tables)
		take_tables(size / PAGE_SIZE);
	if (pages) {
		thin_out_tables();
		write_pattern(map_aligned(size, BLOCK_SIZE, MADV_NOHUGEPAGE), size, 0);
	}
	return argc > 3 ? await_status(start_command(&argv[3])) : 0;
}
