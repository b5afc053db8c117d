/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The compatibility layer. Keel's sources are written for Linux 6.1, and this lends its names to a
 * tree with any of the features in kernel-hooks/anchors/compat. Include <keel/compat.h>.
 */
#ifndef _KEEL_COMPAT_LAYER_H
#define _KEEL_COMPAT_LAYER_H

#ifdef KEEL_HAS_OLD_HELPERS
#include <asm/keel/compat/cpu.h>

#ifdef __ASSEMBLY__
#include <keel/compat/linkage.h>
#elif defined(KEEL_LATER_NAMES) /* never in files that define the old ones */
#include <keel/compat/helpers.h>
#endif
#endif

#ifndef __ASSEMBLY__
#ifdef KEEL_HAS_NO_REFCOUNT
#include <linux/atomic.h>

#define refcount_t atomic_t
#define refcount_set atomic_set
#define refcount_inc atomic_inc
#define refcount_dec_and_test atomic_dec_and_test
#else
#include <linux/refcount.h>
#endif
#endif

#endif
