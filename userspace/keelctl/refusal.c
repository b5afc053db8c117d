// SPDX-License-Identifier: BSD-3-Clause
#include "refusal.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "json.h"
#include "keelctl.h"

#define LOG_FILE "/proc/keel/log"
#define FIELDS 10

FILE *refusals_open(void)
{
	FILE *log = fopen(LOG_FILE, "re");

	if (!log)
		fail("run as root: the log holds kernel addresses", "cannot read " LOG_FILE ": %s",
		     strerror(errno));
	return log;
}

bool refusal_read(FILE *log, struct refusal *refusal)
{
	char *fields[FIELDS];

	if (!fgets(refusal->line, sizeof(refusal->line), log))
		return false;
	if (!split_fields(refusal->line, fields, FIELDS))
		fail("use the keelctl that came with this kernel",
		     "a line of " LOG_FILE " has too few fields");
	refusal->sequence = strtoull(fields[0], NULL, 10);
	refusal->rule = fields[1];
	refusal->name = fields[2];
	refusal->cpu = strtoull(fields[3], NULL, 10);
	refusal->pc = fields[4];
	refusal->function = fields[5];
	refusal->address = fields[6];
	refusal->old_value = fields[7];
	refusal->new_value = fields[8];
	refusal->meaning = fields[9];
	return true;
}

void refusal_as_json(const struct refusal *refusal)
{
	json_open(NULL, '{');
	json_number("sequence", refusal->sequence);
	json_text("rule", refusal->rule);
	json_text("name", refusal->name);
	json_text("meaning", refusal->meaning);
	json_number("cpu", refusal->cpu);
	json_text("pc", refusal->pc);
	json_text("function", refusal->function);
	json_text("address", refusal->address);
	json_text("old_value", refusal->old_value);
	json_text("new_value", refusal->new_value);
	json_close('}');
}
