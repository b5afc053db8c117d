/* SPDX-License-Identifier: BSD-3-Clause */
/* What OP-TEE's kit puts in the application's header. */
#ifndef USER_TA_HEADER_DEFINES_H
#define USER_TA_HEADER_DEFINES_H

#include <keel/counter.h>

#define GROUPED(low, middle, high, ...) \
	{                               \
		low, middle, high,      \
		{                       \
			__VA_ARGS__     \
		}                       \
	}
#define AS_TEE_UUID(fields) GROUPED(fields)

#define TA_UUID AS_TEE_UUID(KEEL_TA_UUID)
#define TA_DESCRIPTION "Keel's authority"
#define TA_VERSION "1"
/* One instance takes its calls in turn, so that no two guesses share a count. */
#define TA_FLAGS (TA_FLAG_SINGLE_INSTANCE | TA_FLAG_MULTI_SESSION)
#define TA_STACK_SIZE (8 * 1024)
#define TA_DATA_SIZE (32 * 1024)

#endif
