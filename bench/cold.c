// SPDX-License-Identifier: BSD-3-Clause
#define _GNU_SOURCE
#include "cold.h"

#include <err.h>
#include <fcntl.h>
#include <ftw.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <time.h>
#include <unistd.h>

#include "harness.h"
#include "record.h"

#define START_SWAP                                                                        \
	"echo 512M >/sys/block/zram0/disksize && mkswap /dev/zram0 >/dev/null && swapon " \
	"/dev/zram0"
#define STOP_SWAP "swapoff /dev/zram0 && echo 1 >/sys/block/zram0/reset"
#define READ_AHEAD "/proc/sys/vm/page-cluster"
#define SWAPPED_IN "\npswpin "

enum {
	MAX_FILES = 16384,
	OPEN_FOLDERS = 16,
	TICK_MICROSECONDS =
		20000 /* longer than any kernel's, which is how fine a file's times are */
};

static char *used[MAX_FILES];
static size_t used_count;
static long usual_read_ahead;
static long long use_began;
static long long use_ended;

static long long nanoseconds_of(struct timespec time)
{
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

/* A time that no file has been stamped with, and none will be. */
static long long quiet_moment(void)
{
	struct timespec now;

	usleep(TICK_MICROSECONDS);
	clock_gettime(CLOCK_REALTIME, &now);
	usleep(TICK_MICROSECONDS);
	return nanoseconds_of(now);
}

static int note_if_used(const char *path, const struct stat *file, int kind, struct FTW *place)
{
	long long read_at = nanoseconds_of(file->st_atim);

	(void)place;
	if (kind != FTW_F || !S_ISREG(file->st_mode) || read_at < use_began || read_at > use_ended)
		return 0;
	if (used_count == MAX_FILES)
		errx(1, "the program reads more than %d files", MAX_FILES);
	used[used_count] = strdup(path);
	require(used[used_count++], "strdup");
	return 0;
}

static void set_read_ahead(long order)
{
	int file = open(READ_AHEAD, O_WRONLY | O_CLOEXEC);

	require(file >= 0 && dprintf(file, "%ld", order) > 0, READ_AHEAD);
	close(file);
}

static void stop_swap(void)
{
	set_read_ahead(usual_read_ahead);
	if (system(STOP_SWAP) != 0)
		_exit(1);
}

static void start_swap(void)
{
	struct statfs root;

	if (statfs("/", &root) != 0 || root.f_type != TMPFS_MAGIC)
		skip_workload("the root file system is not an initramfs in tmpfs");
	if (madvise(NULL, 0, MADV_PAGEOUT) != 0)
		skip_workload("the kernel has no MADV_PAGEOUT, which came with Linux 5.4");
	if (system(START_SWAP) != 0)
		skip_workload("it needs /dev/zram0 for swap");
	/* Pages that nothing asked for would pad the figure, and differently each time. */
	usual_read_ahead = strtol(read_text(READ_AHEAD), NULL, 10);
	set_read_ahead(0);
	require(atexit(stop_swap) == 0, "atexit");
}

void find_used_files(void (*use)(void))
{
	start_swap();
	use_began = quiet_moment();
	use();
	use_ended = quiet_moment();
	require(nftw("/", note_if_used, OPEN_FOLDERS, FTW_PHYS | FTW_MOUNT) == 0, "nftw");
}

/* MADV_PAGEOUT takes only what this process maps, so it first maps what is resident. */
static void page_out(int file, size_t size)
{
	size_t page = (size_t)getpagesize();
	unsigned char *resident = calloc(size / page + 1, 1);
	char *bytes = mmap(NULL, size, PROT_READ, MAP_SHARED, file, 0);

	if (!resident || bytes == MAP_FAILED || mincore(bytes, size, resident) != 0)
		err(1, "cannot tell what is resident");
	for (size_t offset = 0; offset < size; offset += page) {
		if (resident[offset / page] & 1)
			(void)*(volatile char *)(bytes + offset);
	}
	require(madvise(bytes, size, MADV_PAGEOUT) == 0 && munmap(bytes, size) == 0, "madvise");
	free(resident);
}

void evict_used_files(void)
{
	for (size_t i = 0; i < used_count; i++) {
		int file = open(used[i], O_RDONLY | O_CLOEXEC);
		struct stat status;

		if (file < 0)
			continue; /* the program has since removed it */
		if (fstat(file, &status) == 0 && status.st_size > 0)
			page_out(file, (size_t)status.st_size);
		close(file);
	}
}

long long pages_read_back(void)
{
	const char *count = strstr(read_text("/proc/vmstat"), SWAPPED_IN);

	return count ? strtoll(count + strlen(SWAPPED_IN), NULL, 10) : 0;
}
