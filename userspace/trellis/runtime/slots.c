// SPDX-License-Identifier: BSD-3-Clause
/* A thread has a stack at each level only while it is inside a call upward. */
#include "runtime.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/single_threaded.h>

static atomic_bool taken[STACKS_MAX];
static pthread_key_t exit_key;

/* For a thread that exits or is cancelled before its call returns. */
static void at_thread_exit(void *unused)
{
	(void)unused;
	__trellis_thread.watched = false;
	if (__trellis_thread.depth)
		__trellis_unwind_to(0);
}

static void release_other_threads(void)
{
	for (unsigned i = 0; i < __trellis_process.stack_count; i++)
		taken[i] = i + 1 == __trellis_thread.slot;
}

static void start_watching(void)
{
	if (pthread_key_create(&exit_key, at_thread_exit) != 0)
		__trellis_die(DIE_BY_ABORT, "no thread-specific key is left");
	pthread_atfork(NULL, NULL, release_other_threads);
}

bool __trellis_take_slot(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct thread *self = &__trellis_thread;

	if (!__libc_single_threaded && !self->watched) {
		pthread_once(&once, start_watching);
		self->watched = pthread_setspecific(exit_key, self) == 0;
	}
	for (unsigned i = 0; i < __trellis_process.stack_count; i++) {
		if (!atomic_exchange_explicit(&taken[i], true, memory_order_acquire)) {
			unsigned none = 0;

			/* A signal handler may have taken one meanwhile. */
			if (!__atomic_compare_exchange_n(&self->slot, &none, i + 1, false,
							 __ATOMIC_RELAXED, __ATOMIC_RELAXED))
				taken[i] = false;
			return true;
		}
	}
	return false;
}

void __trellis_release_slot(void)
{
	/* In one step, or a signal handler could release it too. */
	unsigned slot = __atomic_exchange_n(&__trellis_thread.slot, 0, __ATOMIC_RELAXED);

	if (slot)
		atomic_store_explicit(&taken[slot - 1], false, memory_order_release);
}
