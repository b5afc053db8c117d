// SPDX-License-Identifier: BSD-3-Clause
#include "bank.h"

static int fee = 2;

int with_fee(int amount)
{
	return amount + fee++;
}

int doubled(int amount)
{
	return 2 * amount;
}
