// SPDX-License-Identifier: BSD-3-Clause
#include "json.h"

#include <inttypes.h>
#include <stdio.h>

static bool needs_comma;

static void quote(const char *text)
{
	putchar('"');
	for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
		if (*at < ' ' || *at == '"' || *at == '\\')
			printf("\\u%04x", *at);
		else
			putchar(*at);
	}
	putchar('"');
}

static void begin_value(const char *key)
{
	if (needs_comma)
		fputs(", ", stdout);
	needs_comma = true;
	if (key) {
		quote(key);
		fputs(": ", stdout);
	}
}

void json_open(const char *key, char bracket)
{
	begin_value(key);
	putchar(bracket);
	needs_comma = false;
}

void json_close(char bracket)
{
	putchar(bracket);
	needs_comma = true;
}

void json_begin_report(unsigned int version)
{
	json_open(NULL, '{');
	json_number("version", version);
}

void json_end_report(void)
{
	puts("}");
}

void json_text(const char *key, const char *text)
{
	begin_value(key);
	if (text)
		quote(text);
	else
		fputs("null", stdout);
}

void json_number(const char *key, uint64_t number)
{
	begin_value(key);
	printf("%" PRIu64, number);
}

void json_flag(const char *key, bool flag)
{
	begin_value(key);
	fputs(flag ? "true" : "false", stdout);
}
