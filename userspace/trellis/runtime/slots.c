// SPDX-License-Identifier: BSD-3-Clause
/* A thread has a stack at each level only while it is inside a call upward. */
#include "runtime.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/single_threaded.h>

static atomic_uint taken[STACKS_MAX / 32];
static pthread_key_t exit_key;

static bool claim(unsigned i)
{
	return !(atomic_fetch_or_explicit(&taken[i / 32], BIT(i % 32), memory_order_acquire) &
		 BIT(i % 32));
}

static void give_back(unsigned i)
{
	atomic_fetch_and_explicit(&taken[i / 32], ~BIT(i % 32), memory_order_release);
}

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
		if (i + 1 != __trellis_thread.slot)
			give_back(i);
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
		if (claim(i)) {
			unsigned none = 0;

			/* A signal handler may have taken one meanwhile. */
			if (!__atomic_compare_exchange_n(&self->slot, &none, i + 1, false,
							 __ATOMIC_RELAXED, __ATOMIC_RELAXED))
				give_back(i);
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
		give_back(slot - 1);
}
