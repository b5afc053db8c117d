// SPDX-License-Identifier: BSD-3-Clause
/* What the shop pays its suppliers is the manager's secret. */
#include "store.h"

#include <stdio.h>
#include <trellis.h>

MANAGER static const long costs[ITEMS] = {710, 2480, 990};

/* Untagged. Only the manager's code uses these two, so they are the manager's. */
static long least_markup = 15;

static long floor_of(int item)
{
	return costs[item] * (100 + least_markup) / 100;
}

void set_price(const char *arguments)
{
	long cents;
	int item = parse_item(arguments, &cents);

	if (item < 0)
		return;
	if (cents < floor_of(item)) {
		print_money("the lowest price is", floor_of(item));
		return;
	}
	items[item].price = cents;
	print_money(items[item].name, cents);
}

void show_margins(const char *arguments)
{
	(void)arguments;
	for (int i = 0; i < ITEMS; i++)
		print_money(items[i].name, items[i].price - costs[i]);
}

char *lowest_price(const char *arguments)
{
	int item = parse_item(arguments, NULL);
	char offer[64];

	if (item < 0)
		return NULL;

	/* Rounded up, so that the clerk cannot work out the cost. */
	int length = snprintf(offer, sizeof(offer), "you may go down to %ld.00",
			      (floor_of(item) + 499) / 500 * 5);

	return trellis_declassify(0, offer, (size_t)length + 1);
}
