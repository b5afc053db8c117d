/* SPDX-License-Identifier: GPL-2.0-only */
/* What the first test module exports to the second. */
#ifndef KEEL_SELFTEST_MODULE_H
#define KEEL_SELFTEST_MODULE_H

extern unsigned int keel_selftest_total;
void keel_selftest_add(unsigned int amount);

#endif
