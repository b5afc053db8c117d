/* SPDX-License-Identifier: BSD-3-Clause */
#ifndef ARMV7_SCAN_H
#define ARMV7_SCAN_H

#include "instructions.h"

#define FORBIDDEN_AT_EL2 0 /* Hyp traps them all */

/* scan_classify() takes an ARM instruction, and this a Thumb one's two halves. */
uint32_t scan_classify_thumb(uint32_t first, uint32_t second);

#endif
