/* SPDX-License-Identifier: BSD-3-Clause */
/* The runtime's own state. All of it is at level 0, and none of it decides what is mapped. */
#ifndef TRELLIS_RUNTIME_H
#define TRELLIS_RUNTIME_H

#include <keel/trellis.h>
#include <stdbool.h>
#include <trellis.h>

#define BIT(n) (1U << (n))
#define CROSSINGS_MAX 64
#define STACKS_MAX 1024

typedef void entry_fn(void *frame);
typedef void invoke_fn(entry_fn *entry, void *frame);

/* What gates and libraries call. `frame` holds the arguments and receives the result. */
void __trellis_call(unsigned level, entry_fn *entry, void *frame, size_t size);
/* The levels whose functions can run on the stack that this thread is on. */
extern __thread uint32_t __trellis_reach __attribute__((tls_model("local-exec")));

#pragma GCC visibility push(hidden)

struct arena {
	char *start;
	size_t size; /* of the blocks' part; the heap's records follow it */
};

struct process {
	uint16_t sees[KEEL_LEVELS]; /* 0 for a level that the program does not have */
	struct arena heaps[KEEL_LEVELS];
	char *stacks[KEEL_LEVELS];
	size_t heap_size;
	size_t stack_size;
	unsigned stack_count;
	unsigned highest;
};

/* A change of stack or level that has not returned yet, and how to undo it. */
struct crossing {
	char *entered_at; /* its frames lie below this, on the stack of level `to` */
	char *former_top; /* of that stack */
	uint32_t former_state;
	uint8_t from;
	uint8_t to;
};

struct thread {
	unsigned level;
	unsigned held;
	unsigned depth;
	unsigned slot; /* which stack of each level is this thread's, from 1; 0 for none */
	bool watched;  /* its slot is taken back if it exits */
	const char *refusal;
	char *tops[KEEL_LEVELS]; /* where the frames end on each stack that it has left */
	struct crossing crossings[CROSSINGS_MAX + 1];
};

extern struct process __trellis_process;
extern __thread struct thread __trellis_thread __attribute__((tls_model("local-exec")));

static inline bool sees(unsigned high, unsigned low)
{
	return __trellis_process.sees[high] & BIT(low);
}

/* state.c */
__attribute__((noreturn, format(printf, 2, 3))) void __trellis_die(int status, const char *format,
								   ...);
#define DIE_BY_ABORT (-1)

/* The architecture's assembly. The first returns a negated errno, and leaves errno alone. */
long __trellis_prctl(int option, uintptr_t request, uintptr_t a, uintptr_t b);
/* Stores SP in *left, moves it to *entered and calls invoke(entry, frame). No register survives. */
void __trellis_run_on(entry_fn *entry, void *frame, invoke_fn *invoke, char **left, char **entered);

/* authorise.c: as a switch, for one that needs a ticket. Sets the thread's refusal. */
long __trellis_switch_with_ticket(unsigned level, unsigned keep);

/* cross.c */
unsigned __trellis_stack_of(const void *address);
void __trellis_cross(unsigned level, entry_fn *entry, void *frame, size_t size, invoke_fn *invoke);
/* Runs `entry` at level 0, on a copy of the frame. */
void __trellis_descend(entry_fn *entry, void *frame, size_t size);
/* Undoes all crossings but the first `depth`. The caller is on the stack of level 0. */
void __trellis_unwind_to(unsigned depth);

/* slots.c */
bool __trellis_take_slot(void);
void __trellis_release_slot(void);

#pragma GCC visibility pop

static inline long ask_kernel(enum keel_trellis_request request, uintptr_t a, uintptr_t b)
{
	return __trellis_prctl(KEEL_PR_TRELLIS, request, a, b);
}

#endif
