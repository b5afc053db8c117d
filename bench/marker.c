// SPDX-License-Identifier: BSD-3-Clause
/* A timed boot ends at this program's first instruction. It then shows the monitor's status. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/reboot.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

int main(void)
{
	int console = open("/dev/console", O_WRONLY);
	char line[256];

	if (getpid() == 1) {
		mkdir("/proc", 0555);
		mount("proc", "/proc", "proc", 0, NULL);
	}

	FILE *status = fopen("/proc/keel/status", "r");

	dprintf(console, "\nmarker reached\n");
	while (status && fgets(line, sizeof(line), status))
		dprintf(console, "%s", line);
	tcdrain(console);
	return reboot(RB_POWER_OFF);
}
