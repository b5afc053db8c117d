// SPDX-License-Identifier: BSD-3-Clause
#include "client.h"

#include <stdlib.h>

#include "../module/memory.h"
#include "../package-manager/uids.h"

#define GROUPS_KEY "Groups:"

bool client_read_app(struct client *client, uid_t uid)
{
	const char *package = uid_owner(uid);

	*client = (struct client){.uid = uid};
	return package ? record_find(&client->app, package, NULL)
		       : decline("uid %u is not an app's", uid);
}

bool client_choose_process(struct client *client, unsigned int number)
{
	client->process = client->app.components;
	while (client->process && client->process->process_number != number)
		client->process = client->process->next;
	return client->process || decline("the zygote did not start this process");
}

/*
 * The pid finds only the zygote's mark, and no right is kept under it. If it has been reused then
 * the caller is dead, and the reply that would have carried the rights goes nowhere.
 */
static unsigned long first_group(pid_t pid)
{
	FILE *status = fopen(format_text("/proc/%d/status", pid), "re");
	unsigned long group = 0;
	char line[256];

	if (!status)
		return 0;
	while (fgets(line, sizeof(line), status))
		if (strncmp(line, GROUPS_KEY, strlen(GROUPS_KEY)) == 0)
			group = strtoul(line + strlen(GROUPS_KEY), NULL, 10);
	fclose(status);
	return group;
}

bool client_identify(struct client *client, uid_t uid, pid_t pid)
{
	bool isolated = uid >= APP_UID_FIRST + ISOLATED_UID_OFFSET;

	*client = (struct client){0};
	if (uid == 0)
		return true;
	return client_read_app(client, isolated ? uid - ISOLATED_UID_OFFSET : uid) &&
	       client_choose_process(client,
				     (unsigned int)first_group(pid) - PROCESS_GROUP_FIRST) &&
	       (client->process->isolated == isolated ||
		decline("the zygote did not start this process"));
}
