// SPDX-License-Identifier: BSD-3-Clause
/*
 * The guest's first command in a timed boot. It asks each service, then reports the boot as the
 * guest can see it. In QEMU the host stops its own count at boot_ends().
 */
#define _GNU_SOURCE
#include <endian.h>
#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <keel/services.h>

#include "../userspace/authority/include/keel/authority.h"
#include "../userspace/module/memory.h"
#include "../userspace/module/source.h"
#include "../userspace/service/channel.h"
#include "record.h"

#define KERNEL_LOG "/dev/kmsg"
#define COUNTER_RATE "/sys/firmware/devicetree/base/timer/clock-frequency"
#define UNPACK_ALONE "initramfs_async=0"
#define ANSWERED "keel: the services have answered"
#define BILLION 1000000000LL

enum {
	FRAME_SIZE = 4096,
	RECORD_SIZE = 8192 /* of the kernel's log */
};

/* The architected counter, which runs from reset. */
struct counter {
	uint64_t ticks;
	unsigned long rate;
};

/* Nanoseconds on the clock of the kernel's log. 0 if it holds no such message. */
struct stamps {
	long long unpacking;
	long long unpacked;
	long long init;
	long long answered;
};

/* With no app installed these two can only refuse, which they do after looking. */
static void ask(const char *socket, const char *verb, const char *operand)
{
	int status = -1;

	if (!channel_ask(socket, (const char *[]){verb, operand, NULL}, false, &status) &&
	    status < 0)
		errx(1, "%s", problem_text());
}

static void ask_services(void)
{
	struct keel_binder *binder = NULL;
	int error = keel_open(NULL, &binder);

	if (!error)
		error = keel_check_permission(binder, "android.permission.READ_CONTACTS", 0);
	if (error)
		errx(1, "the context manager does not answer: %s", keel_strerror(error));
	ask(INSTALLER_SOCKET, "label", "/");
	ask(ZYGOTE_SOCKET, "stop", "bench.absent");
}

__attribute__((noipa)) static struct counter boot_ends(void)
{
	struct counter now;

#ifdef __aarch64__
	__asm__ volatile("isb; mrs %0, cntvct_el0; mrs %1, cntfrq_el0"
			 : "=r"(now.ticks), "=r"(now.rate));
#else
	__asm__ volatile("isb; mrrc p15, 1, %Q0, %R0, c14; mrc p15, 0, %1, c14, c0, 0"
			 : "=r"(now.ticks), "=r"(now.rate));
#endif
	return now;
}

/* As Linux does, this believes the device tree before the firmware. */
static long long nanoseconds_of(struct counter counter)
{
	uint32_t given = 0;
	int file = open(COUNTER_RATE, O_RDONLY);

	if (file >= 0) {
		if (read(file, &given, sizeof(given)) == sizeof(given))
			counter.rate = be32toh(given);
		close(file);
	}
	if (!counter.rate)
		errx(1, "the architected counter has no rate; give the board a timer_hz");
	return (long long)(counter.ticks / counter.rate * BILLION +
			   counter.ticks % counter.rate * BILLION / counter.rate);
}

static void stamp_kernel_log(void)
{
	static const char message[] = "<7>" ANSWERED "\n";
	int log = open(KERNEL_LOG, O_WRONLY);

	if (log < 0 || write(log, message, strlen(message)) < 0)
		err(1, KERNEL_LOG);
	close(log);
}

/* A record is "PRIORITY,NUMBER,MICROSECONDS,FLAGS;TEXT". */
static void take_stamp(struct stamps *stamps, const char *record)
{
	const char *number = strchr(record, ',');
	const char *time = number ? strchr(number + 1, ',') : NULL;
	long long nanoseconds = time ? strtoll(time + 1, NULL, 10) * 1000 : 0;

	if (strstr(record, ";Unpacking initramfs") || strstr(record, ";Trying to unpack rootfs"))
		stamps->unpacking = nanoseconds;
	else if (strstr(record, ";Freeing initrd memory"))
		stamps->unpacked = nanoseconds;
	else if (strstr(record, ";Run /init as init process"))
		stamps->init = nanoseconds;
	else if (strstr(record, ";" ANSWERED) && stamps->answered)
		errx(1, "this boot has been timed already; boot again");
	else if (strstr(record, ";" ANSWERED))
		stamps->answered = nanoseconds;
}

static struct stamps read_stamps(void)
{
	static char record[RECORD_SIZE];
	struct stamps stamps = {0};
	int log = open(KERNEL_LOG, O_RDONLY | O_NONBLOCK);

	for (ssize_t size; (size = read(log, record, sizeof(record) - 1)) > 0;) {
		record[size] = '\0';
		take_stamp(&stamps, record);
	}
	if (!stamps.unpacking || !stamps.unpacked || !stamps.answered)
		errx(1, "the kernel's log does not time the boot; give it a larger log_buf_len=");
	close(log);
	return stamps;
}

static void require_everything_on(const char *status)
{
	const struct sockaddr_un authority = {AF_UNIX, KEEL_AUTHORITY_SOCKET};
	int connection = socket(AF_UNIX, SOCK_SEQPACKET, 0);

	if (connection < 0 || connect(connection, &authority, sizeof(authority)) != 0)
		err(1, "the authority for levels is not running");
	if (strstr(status, "\nlevels.authority none"))
		errx(1, "the monitor has no authority for levels");
	if (sum_of(status, "\nvault.bytes") == 0)
		errx(1, "the monitor has no vault; leave out keel.vault=0");
	if (!strstr(read_text("/proc/cmdline"), UNPACK_ALONE))
		errx(1, "unpacking cannot be timed apart; give the kernel " UNPACK_ALONE);
}

static unsigned int samples;

static void print_time(const char *row, long long nanoseconds)
{
	print_sample("row=%s operations=1 ns=%lld", row, nanoseconds);
	samples++;
}

static void print_size(const char *row, long long bytes)
{
	print_sample("row=%s operations=1 ns=0 bytes=%lld", row, bytes);
	samples++;
}

/* The kernel's invalidations are negative if it does not count them. */
static void print_total(long long nanoseconds, const char *status, long long invalidations)
{
	const char *monitor =
		format_text(" entries=%lld monitor_tlb=%lld", sum_of(status, "\nentries."),
			    sum_of(status, "\ntlb_invalidations"));
	const char *kernel = format_text(" kernel_tlb=%lld", invalidations);

	print_sample("row=reset-to-answer operations=1 ns=%lld%s%s", nanoseconds,
		     *status ? monitor : "", invalidations >= 0 ? kernel : "");
	samples++;
}

/* Gives their sum, less what stands apart. */
static long long print_stages(long long since_reset, const char *status)
{
	struct stamps at = read_stamps();
	long long unpack = at.unpacked - at.unpacking;
	long long hash = *status ? sum_of(status, "\npolicy.hash_ns") : 0;

	if (since_reset < at.answered)
		errx(1, "the architected counter is behind the kernel's clock");
	print_time("reset-to-clock", since_reset - at.answered);
	if (at.init) { /* Linux 4.9 does not say */
		print_time("clock-to-init", at.init - unpack - hash);
		print_time("init-to-answer", at.answered - at.init);
	}
	print_time("unpack", unpack);
	if (*status)
		print_time("hash", hash);
	return since_reset - unpack - hash;
}

int main(void)
{
	/* What the boot has started runs first, so that each system's count holds the same work. */
	if (sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){0}) != 0)
		err(1, "cannot give way to the services");
	ask_services();

	struct counter counter = boot_ends();

	stamp_kernel_log();

	const char *status = format_text("%s", read_text(MONITOR_STATUS));
	long long invalidations = kernel_invalidations();

	require_everything_on(status);
	begin_run("boot");
	print_total(print_stages(nanoseconds_of(counter), status), status, invalidations);
	if (*status) {
		print_size("memory-with-policy", sum_of(status, "\nmonitor_bytes"));
		print_size("memory-vault", sum_of(status, "\nvault.bytes"));
		print_size("memory-pool", sum_of(status, "\npool_free_frames") * FRAME_SIZE);
	}
	end_run(samples);
	return 0;
}
