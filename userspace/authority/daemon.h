/* SPDX-License-Identifier: BSD-3-Clause */
/* The daemon is daemon.c with either optee.c or pam.c. */
#ifndef AUTHORITY_DAEMON_H
#define AUTHORITY_DAEMON_H

#include <keel/authority.h>

/* Runs in a process of its own, on a well-formed request. Completes a granted ticket in place. */
enum keel_verdict decide(struct keel_authority_request *request);

/* Logs what could not be done, with errno. */
enum keel_verdict failed(const char *what);

#endif
