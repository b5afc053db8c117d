/* SPDX-License-Identifier: BSD-3-Clause */
#ifndef ARM64_SCAN_H
#define ARM64_SCAN_H

#include "instructions.h"

#define FORBIDDEN_AT_EL2 INSTRUCTION_VECTOR_BASE /* EL2 traps all the others */

#endif
