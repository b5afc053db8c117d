// SPDX-License-Identifier: BSD-3-Clause
#include "store.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../module/memory.h"

#define LINK_TEXT_MAX 255

static int lock_file = -1;

/* Only root can open the file, so no app can hold the lock. */
static bool lock(int flags, int operation)
{
	lock_file = open(STORE_LOCK, O_RDONLY | O_CLOEXEC | flags, 0600);
	return (lock_file >= 0 && flock(lock_file, operation) == 0) || cannot("lock", STORE_LOCK);
}

bool store_lock_to_change(void)
{
	return lock(O_CREAT, LOCK_EX);
}

bool store_lock_to_read(void)
{
	return lock(0, LOCK_SH) &&
	       (!exists(STORE_PENDING) || decline("an install was cut off; `pm list` settles it"));
}

void store_unlock(void)
{
	close(lock_file);
	lock_file = -1;
}

bool exists(const char *path)
{
	struct stat status;

	return lstat(path, &status) == 0;
}

char *link_text(const char *path)
{
	char text[LINK_TEXT_MAX];
	ssize_t length = readlink(path, text, sizeof(text));

	return length < 0 ? NULL : copy_text(text, (size_t)length);
}
