// SPDX-License-Identifier: BSD-3-Clause
#include "record.h"

#include <err.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <termios.h>
#include <time.h>
#include <unistd.h>

#include "../userspace/guest/domain.h"

#define PREFIX "keel-bench 1"
#define KERNEL_INVALIDATIONS "/sys/kernel/debug/keel_tlb_invalidations"
#define CRC32_POLYNOMIAL 0xedb88320U

enum {
	LINE_SIZE = 512,
	STATE_SIZE = 192,
	WORD_SIZE = 48,
	TEXT_SIZE = 65536 /* /proc/timer_list is the longest, and grows with the CPUs */
};

static uint32_t run;

const char *read_text(const char *path)
{
	static char text[TEXT_SIZE];
	size_t length = 0;
	int file = open(path, O_RDONLY);

	if (file >= 0) {
		ssize_t count;

		while ((count = read(file, text + length, sizeof(text) - 1 - length)) > 0)
			length += (size_t)count;
		close(file);
	}
	if (length == sizeof(text) - 1)
		errx(1, "%s is too long", path);
	text[length] = '\0';
	return text;
}

long long kernel_invalidations(void)
{
	const char *text = read_text(KERNEL_INVALIDATIONS);

	return *text ? strtoll(text, NULL, 10) : -1;
}

long long sum_of(const char *text, const char *key)
{
	long long sum = strstr(text, key) ? 0 : -1;

	while ((text = strstr(text, key))) {
		text += strlen(key);
		sum += strtoll(text + strcspn(text, " ") + strspn(text, " :"), NULL, 10);
	}
	return sum;
}

static uint32_t crc32(const char *text)
{
	uint32_t crc = UINT32_MAX;

	for (; *text; text++) {
		crc ^= (unsigned char)*text;
		for (int bit = 0; bit < 8; bit++)
			crc = crc >> 1 ^ (crc & 1 ? CRC32_POLYNOMIAL : 0);
	}
	return ~crc;
}

static void print_line(const char *kind, const char *fields)
{
	char line[2 * LINE_SIZE];

	(void)snprintf(line, sizeof(line), PREFIX " %s run=%08x %s", kind, run, fields);
	dprintf(STDOUT_FILENO, "%s crc=%08x\n", line, crc32(line));
	tcdrain(STDOUT_FILENO); /* or a UART's interrupts would fall within what is timed next */
}

/* -1 if the monitor's status has no such key, which includes its newline and its space. */
static long long status_number(const char *status, const char *key)
{
	const char *found = strstr(status, key);

	return found ? strtoll(found + strlen(key), NULL, 10) : -1;
}

static const char *mode_in(const char *status)
{
	if (strstr(status, "\nmode el2\n"))
		return "el2";
	return strstr(status, "\nmode el1\n") ? "el1" : "off";
}

static void describe_state(char state[STATE_SIZE])
{
	const char *status = read_text(MONITOR_STATUS);

	if (!*status) {
		bool policy = policy_is_loaded() && *read_text("/sys/fs/selinux/enforce") == '1';

		(void)snprintf(state, STATE_SIZE, "mode=off policy=%d", policy);
		return;
	}
	(void)snprintf(state, STATE_SIZE,
		       "mode=%s locked=%lld disabled_checks=%lld refusals=%lld test_build=%lld "
		       "policy=%lld",
		       mode_in(status), status_number(status, "\nlocked "),
		       status_number(status, "\ndisabled_checks "),
		       status_number(status, "\nrefusals "), status_number(status, "\ntest_build "),
		       status_number(status, "\npolicy.enforcing "));
}

/* A name from tools/keel/bench/systems.py. */
static const char *system_name(void)
{
	const char *status = read_text(MONITOR_STATUS);

	if (*status)
		return status_number(status, "\nunbatched ") == 1 ? "skee" : mode_in(status);
	/* A dom0less guest's tree does not name Xen, but it has the UART that Xen emulates. */
	if (strstr(read_text("/sys/firmware/devicetree/base/hypervisor/compatible"), "xen,xen") ||
	    access("/sys/firmware/devicetree/base/sbsa-uart@22000000", F_OK) == 0)
		return "xen";
	if (strstr(read_text("/proc/cmdline"), "kvm-arm.mode=protected") &&
	    access("/dev/kvm", F_OK) == 0)
		return "pkvm";
	return "stock";
}

/* The first word of a file, as the value of a field. */
static void read_word(char word[WORD_SIZE], const char *path)
{
	const char *text = read_text(path);

	(void)snprintf(word, WORD_SIZE, "%.*s", (int)strcspn(text, " \n"), text);
}

/* Only QEMU's own machine gives itself away. Of any other, the person who runs it must say. */
static const char *emulation_field(const char *board)
{
	if (strcmp(board, "linux,dummy-virt") == 0)
		return "emulated=1 ";
	return getenv("KEEL_BENCH_HARDWARE") ? "emulated=0 " : "";
}

void begin_run(const char *suite)
{
	char fields[LINE_SIZE];
	char state[STATE_SIZE];
	char boot[WORD_SIZE];
	char board[WORD_SIZE];
	struct utsname kernel;
	struct timespec now;

	if (uname(&kernel) != 0 || clock_gettime(CLOCK_MONOTONIC, &now) != 0)
		err(1, "cannot describe the system");
	for (char *space; (space = strchr(kernel.release, ' '));)
		*space = '_';
	read_word(boot, "/proc/sys/kernel/random/boot_id");
	read_word(board, "/sys/firmware/devicetree/base/compatible");
	run = crc32(boot) ^ (uint32_t)now.tv_nsec ^ (uint32_t)getpid();
	describe_state(state);
	(void)snprintf(
		fields, sizeof(fields),
		"suite=%.32s system=%s kernel=%s machine=%s board=%s cpus=%ld boot=%.8s %s%s",
		suite, system_name(), kernel.release, kernel.machine, board,
		sysconf(_SC_NPROCESSORS_ONLN), boot, emulation_field(board), state);
	print_line("begin", fields);
}

void print_sample(const char *format, ...)
{
	char fields[LINE_SIZE];
	va_list values;

	va_start(values, format);
	int length = vsnprintf(fields, sizeof(fields), format, values);

	va_end(values);
	if (length < 0 || length >= LINE_SIZE)
		errx(1, "a sample's line is too long");
	print_line("sample", fields);
}

void end_run(unsigned int samples)
{
	char fields[LINE_SIZE];
	char state[STATE_SIZE];

	describe_state(state);
	(void)snprintf(fields, sizeof(fields), "samples=%u %s", samples, state);
	print_line("end", fields);
}
