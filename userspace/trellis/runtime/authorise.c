// SPDX-License-Identifier: BSD-3-Clause
/* From a credential to a lease, and what happens without one. */
#include "metadata.h"
#include "runtime.h"

#include <errno.h>
#include <keel/authority.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

/* A level has one open challenge, and a user one terminal. A signal handler may come here too. */
static pthread_mutex_t asking = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

static const char *name_of(int level)
{
	const char *name = __trellis_metadata.names[level];

	return *name ? name : NULL;
}

__attribute__((weak)) const char *trellis_credential(int level)
{
	(void)level;
	return NULL;
}

__attribute__((weak)) void trellis_exit_wrapper(int level)
{
	fflush(NULL);
	__trellis_die(TRELLIS_EXIT_REFUSED, "level %d was refused: %s", level, trellis_refusal());
}

/* Returns why not, or NULL. */
static const char *open_lease(unsigned level)
{
	const char *credential = trellis_credential((int)level);
	struct keel_ticket ticket;
	long result = ask_kernel(KEEL_TRELLIS_CHALLENGE, (uintptr_t)&ticket, level);

	if (result < 0)
		return result == -ENOKEY ? "this system has no authority for levels"
					 : "the monitor gave no challenge";

	enum keel_verdict verdict = keel_authorise(&ticket, name_of((int)level), credential);

	if (verdict != KEEL_GRANTED)
		return keel_verdict_text(verdict);
	if (ask_kernel(KEEL_TRELLIS_REDEEM, (uintptr_t)&ticket, 0) < 0)
		return "the monitor rejected the ticket";
	return NULL;
}

static void forget_other_threads(void)
{
	asking = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
}

static void watch_forks(void)
{
	pthread_atfork(NULL, NULL, forget_other_threads);
}

long __trellis_switch_with_ticket(unsigned level, unsigned keep)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	int callers_errno = errno;
	const char *refusal = NULL;
	int cancellation;

	pthread_once(&once, watch_forks);
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
	pthread_mutex_lock(&asking);

	/* Another thread may have opened the lease while this one waited. */
	long result = ask_kernel(KEEL_TRELLIS_SWITCH, level, keep);

	if (result == -EKEYEXPIRED && !(refusal = open_lease(level)))
		result = ask_kernel(KEEL_TRELLIS_SWITCH, level, keep);
	pthread_mutex_unlock(&asking);
	pthread_setcancelstate(cancellation, NULL);
	if (result < 0)
		__trellis_thread.refusal = refusal ? refusal : "the monitor refused the switch";
	errno = callers_errno;
	return result;
}

void trellis_logout(void)
{
	ask_kernel(KEEL_TRELLIS_END_LEASES, 0, 0);
}
