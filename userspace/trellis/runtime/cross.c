// SPDX-License-Identifier: BSD-3-Clause
/*
 * Changes of level and stack. SP must be in mapped memory at every instruction, since a signal may
 * come at any: the level rises before SP moves up, and falls after SP has moved down.
 *
 * A crossing is recorded before it starts and forgotten after it ends, so a handler that finds none
 * and level 0 has interrupted ordinary code.
 */
#include "runtime.h"

#include <errno.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#define before_any_handler() atomic_signal_fence(memory_order_seq_cst)

unsigned __trellis_stack_of(const void *address)
{
	const struct process *process = &__trellis_process;
	size_t size = process->stack_size * process->stack_count;

	for (unsigned level = process->highest; level > 0; level--)
		if (process->stacks[level] &&
		    (uintptr_t)address - (uintptr_t)process->stacks[level] < size)
			return level;
	return 0;
}

static unsigned current_stack(void)
{
	return __trellis_thread.depth ? __trellis_stack_of(__builtin_frame_address(0)) : 0;
}

static void note_state(uint32_t state)
{
	__trellis_thread.level = KEEL_STATE_LEVEL(state);
	__trellis_thread.held = KEEL_STATE_HELD(state);
}

/* Returns the former state, or a negative number. */
static long move(unsigned level, unsigned keep)
{
	long former = ask_kernel(KEEL_TRELLIS_SWITCH, level, keep);

	if (former < 0)
		former = __trellis_switch_with_ticket(level, keep);
	if (former >= 0)
		note_state(KEEL_STATE(level, (KEEL_STATE_HELD(former) & keep) | BIT(level)));
	return former;
}

static void move_back(uint32_t state)
{
	if (ask_kernel(KEEL_TRELLIS_SWITCH, KEEL_STATE_LEVEL(state), KEEL_STATE_HELD(state)) < 0)
		__trellis_die(DIE_BY_ABORT, "the monitor refused a return to level %u",
			      KEEL_STATE_LEVEL(state));
	note_state(state);
}

static struct crossing *begin(unsigned from, unsigned to, char *entered_at)
{
	struct thread *self = &__trellis_thread;
	struct crossing *crossing = &self->crossings[self->depth];

	if (self->depth == CROSSINGS_MAX)
		__trellis_die(DIE_BY_ABORT, "more than %d changes of level are nested",
			      CROSSINGS_MAX);
	*crossing = (struct crossing){entered_at, self->tops[to],
				      KEEL_STATE(self->level, self->held), from, to};
	before_any_handler();
	self->depth++;
	before_any_handler();
	return crossing;
}

static void end(const struct crossing *crossing)
{
	struct thread *self = &__trellis_thread;

	self->tops[crossing->to] = crossing->former_top;
	__trellis_reach = __trellis_process.sees[crossing->from];
	before_any_handler();
	if (--self->depth == 0)
		__trellis_release_slot();
}

void __trellis_unwind_to(unsigned depth)
{
	struct thread *self = &__trellis_thread;

	move_back(self->crossings[depth].former_state);
	while (self->depth > depth)
		end(&self->crossings[self->depth - 1]);
}

/* Returns 0 once the call has returned, or an errno value if it was not made. */
static int ascend(unsigned from, unsigned level, entry_fn *entry, void *frame, invoke_fn *invoke)
{
	const struct process *process = &__trellis_process;
	struct thread *self = &__trellis_thread;
	struct crossing *crossing = begin(from, level, NULL);
	long former = move(level, KEEL_HOLD_ALL);
	int error = 0;

	if (former < 0) {
		end(crossing);
		return EACCES;
	}
	if (self->slot || __trellis_take_slot()) {
		crossing->entered_at = self->tops[level] ? self->tops[level]
							 : process->stacks[level] +
								   self->slot * process->stack_size;
		__trellis_reach = process->sees[level];
		__trellis_run_on(entry, frame, invoke, &self->tops[from], &crossing->entered_at);
	} else {
		self->refusal = "its stacks are all in use; link with a larger -ftrellis-threads";
		error = EAGAIN;
	}
	move_back(former);
	end(crossing);
	return error;
}

struct descent {
	entry_fn *entry;
	void *frame;
	size_t size;
};

/* On the stack of level 0, and at first still at the caller's level. */
static void run_below(entry_fn *unused, void *argument)
{
	const struct descent descent = *(struct descent *)argument;
	_Alignas(64) char copy[descent.size];

	(void)unused;
	memcpy(copy, descent.frame, descent.size);

	long former = move(0, KEEL_HOLD_ALL);

	__trellis_reach = BIT(0);
	descent.entry(copy);
	move_back(former);
	memcpy(descent.frame, copy, descent.size);
	explicit_bzero(copy, descent.size);
}

void __trellis_descend(entry_fn *entry, void *frame, size_t size)
{
	struct thread *self = &__trellis_thread;
	struct descent descent = {entry, frame, size};
	unsigned from = current_stack();
	struct crossing *crossing = begin(from, 0, from ? self->tops[0] : (char *)&descent);

	__trellis_run_on(NULL, &descent, run_below, &self->tops[from], &self->tops[0]);
	end(crossing);
}

/* A call between levels of which neither sees the other's stack. */
struct detour {
	unsigned level;
	entry_fn *entry;
	invoke_fn *invoke;
	int error;
	_Alignas(64) char frame[];
};

static void ascend_again(void *argument)
{
	struct detour *detour = argument;

	detour->error = ascend(0, detour->level, detour->entry, detour->frame, detour->invoke);
}

static int go_sideways(unsigned level, entry_fn *entry, void *frame, size_t size, invoke_fn *invoke)
{
	_Alignas(struct detour) char room[sizeof(struct detour) + size];
	struct detour *detour = memset(room, 0, sizeof(room));

	detour->level = level;
	detour->entry = entry;
	detour->invoke = invoke;
	memcpy(detour->frame, frame, size);
	__trellis_descend(ascend_again, detour, sizeof(room));
	memcpy(frame, detour->frame, size);
	return detour->error;
}

void __trellis_cross(unsigned level, entry_fn *entry, void *frame, size_t size, invoke_fn *invoke)
{
	unsigned from = current_stack();
	unsigned current = __trellis_thread.level;
	/* After trellis_switch the thread may be high enough already, but on a lower stack. */
	unsigned to = sees(current, level) ? current : level;
	int error = 0;

	if (to == from)
		invoke(entry, frame);
	else if (sees(to, from))
		error = ascend(from, to, entry, frame, invoke);
	else
		error = go_sideways(to, entry, frame, size, invoke);
	if (error) {
		errno = error;
		trellis_exit_wrapper((int)level);
		_exit(TRELLIS_EXIT_REFUSED);
	}
}

static void invoke_plainly(entry_fn *entry, void *frame)
{
	entry(frame);
}

/* exceptions.cpp replaces this in a C++ program. */
__attribute__((weak)) void __trellis_call(unsigned level, entry_fn *entry, void *frame, size_t size)
{
	__trellis_cross(level, entry, frame, size, invoke_plainly);
}

int trellis_switch(int level)
{
	struct thread *self = &__trellis_thread;
	unsigned stack = current_stack();
	unsigned keep = BIT(stack);

	if (level < 0 || level >= KEEL_LEVELS || !sees(level, 0)) {
		errno = EINVAL;
		return -1;
	}
	if (!sees(level, stack)) {
		errno = EBUSY;
		return -1;
	}
	if (self->depth)
		keep |= KEEL_STATE_HELD(self->crossings[self->depth - 1].former_state);

	struct crossing *crossing = begin(stack, stack, __builtin_frame_address(0));
	long former = move(level, keep);

	end(crossing);
	if (former < 0)
		errno = EACCES;
	return former < 0 ? -1 : 0;
}
