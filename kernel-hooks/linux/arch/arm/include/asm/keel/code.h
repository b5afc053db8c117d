/* SPDX-License-Identifier: GPL-2.0-only */
/* What modules and jump labels need to know of ARMv7. */
#ifndef __ASM_KEEL_CODE_H
#define __ASM_KEEL_CODE_H

#define KEEL_NOP 0xe320f000U
#define KEEL_BRANCH 0xea000000U
#define KEEL_BRANCH_DISTANCE 0x00ffffffU
#define KEEL_PC_AHEAD 8

#define keel_has_feature(feature) false

#endif
