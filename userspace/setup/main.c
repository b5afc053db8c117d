// SPDX-License-Identifier: BSD-3-Clause
/*
 * The guest's first program. Does what needs more rights than process 1 should keep: mounts and
 * labels, in the domain `setup`. Then becomes /sbin/init.
 */
#define _GNU_SOURCE
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/random.h>
#include <net/if.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../guest/domain.h"
#include "label.h"

#define STOCK_POLICY "/etc/keel/policy.bin"
#define FILE_CONTEXTS "/etc/keel/file_contexts"
#define SELINUXFS "/sys/fs/selinux"
#define BINDERFS "/dev/binderfs"
#define BOOT_SEED "/sys/firmware/devicetree/base/chosen/rng-seed"
#define BUSYBOX "/bin/busybox"
#define ALREADY_LINKED "/etc/keel/linked"
#define INIT "/sbin/init"
#define HOST_NAME "keel"

enum {
	SHARED_DIRECTORY = 01777,
	SEED_SIZE = 64,
};

static void check(long result, const char *what)
{
	if (result < 0)
		err(EXIT_FAILURE, "%s", what);
}

/* A kernel given with --kernel may lack a file system that the guest can do without. */
static void mount_if_known(const char *type, const char *place)
{
	if (mount(type, place, type, 0, NULL) && errno != ENODEV && errno != ENOENT)
		err(EXIT_FAILURE, "cannot mount %s", place);
}

static void write_once(const char *path, const void *data, size_t size)
{
	int file = open(path, O_WRONLY | O_CLOEXEC);

	check(file, path);
	check(write(file, data, size), path);
	close(file);
}

/* Under Keel the kernel has loaded the policy already. The stock kernel leaves that to us. */
static void load_stock_policy(void)
{
	int file = open(STOCK_POLICY, O_RDONLY | O_CLOEXEC);
	struct stat status;

	if (file < 0 && errno == ENOENT)
		return;
	check(file, STOCK_POLICY);
	check(fstat(file, &status), STOCK_POLICY);
	if (access(SELINUXFS "/load", F_OK)) {
		warnx("this kernel has no SELinux, so no policy is enforced");
		close(file);
		return;
	}

	size_t size = (size_t)status.st_size;
	void *policy = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);

	if (policy == MAP_FAILED)
		err(EXIT_FAILURE, STOCK_POLICY);
	close(file);

	/* Enforcing comes first, while there is no policy to say that we may not turn it on. */
	write_once(SELINUXFS "/enforce", "1", 1);
	write_once(SELINUXFS "/load", policy, size);
	munmap(policy, size);
}

static void make_dev(void)
{
	mount_if_known("devtmpfs", "/dev");
	check(mkdir("/dev/pts", 0755), "/dev/pts");
	mount_if_known("devpts", "/dev/pts");
	check(mkdir("/dev/shm", 0755), "/dev/shm");
	check(chmod("/dev/shm", SHARED_DIRECTORY), "/dev/shm");
	check(symlink("/proc/self/fd", "/dev/fd"), "/dev/fd");
	check(symlink("fd/0", "/dev/stdin"), "/dev/stdin");
	check(symlink("fd/1", "/dev/stdout"), "/dev/stdout");
	check(symlink("fd/2", "/dev/stderr"), "/dev/stderr");
}

static void make_binder(void)
{
	/* The driver sets a serving thread's priority, and complains if it may not go back to 0. */
	check(setrlimit(RLIMIT_NICE, &(struct rlimit){NZERO, NZERO}), "the limit on priority");
	check(mkdir(BINDERFS, 0755), BINDERFS);
	mount_if_known("binder", BINDERFS);
	if (chmod(BINDERFS "/binder", 0666) == 0)
		check(symlink("binderfs/binder", "/dev/binder"), "/dev/binder");
	else /* with no binderfs, the driver has made a device of its own, if there is a driver */
		chmod("/dev/binder", 0666);
}

/* Linux 4.9 ignores the boot loader's seed, and on an idle machine getrandom() would never return.
 */
static void credit_boot_seed(void)
{
	struct {
		int bits;
		int size;
		char bytes[SEED_SIZE];
	} seed = {0};

	if (getrandom(seed.bytes, 1, GRND_NONBLOCK) == 1)
		return;

	int source = open(BOOT_SEED, O_RDONLY | O_CLOEXEC);

	if (source < 0)
		return;
	seed.size = (int)read(source, seed.bytes, sizeof(seed.bytes));
	seed.bits = seed.size * CHAR_BIT;
	close(source);

	int pool = open("/dev/urandom", O_RDONLY | O_CLOEXEC);

	check(pool, "/dev/urandom");
	check(ioctl(pool, RNDADDENTROPY, &seed), BOOT_SEED);
	close(pool);
}

static void link_busybox(void)
{
	pid_t child = fork();

	check(child, "fork");
	if (child == 0) {
		execl(BUSYBOX, BUSYBOX, "--install", "-s", NULL);
		err(EXIT_FAILURE, BUSYBOX);
	}
	check(waitpid(child, NULL, 0), BUSYBOX);
}

static void start_loopback(void)
{
	struct ifreq request = {.ifr_name = "lo", .ifr_flags = IFF_UP};
	int any = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);

	if (any < 0 || ioctl(any, SIOCSIFFLAGS, &request))
		warn("no loopback interface");
	if (any >= 0)
		close(any);
}

/* The kernel opened the initramfs's console, which is now hidden and has no label of its own. */
static void reopen_console(void)
{
	int console = open("/dev/console", O_RDWR | O_CLOEXEC);

	check(console, "/dev/console");
	for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
		check(dup2(console, stream), "/dev/console");
}

int main(void)
{
	mount_if_known("proc", "/proc");
	mount_if_known("sysfs", "/sys");
	mount_if_known("selinuxfs", SELINUXFS);
	if (!policy_is_loaded())
		load_stock_policy();

	bool confined = policy_is_loaded();

	if (confined)
		enter_domain("u:r:setup:s0");
	mount_if_known("debugfs", "/sys/kernel/debug");
	make_dev();
	make_binder();
	check(chmod("/tmp", SHARED_DIRECTORY), "/tmp");
	if (access(ALREADY_LINKED, F_OK))
		link_busybox();
	check(sethostname(HOST_NAME, strlen(HOST_NAME)), "host name");
	start_loopback();
	if (confined) {
		label_files(FILE_CONTEXTS);
		reopen_console();
	}
	credit_boot_seed();
	execl(INIT, INIT, NULL);
	err(EXIT_FAILURE, INIT);
}
