// SPDX-License-Identifier: BSD-3-Clause
#include "uids.h"

#include <sys/stat.h>
#include <unistd.h>

#include "../module/memory.h"
#include "store.h"

/* No uid below this link's is free, which spares an install the search. It may be absent. */
#define FLOOR STORE_UIDS "/floor"

static const char *link_of(unsigned int uid)
{
	return format_text(STORE_UIDS "/%u", uid);
}

static unsigned int read_floor(void)
{
	const char *text = link_text(FLOOR);
	unsigned int uid;

	return text && parse_number(text, &uid) && uid > APP_UID_FIRST ? uid : APP_UID_FIRST;
}

static bool write_floor(unsigned int uid)
{
	unlink(FLOOR);
	return symlink(format_text("%u", uid), FLOOR) == 0 || cannot("write", FLOOR);
}

bool uid_find_free(unsigned int *uid)
{
	for (*uid = read_floor(); *uid < APP_UID_FIRST + APP_UID_COUNT; ++*uid)
		if (!exists(link_of(*uid)))
			return true;
	return decline("there are already %d apps; uninstall one", APP_UID_COUNT);
}

bool uid_claim(unsigned int uid, const char *package)
{
	mkdir(STORE_UIDS, 0700);
	return (symlink(package, link_of(uid)) == 0 || cannot("write", link_of(uid))) &&
	       write_floor(uid + 1);
}

bool uid_release(unsigned int uid)
{
	return (uid >= read_floor() || write_floor(uid)) &&
	       (unlink(link_of(uid)) == 0 || errno == ENOENT || cannot("remove", link_of(uid)));
}

const char *uid_owner(unsigned int uid)
{
	return link_text(link_of(uid));
}
