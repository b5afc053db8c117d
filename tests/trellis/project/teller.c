// SPDX-License-Identifier: BSD-3-Clause
#include "bank.h"

int teller(int amount)
{
	return with_fee(doubled(amount));
}
