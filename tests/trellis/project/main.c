// SPDX-License-Identifier: BSD-3-Clause
#include "bank.h"

#include <stdio.h>
#include <unistd.h>

int main(void)
{
	int balance = teller(doubled(10));

	printf("%d %zd\n", balance, write(STDERR_FILENO, open_vault(), 1));
	return 0;
}
