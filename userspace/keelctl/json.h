/* SPDX-License-Identifier: BSD-3-Clause */
/* Writes one JSON report to stdout. `key` is NULL for an element of an array. */
#ifndef KEELCTL_JSON_H
#define KEELCTL_JSON_H

#include <stdbool.h>
#include <stdint.h>

void json_begin_report(unsigned int version);
void json_end_report(void);
void json_open(const char *key, char bracket);
void json_close(char bracket);
void json_text(const char *key, const char *text); /* NULL is null */
void json_number(const char *key, uint64_t number);
void json_flag(const char *key, bool flag);

#endif
