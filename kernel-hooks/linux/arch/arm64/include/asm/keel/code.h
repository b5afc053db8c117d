/* SPDX-License-Identifier: GPL-2.0-only */
/* What modules and jump labels need to know of arm64. */
#ifndef __ASM_KEEL_CODE_H
#define __ASM_KEEL_CODE_H

#include <asm/cpufeature.h>

#define KEEL_NOP 0xd503201fU
#define KEEL_BRANCH 0x14000000U
#define KEEL_BRANCH_DISTANCE 0x03ffffffU
#define KEEL_PC_AHEAD 0

#define keel_has_feature(feature) cpus_have_cap(feature)

#endif
