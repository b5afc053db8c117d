/* SPDX-License-Identifier: BSD-3-Clause */
#ifndef TESTING_POWER_H
#define TESTING_POWER_H

/* QEMU's firmware has no idle state that loses a CPU's registers, so this stands in for one. */
_Noreturn void testing_power_down(void);

#endif
