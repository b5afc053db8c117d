// SPDX-License-Identifier: BSD-3-Clause
/*
 * A signal handler starts at level 0, whatever it interrupts. The kernel leaves the interrupted
 * registers on the level's own stack, and the handler gets a context without them.
 */
#include "runtime.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <ucontext.h>

typedef void handler_fn(int number, siginfo_t *information, void *context);

int __sigaction(int number, const struct sigaction *action, struct sigaction *former);

/* One that takes only the number ignores the other registers. */
static _Atomic(handler_fn *) handlers[NSIG];
static int asked_flags[NSIG];

struct delivery {
	int number;
	siginfo_t information;
	sigset_t mask;
};

static void deliver(void *frame)
{
	struct delivery *delivery = frame;
	ucontext_t context = {.uc_sigmask = delivery->mask};

	handlers[delivery->number](delivery->number, &delivery->information, &context);
}

static void trampoline(int number, siginfo_t *information, void *context)
{
	struct thread *self = &__trellis_thread;

	if (self->level == 0 && self->depth == 0) {
		/* begin() may be filling this in. */
		struct crossing next = self->crossings[0];

		handlers[number](number, information, context);
		self->crossings[0] = next;
		return;
	}

	struct crossing next = self->crossings[self->depth];
	uint32_t reach = __trellis_reach;
	struct delivery delivery = {.number = number, .information = *information};

	/* The kernel's mask is shorter than the C library's. */
	__builtin_memcpy(&delivery.mask, &((ucontext_t *)context)->uc_sigmask, (NSIG - 1) / 8);
	__trellis_descend(deliver, &delivery, sizeof(delivery));
	__trellis_reach = reach;
	self->crossings[self->depth] = next;
}

__attribute__((weak)) int sigaction(int number, const struct sigaction *action,
				    struct sigaction *former)
{
	const int changed = SA_SIGINFO | SA_ONSTACK;

	if (number <= 0 || number >= NSIG)
		return __sigaction(number, action, former);

	handler_fn *former_handler = handlers[number];
	int former_flags = asked_flags[number];
	struct sigaction ours;

	if (action && action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN &&
	    action->sa_sigaction != trampoline) {
		handlers[number] = action->sa_sigaction;
		asked_flags[number] = action->sa_flags & changed;
		ours = *action;
		ours.sa_sigaction = trampoline;
		/* An alternate stack is at level 0, and would receive a higher level's registers.
		 */
		ours.sa_flags = (ours.sa_flags & ~changed) | SA_SIGINFO;
		action = &ours;
	}
	if (__sigaction(number, action, former) != 0)
		return -1;
	if (former && former->sa_sigaction == trampoline) {
		former->sa_sigaction = former_handler;
		former->sa_flags = (former->sa_flags & ~changed) | former_flags;
	}
	return 0;
}

/* The C library's own do not go through the sigaction above. */
static sighandler_t install(int number, sighandler_t handler, int flags)
{
	struct sigaction action = {.sa_handler = handler, .sa_flags = flags};
	struct sigaction former;

	if (handler == SIG_ERR) {
		errno = EINVAL;
		return SIG_ERR;
	}
	return sigaction(number, &action, &former) == 0 ? former.sa_handler : SIG_ERR;
}

__attribute__((weak)) sighandler_t signal(int number, sighandler_t handler)
{
	return install(number, handler, SA_RESTART);
}

__attribute__((weak)) sighandler_t sysv_signal(int number, sighandler_t handler)
{
	return install(number, handler, (int)(SA_RESETHAND | SA_NODEFER));
}

__attribute__((weak, alias("signal"))) sighandler_t bsd_signal(int, sighandler_t);
__attribute__((weak, alias("signal"))) sighandler_t ssignal(int, sighandler_t);
__attribute__((weak, alias("sysv_signal"))) sighandler_t __sysv_signal(int, sighandler_t);
