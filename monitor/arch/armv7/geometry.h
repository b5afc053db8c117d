/* SPDX-License-Identifier: BSD-3-Clause */
/* Where ARMv7's LPAE tables differ from arm64's. core/descriptor.h has what they share. */
#ifndef ARMV7_GEOMETRY_H
#define ARMV7_GEOMETRY_H

/* A root is a whole frame. The MMU reads at most four slots, but the rules hold for all. */
#define ROOT_LEVEL 1U
#define KERNEL_HALF UINT64_C(0) /* its root covers every address, and TTBR1 points within it */
#define ASID_MASK 0xffU

#define DESC_ADDRESS UINT64_C(0x000000fffffff000)
#define DESC_GUARDED 0
#define DESC_SOFTWARE (BIT(55) | BIT(56) | BIT(57) | BIT(58))
#define DESC_LINK_SOFTWARE BIT(55)

/* Here bit 54 stops the kernel too, and a program cannot execute what it cannot read. */
#define KERNEL_LEAF_NO_EXEC DESC_USER_NO_EXEC
#define KERNEL_LEAF_ALWAYS 0

/* Inlined into call.c, since 64-bit arguments and a reply would otherwise go through memory. */
#define HOT_CALL

#endif
