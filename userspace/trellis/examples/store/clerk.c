// SPDX-License-Identifier: BSD-3-Clause
/* What anyone at the till may do. */
#include "store.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NUMBER_MAX 30000

struct item items[ITEMS] = {
	{.name = "rope", .price = 1250, .stock = 40},
	{.name = "lamp", .price = 3900, .stock = 12},
	{.name = "chart", .price = 2100, .stock = 25},
};

int parse_item(const char *arguments, long *number)
{
	size_t length = strcspn(arguments, " ");
	char *end;

	if (number) {
		*number = strtol(arguments + length, &end, 10);
		if (*number < 1 || *number > NUMBER_MAX || *end) {
			printf("give an item and a number from 1 to %d\n", NUMBER_MAX);
			return -1;
		}
	}
	for (int i = 0; i < ITEMS; i++)
		if (strlen(items[i].name) == length && !strncmp(items[i].name, arguments, length))
			return i;
	puts("there is no such item");
	return -1;
}

void print_money(const char *label, long cents)
{
	printf("%s %s%ld.%02ld\n", label, cents < 0 ? "-" : "", labs(cents) / 100,
	       labs(cents) % 100);
}

void list(const char *arguments)
{
	(void)arguments;
	for (int i = 0; i < ITEMS; i++) {
		printf("%ld x ", items[i].stock);
		print_money(items[i].name, items[i].price);
	}
}

void sell(const char *arguments)
{
	long count;
	int item = parse_item(arguments, &count);

	if (item < 0)
		return;
	if (count > items[item].stock) {
		puts("there are not that many");
		return;
	}
	items[item].stock -= count;
	items[item].sold += count;
	items[item].takings += count * items[item].price;
	print_money("to pay", count * items[item].price);
}
