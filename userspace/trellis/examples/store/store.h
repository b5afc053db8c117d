/* SPDX-License-Identifier: BSD-3-Clause */
/* A shop's till, with three roles. The tags below and on two tables are all that it has. */
#ifndef STORE_H
#define STORE_H

#define MANAGER __attribute__((trellis_level(1)))
#define AUDITOR __attribute__((trellis_level(2)))

#define ITEMS 3

struct item {
	const char *name;
	long price; /* in cents */
	long stock;
	long sold;
	long takings;
};

extern struct item items[ITEMS];

/* Each takes the rest of the command's line. */
void list(const char *arguments);
void sell(const char *arguments);

MANAGER void set_price(const char *arguments);
MANAGER void show_margins(const char *arguments);
MANAGER char *lowest_price(const char *arguments); /* for the clerk to read, and to free */

AUDITOR void audit(const char *arguments);
AUDITOR void add_finding(const char *arguments);

/* Reads "ITEM", or "ITEM NUMBER" if `number` is given. Returns -1 after saying what is wrong. */
int parse_item(const char *arguments, long *number);
void print_money(const char *label, long cents);

#endif
