/* SPDX-License-Identifier: BSD-3-Clause */
/* Firmware and OP-TEE, which judge R6 and R7 by what reaches them, and calls to try them with. */
#ifndef TESTS_SECURE_WORLD_H
#define TESTS_SECURE_WORLD_H

#include "adversary.h"

#define OPTEE_SHARED UNMANAGED
#define OPTEE_SHARED_END OWN

/* After a boot. From then on the test fails if firmware is asked for anything harmful. */
void open_secure_world(void);
/* Makes it firmware that has PSCI 0.1, with numbers of its own. */
void use_psci_0_1(void);

/* Also chooses how firmware will answer this thread. It may write to OP-TEE's shared memory. */
struct request next_firmware_request(struct choices *choices);

/* Whether the monitor logs a call that ends with this result. Not for PSCI 0.1. */
bool is_firmware_refusal(uintptr_t function, uintptr_t result);

/* Calls that OP-TEE has been asked to take up again, with the reply to an RPC. */
uint64_t rpc_replies(void);

#endif
