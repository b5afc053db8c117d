/* SPDX-License-Identifier: BSD-3-Clause */
#ifndef TESTING_AUDIT_H
#define TESTING_AUDIT_H

#include "monitor.h"

struct audit {
	uintptr_t disagreements;
	uintptr_t pool_frames;
	uintptr_t live_tables;
	uintptr_t live_spaces;
};

/* Holds every table against the frame table. No other CPU may be in the monitor. */
struct audit audit_tables(void);

#endif
