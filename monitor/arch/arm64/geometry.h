/* SPDX-License-Identifier: BSD-3-Clause */
/* Where arm64's tables differ from ARMv7's. core/descriptor.h has what they share. */
#ifndef ARM64_GEOMETRY_H
#define ARM64_GEOMETRY_H

#define ROOT_LEVEL 0U
#define KERNEL_HALF UINT64_C(0xffff000000000000) /* the bits above those that its root covers */
#define ASID_MASK 0xffffU

#define DESC_ADDRESS UINT64_C(0x0000fffffffff000)
#define DESC_GUARDED BIT(50)
/* A leaf's bit 51 is free because the seal insists that hardware dirty tracking is off. */
#define DESC_SOFTWARE (BIT(51) | BIT(55) | BIT(56) | BIT(57) | BIT(58))
#define DESC_LINK_SOFTWARE 0

/* What every kernel leaf has but those for text, and what those have too. */
#define KERNEL_LEAF_NO_EXEC DESC_KERNEL_NO_EXEC
#define KERNEL_LEAF_ALWAYS DESC_USER_NO_EXEC

/* For the most frequent calls. Out of line, the dispatcher reaches them with no stack frame. */
#define HOT_CALL NOINLINE

#endif
