// SPDX-License-Identifier: BSD-3-Clause
/* The operations that the monitor makes dearer, and one that it must not: a system call. */
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "harness.h"

#define PAGE_SIZE 4096UL
#define REGION_PAGES 4096U
#define REGION_SIZE (REGION_PAGES * PAGE_SIZE)

static char *region;
static int to_echo[2];
static int from_echo[2];
static pid_t echo;

static void call_system(unsigned int count)
{
	while (count--)
		syscall(SYS_getppid);
}

static void start_echo(unsigned int count)
{
	char byte = 0;

	(void)count;
	require(pipe(to_echo) == 0 && pipe(from_echo) == 0, "pipe");
	echo = fork();
	require(echo >= 0, "fork");
	if (echo == 0) {
		close(to_echo[1]);
		while (read(to_echo[0], &byte, 1) == 1)
			require(write(from_echo[1], &byte, 1) == 1, "write");
		_exit(0);
	}
	close(to_echo[0]);
	close(from_echo[1]);
	require(write(to_echo[1], &byte, 1) == 1 && read(from_echo[0], &byte, 1) == 1, "echo");
}

static void bounce_byte(unsigned int count)
{
	char byte = 0;

	while (count--) {
		require(write(to_echo[1], &byte, 1) == 1, "write");
		require(read(from_echo[0], &byte, 1) == 1, "read");
	}
}

static void stop_echo(unsigned int count)
{
	(void)count;
	close(to_echo[1]);
	close(from_echo[0]);
	await_success(echo);
}

static void map_region(unsigned int count)
{
	(void)count;
	region =
		mmap(NULL, REGION_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	require(region != MAP_FAILED, "mmap");
	require(madvise(region, REGION_SIZE, MADV_NOHUGEPAGE) == 0, "madvise");
}

static void touch_pages(unsigned int count)
{
	volatile char *pages = region;

	while (count--)
		pages[count * PAGE_SIZE] = 1;
}

static void fill_region(unsigned int count)
{
	map_region(count);
	touch_pages(REGION_PAGES);
}

static void unmap_region(unsigned int count)
{
	(void)count;
	require(munmap(region, REGION_SIZE) == 0, "munmap");
}

static void flip_protection(unsigned int count)
{
	for (unsigned int i = 0; i < count; i++) {
		int protection = i % 2 ? PROT_READ | PROT_WRITE : PROT_READ;

		require(mprotect(region, REGION_SIZE, protection) == 0, "mprotect");
	}
}

static void fork_and_exit(unsigned int count)
{
	while (count--) {
		pid_t child = fork();

		if (child == 0)
			_exit(0);
		await_success(child);
	}
}

static void run_program(unsigned int count, char *const argv[])
{
	while (count--) {
		pid_t child = fork();

		if (child == 0) {
			execv(argv[0], argv);
			_exit(127);
		}
		await_success(child);
	}
}

static void run_static(unsigned int count)
{
	run_program(count, (char *[]){"/bench/empty-static", NULL});
}

static void run_dynamic(unsigned int count)
{
	run_program(count, (char *[]){"/bench/empty-dynamic", NULL});
}

static void run_shell(unsigned int count)
{
	run_program(count, (char *[]){"/bin/sh", "-c", "true", NULL});
}

static void run_python(unsigned int count)
{
	run_program(count, (char *[]){"/usr/bin/python3", "-c", "pass", NULL});
}

/* A sample spans several timer ticks, so that it holds its share of the work that RCU defers. */
static const struct workload workloads[] = {
	{"syscall", 40000, call_system, NULL, NULL},
	{"pipe", 1200, bounce_byte, start_echo, stop_echo},
	{"fault", REGION_PAGES, touch_pages, map_region, unmap_region},
	{"fork", 160, fork_and_exit, NULL, NULL},
	{"exec", 48, run_static, NULL, NULL},
	{"fork-16m", 12, fork_and_exit, fill_region, unmap_region},
	{"mprotect-16m", 24, flip_protection, fill_region, unmap_region},
	{"load-dynamic", 24, run_dynamic, NULL, NULL},
	{"load-shell", 32, run_shell, NULL, NULL},
	{"load-python", 1, run_python, NULL, NULL},
};

int main(int argc, char **argv)
{
	return run_workloads("micro", argc, argv, workloads,
			     sizeof(workloads) / sizeof(workloads[0]));
}
