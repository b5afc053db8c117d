// SPDX-License-Identifier: BSD-3-Clause
/* A caller's rights, read from the store, which only the monitor can write. */
#include "connection.h"

#include <string.h>

/* The kernel's word for the hold counts only if the monitor has seen its holder send a call. */
void keel_accept_hold(struct keel_incoming *call, uint32_t index)
{
	const struct keel_binder *binder = call->message.binder;
	const struct keel_cell *store = binder->store;

	if (!store || index < keel_first_cell(store) || index >= store->header.cells ||
	    store[index].kind != KEEL_CELL_HOLD ||
	    store[index].hold.object != (uintptr_t)call->object)
		return;

	uint32_t serial = store[index].hold.serial;
	uint64_t seen = __atomic_load_n(&binder->received[index], __ATOMIC_ACQUIRE);
	uint32_t count = 0;

	do {
		count = seen >> 32 == serial ? (uint32_t)seen : 0;
		if ((int32_t)(__atomic_load_n(&store[index].hold.sent, __ATOMIC_RELAXED) - count) <=
		    0)
			return;
	} while (!__atomic_compare_exchange_n(&binder->received[index], &seen,
					      (uint64_t)serial << 32 | (count + 1), false,
					      __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE));
	call->hold = index;
	call->serial = serial;
}

static inline uint64_t system_counter(void)
{
	uint64_t now = 0;

#ifdef __arm__
	__asm__ volatile("isb; mrrc p15, 1, %Q0, %R0, c14" : "=r"(now));
#else
	__asm__ volatile("isb; mrs %0, cntvct_el0" : "=r"(now));
#endif
	return now;
}

static inline __attribute__((always_inline)) uint32_t rights_of(const struct keel_incoming *call,
								const char *uri, uint32_t length)
{
	if (!call->hold)
		return 0;

	const struct keel_cell *store = call->message.binder->store;
	const struct keel_cell *cell = &store[call->hold];

	for (;;) {
		uint32_t sequence = __atomic_load_n(&store->header.sequence, __ATOMIC_ACQUIRE);
		bool same = cell->kind == KEEL_CELL_HOLD && cell->hold.serial == call->serial;
		uint32_t rights =
			keel_store_rights(store, call->hold, uri, length, system_counter());

		__atomic_thread_fence(__ATOMIC_ACQUIRE);
		if (__atomic_load_n(&store->header.sequence, __ATOMIC_RELAXED) == (sequence & ~1U))
			return same ? rights : 0;
	}
}

uint32_t keel_caller_rights(const struct keel_incoming *call)
{
	return rights_of(call, "", 0);
}

uint32_t keel_caller_uri_rights(const struct keel_incoming *call, const char *uri)
{
	size_t length = strlen(uri);

	return length <= KEEL_PARCEL_MAX ? rights_of(call, uri, (uint32_t)length) : 0;
}
