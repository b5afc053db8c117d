// SPDX-License-Identifier: BSD-3-Clause
/* The auditor's threshold and findings are hidden from the manager too. */
#include "store.h"

#include <stdio.h>
#include <string.h>
#include <trellis.h>

struct finding {
	struct finding *next;
	char text[];
};

AUDITOR static long suspicious_sales[ITEMS] = {20, 5, 10};

/* Untagged, and in the auditor's heap. */
static struct finding *findings;

void add_finding(const char *arguments)
{
	size_t size = strlen(arguments) + 1;
	struct finding *finding = trellis_malloc(sizeof(*finding) + size);

	if (!finding) {
		puts("there is no room for that");
		return;
	}
	memcpy(finding->text, arguments, size);
	finding->next = findings;
	findings = finding;
}

void audit(const char *arguments)
{
	long takings = 0;

	(void)arguments;
	for (int i = 0; i < ITEMS; i++) {
		takings += items[i].takings;
		if (items[i].sold >= suspicious_sales[i])
			printf("check the sales of %s\n", items[i].name);
	}
	print_money("takings", takings);
	for (const struct finding *finding = findings; finding; finding = finding->next)
		printf("finding: %s\n", finding->text);
}
