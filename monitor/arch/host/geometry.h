/* SPDX-License-Identifier: BSD-3-Clause */
/* The host has the tables of either architecture. */
#ifdef HOST_ARMV7
#include "../armv7/geometry.h"
#else
#include "../arm64/geometry.h"
#endif
