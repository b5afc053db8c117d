// SPDX-License-Identifier: BSD-3-Clause
/* File operations under a policy, with their decisions in the cache and not. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "../userspace/guest/domain.h"
#include "harness.h"

#define FOLDER "/data/data/bench"
#define FILE_CONTEXT "u:object_r:app_data_file:s0:c%u"

enum {
	FILES = 1000,
	TEXT_SIZE = 64
};

static char paths[FILES][TEXT_SIZE];
static int files[FILES];

static void set_label(const char *path, unsigned int category)
{
	char context[TEXT_SIZE];
	int length = snprintf(context, sizeof(context), FILE_CONTEXT, category);

	require(setxattr(path, "security.selinux", context, (size_t)length + 1, 0) == 0, path);
}

static void make_folder(unsigned int count)
{
	require(mkdir(FOLDER, 0700) == 0 || errno == EEXIST, FOLDER);
	set_label(FOLDER, 0);
	for (unsigned int i = 0; i < count && i < FILES; i++)
		(void)snprintf(paths[i], sizeof(paths[i]), FOLDER "/%u", i);
}

static void create_files(unsigned int count)
{
	for (unsigned int i = 0; i < count; i++)
		require(close(open(paths[i], O_WRONLY | O_CREAT | O_EXCL, 0600)) == 0, "create");
}

static void delete_files(unsigned int count)
{
	for (unsigned int i = 0; i < count; i++)
		require(unlink(paths[i]) == 0, "unlink");
}

static void make_files(unsigned int count)
{
	make_folder(count);
	create_files(count);
}

static void make_one_file(unsigned int count)
{
	(void)count;
	make_files(1);
}

static void delete_one_file(unsigned int count)
{
	(void)count;
	delete_files(1);
}

static void open_file(unsigned int count)
{
	while (count--)
		require(close(open(paths[0], O_RDONLY)) == 0, "open");
}

static void stat_file(unsigned int count)
{
	struct stat status;

	while (count--)
		require(stat(paths[0], &status) == 0, "stat");
}

/* Each file has a label of its own, and each sample a new subject, so no cache has the pair. */
static void open_strangers(unsigned int count)
{
	static unsigned int sample;
	char subject[TEXT_SIZE];

	make_files(count);
	for (unsigned int i = 0; i < count; i++) {
		set_label(paths[i], i);
		files[i] = open(paths[i], O_RDONLY);
		require(files[i] >= 0, "open");
	}
	(void)snprintf(subject, sizeof(subject), "u:r:shell:s0:c%u", sample++);
	enter_domain(subject);
}

static void stat_strangers(unsigned int count)
{
	struct stat status;

	for (unsigned int i = 0; i < count; i++)
		require(fstat(files[i], &status) == 0, "fstat");
}

static void close_strangers(unsigned int count)
{
	enter_domain("u:r:shell:s0");
	for (unsigned int i = 0; i < count; i++)
		close(files[i]);
	delete_files(count);
}

static const struct workload workloads[] = {
	{"open", 5000, open_file, make_one_file, delete_one_file},
	{"stat", 5000, stat_file, make_one_file, delete_one_file},
	{"create", FILES, create_files, make_folder, delete_files},
	{"delete", FILES, delete_files, make_files, NULL},
	{"miss", FILES, stat_strangers, open_strangers, close_strangers},
};

int main(int argc, char **argv)
{
	require(policy_is_loaded(), "no policy is loaded");
	return run_workloads("policy", argc, argv, workloads,
			     sizeof(workloads) / sizeof(workloads[0]));
}
