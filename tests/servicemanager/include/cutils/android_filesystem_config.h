/* SPDX-License-Identifier: BSD-3-Clause */
/* Android's ranges of uids. */
#define AID_APP 10000
#define AID_ISOLATED_START 90000
#define AID_ISOLATED_END 99999
#define AID_USER 100000
