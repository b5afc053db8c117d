// SPDX-License-Identifier: BSD-3-Clause
/* A descriptor's rights are its access mode, which only opening the file again can change. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include <keel/services.h>

#define BOTH (KEEL_RIGHT_READ | KEEL_RIGHT_WRITE)

static int mode_for(uint32_t rights)
{
	if (rights == BOTH)
		return O_RDWR;
	return rights == KEEL_RIGHT_READ ? O_RDONLY : O_WRONLY;
}

/* Not blocking at first, because a named pipe's open would wait for its other end. */
static int reopen(int descriptor, int flags)
{
	char path[32];
	off_t offset = lseek(descriptor, 0, SEEK_CUR);

	snprintf(path, sizeof(path), "/proc/self/fd/%d", descriptor);

	int limited = open(path, flags | O_NONBLOCK | O_CLOEXEC);

	if (limited >= 0 && fcntl(limited, F_SETFL, flags) == 0 &&
	    (offset < 0 || lseek(limited, offset, SEEK_SET) >= 0))
		return limited;

	int error = -errno;

	if (limited >= 0)
		close(limited);
	return error;
}

int keel_limit_descriptor(int descriptor, uint32_t rights)
{
	int flags = fcntl(descriptor, F_GETFL);
	struct stat status;

	if (flags < 0 || fstat(descriptor, &status) != 0)
		return -errno;
	if (!rights || rights & ~BOTH || !(S_ISREG(status.st_mode) || S_ISFIFO(status.st_mode)))
		return -EINVAL;
	if ((flags & O_ACCMODE) != O_RDWR && (flags & O_ACCMODE) != mode_for(rights))
		return -EACCES;
	return reopen(descriptor, mode_for(rights) | (flags & (O_APPEND | O_NONBLOCK)));
}
