// SPDX-License-Identifier: BSD-3-Clause
#include "bank.h"

static char gold[] = "gold";

const void *open_vault(void)
{
	return gold[0]++ == 'g' ? gold : 0;
}
