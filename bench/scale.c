// SPDX-License-Identifier: BSD-3-Clause
/* The same work on more CPUs, among more processes and with more memory. Names end in the size. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness.h"

#define PAGE_SIZE 4096UL
#define PAGES_IN_MIB 256U

enum {
	MAX_CPUS = 4,
	EXECS_EACH = 24,
	THREAD_PAGES = 64,
	THREAD_ROOM = 1024, /* pages: so that no two share a table, and with it the kernel's lock */
	THREAD_FAULTS_EACH = 48 * THREAD_PAGES
};

static unsigned int size_in_name(void)
{
	return (unsigned int)strtoul(strrchr(running_workload(), '-') + 1, NULL, 10);
}

static void put_byte(int file)
{
	require(write(file, "", 1) == 1, "write");
}

static bool take_byte(int file)
{
	char byte = 0;

	return read(file, &byte, 1) == 1;
}

static void await_children(unsigned int count)
{
	while (count--) {
		int status = 0;

		require(wait(&status) > 0 && status == 0, "a child failed");
	}
}

static char *map_pages(size_t count)
{
	char *pages = mmap(NULL, count * PAGE_SIZE, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	require(pages != MAP_FAILED, "mmap");
	require(madvise(pages, count * PAGE_SIZE, MADV_NOHUGEPAGE) == 0, "madvise");
	return pages;
}

static void touch_pages(volatile char *pages, size_t count)
{
	while (count--)
		pages[count * PAGE_SIZE] = 1;
}

/* CPUs. A worker waits for nothing but another process, so some CPU is always at work. */

static struct worker {
	int cpu;
	int start[2];
	pthread_t thread;
} workers[MAX_CPUS];
static int reports[2];
static void (*share_of_work)(void);

static void exec_programs(void)
{
	for (int i = 0; i < EXECS_EACH; i++) {
		pid_t child = fork();

		if (child == 0) {
			execl("/bench/empty", "empty", NULL);
			_exit(127);
		}
		await_success(child);
	}
}

static void fault_and_discard(void)
{
	char *pages = map_pages(THREAD_ROOM);

	for (int done = 0; done < THREAD_FAULTS_EACH; done += THREAD_PAGES) {
		touch_pages(pages, THREAD_PAGES);
		require(madvise(pages, THREAD_PAGES * PAGE_SIZE, MADV_DONTNEED) == 0, "madvise");
	}
	require(munmap(pages, THREAD_ROOM * PAGE_SIZE) == 0, "munmap");
}

static void *work(void *argument)
{
	const struct worker *worker = argument;
	cpu_set_t own;

	CPU_ZERO(&own);
	CPU_SET(worker->cpu, &own);
	require(sched_setaffinity(0, sizeof(own), &own) == 0, "sched_setaffinity");
	put_byte(reports[1]);
	require(take_byte(worker->start[0]), "read");
	share_of_work();
	put_byte(reports[1]);
	require(take_byte(worker->start[0]), "read"); /* so that its end is not timed */
	return NULL;
}

static void tell_workers(void)
{
	for (unsigned int i = 0; i < size_in_name(); i++)
		put_byte(workers[i].start[1]);
}

static void hear_workers(void)
{
	for (unsigned int i = 0; i < size_in_name(); i++)
		require(take_byte(reports[0]), "a worker failed");
}

static void plan_workers(void)
{
	cpu_set_t allowed;
	int cpu = 0;

	require(sched_getaffinity(0, sizeof(allowed), &allowed) == 0, "sched_getaffinity");
	if (CPU_COUNT(&allowed) < (int)size_in_name())
		skip_workload("it may use too few CPUs");
	require(pipe2(reports, O_CLOEXEC) == 0, "pipe");
	for (unsigned int i = 0; i < size_in_name(); i++) {
		while (!CPU_ISSET(cpu, &allowed))
			cpu++;
		workers[i].cpu = cpu++;
		require(pipe2(workers[i].start, O_CLOEXEC) == 0, "pipe");
	}
}

static void close_pipes(void)
{
	close(reports[0]);
	close(reports[1]);
	for (unsigned int i = 0; i < size_in_name(); i++) {
		close(workers[i].start[0]);
		close(workers[i].start[1]);
	}
}

/* The others would wait for it for ever. */
static void lose_worker(int signal)
{
	(void)signal;
	_exit(1);
}

static void start_processes(unsigned int count)
{
	(void)count;
	plan_workers();
	share_of_work = exec_programs;
	(void)signal(SIGCHLD, lose_worker);
	for (unsigned int i = 0; i < size_in_name(); i++) {
		pid_t child = fork();

		require(child >= 0, "fork");
		if (child == 0) {
			(void)signal(SIGCHLD, SIG_DFL);
			work(&workers[i]);
			_exit(0);
		}
	}
	hear_workers();
	settle();
}

static void start_threads(unsigned int count)
{
	(void)count;
	plan_workers();
	share_of_work = fault_and_discard;
	for (unsigned int i = 0; i < size_in_name(); i++)
		require(pthread_create(&workers[i].thread, NULL, work, &workers[i]) == 0, "thread");
	hear_workers();
	settle();
}

static void run_workers(unsigned int count)
{
	(void)count;
	tell_workers();
	hear_workers();
}

static void end_processes(unsigned int count)
{
	(void)count;
	(void)signal(SIGCHLD, SIG_DFL);
	tell_workers();
	await_children(size_in_name());
	close_pipes();
}

static void end_threads(unsigned int count)
{
	(void)count;
	tell_workers();
	for (unsigned int i = 0; i < size_in_name(); i++)
		require(pthread_join(workers[i].thread, NULL) == 0, "pthread_join");
	close_pipes();
}

/* Processes, in a ring of pipes: each passes a byte to the next, and ends when its input does. */

static int ring_start;
static int ring_end;

static void pass_byte_round(void)
{
	put_byte(ring_start);
	require(take_byte(ring_end), "the ring is broken");
}

static void make_ring(void)
{
	int link[2];

	require(pipe(link) == 0, "pipe");
	ring_start = link[1];
	ring_end = link[0];
	for (unsigned int left = size_in_name(); left > 0; left--) {
		require(pipe(link) == 0, "pipe");

		pid_t child = fork();

		require(child >= 0, "fork");
		if (child == 0) {
			close(ring_start);
			while (take_byte(ring_end))
				put_byte(link[1]);
			_exit(0);
		}
		close(ring_end);
		close(link[1]);
		ring_end = link[0];
	}
	pass_byte_round();
}

static void end_ring(void)
{
	close(ring_start);
	close(ring_end);
	await_children(size_in_name());
}

static void start_afresh(unsigned int count)
{
	(void)count;
	settle();
}

static void make_and_end_rings(unsigned int count)
{
	for (unsigned int rings = count / size_in_name(); rings > 0; rings--) {
		make_ring();
		end_ring();
	}
}

static void keep_ring(unsigned int count)
{
	(void)count;
	if (!ring_start) {
		make_ring();
		require(atexit(end_ring) == 0, "atexit");
	}
}

static void switch_round_ring(unsigned int count)
{
	for (unsigned int laps = count / (size_in_name() + 1); laps > 0; laps--)
		pass_byte_round();
}

/* Memory. */

static char *region;

static void map_region(unsigned int count)
{
	(void)count;
	region = map_pages((size_t)size_in_name() * PAGES_IN_MIB);
	settle();
}

static void touch_region(unsigned int count)
{
	(void)count;
	touch_pages(region, (size_t)size_in_name() * PAGES_IN_MIB);
}

static void unmap_region(unsigned int count)
{
	(void)count;
	require(munmap(region, PAGE_SIZE * size_in_name() * PAGES_IN_MIB) == 0, "munmap");
}

static void keep_region(unsigned int count)
{
	if (!region) {
		map_region(count);
		touch_region(count);
	}
}

static void fork_mebibytes(unsigned int count)
{
	for (unsigned int forks = count / size_in_name(); forks > 0; forks--) {
		pid_t child = fork();

		if (child == 0)
			_exit(0);
		await_success(child);
	}
}

static const struct workload workloads[] = {
	{"exec-cpus-1", EXECS_EACH, run_workers, start_processes, end_processes},
	{"exec-cpus-2", 2 * EXECS_EACH, run_workers, start_processes, end_processes},
	{"exec-cpus-4", 4 * EXECS_EACH, run_workers, start_processes, end_processes},
	{"fault-cpus-1", THREAD_FAULTS_EACH, run_workers, start_threads, end_threads},
	{"fault-cpus-2", 2 * THREAD_FAULTS_EACH, run_workers, start_threads, end_threads},
	{"fault-cpus-4", 4 * THREAD_FAULTS_EACH, run_workers, start_threads, end_threads},
	{"processes-100", 500, make_and_end_rings, start_afresh, NULL},
	{"processes-1000", 1000, make_and_end_rings, start_afresh, NULL},
	{"switch-100", 30 * 101, switch_round_ring, keep_ring, NULL},
	{"switch-1000", 3 * 1001, switch_round_ring, keep_ring, NULL},
	{"fault-16m", 16 * PAGES_IN_MIB, touch_region, map_region, unmap_region},
	{"fault-160m", 160 * PAGES_IN_MIB, touch_region, map_region, unmap_region},
	{"fork-16m", 320, fork_mebibytes, keep_region, NULL},
	{"fork-160m", 320, fork_mebibytes, keep_region, NULL},
};

int main(int argc, char **argv)
{
	return run_workloads("scale", argc, argv, workloads,
			     sizeof(workloads) / sizeof(*workloads));
}
