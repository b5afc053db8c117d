// SPDX-License-Identifier: BSD-3-Clause
/* longjmp arrives at the level where setjmp was called. */
#undef _FORTIFY_SOURCE
#include "runtime.h"

#include <dlfcn.h>
#include <setjmp.h>

/* Where glibc keeps SP, which it XORs with a secret of the process. */
#ifdef __aarch64__
#define SAVED_SP 13
#else
#define SAVED_SP 0
#endif

typedef void jump_fn(sigjmp_buf target, int value);

/* The C library's, if it is linked statically. */
__attribute__((weak, visibility("hidden"))) jump_fn __libc_siglongjmp;
/* Weak, so that a static program does not get the dynamic loader. */
#pragma weak dlsym

struct jump {
	struct __jmp_buf_tag *target;
	int value;
	unsigned depth;
};

__attribute__((noreturn)) static void jump_plainly(sigjmp_buf target, int value)
{
	static _Atomic(jump_fn *) found;

	if (!found)
		found = __libc_siglongjmp ? __libc_siglongjmp
					  : (jump_fn *)dlsym(RTLD_NEXT, "siglongjmp");
	found(target, value);
	__builtin_unreachable();
}

static const char *stack_pointer_in(const sigjmp_buf target)
{
	sigjmp_buf here;
	uintptr_t pointer;

	(void)sigsetjmp(here, 0);
	__asm__ volatile("mov %0, sp" : "=r"(pointer));
	pointer ^= (uintptr_t)here->__jmpbuf[SAVED_SP] ^ (uintptr_t)target->__jmpbuf[SAVED_SP];
	return (const char *)pointer; // NOLINT(performance-no-int-to-ptr)
}

static void finish(entry_fn *unused, void *argument)
{
	const struct jump jump = *(struct jump *)argument;

	(void)unused;
	__trellis_unwind_to(jump.depth);
	jump_plainly(jump.target, jump.value);
}

__attribute__((weak)) void siglongjmp(sigjmp_buf target, int value)
{
	struct thread *self = &__trellis_thread;
	struct jump jump = {target, value, self->depth};

	if (jump.depth == 0)
		jump_plainly(target, value);

	const char *destination = stack_pointer_in(target);
	unsigned stack = __trellis_stack_of(destination);

	for (; jump.depth > 0; jump.depth--) {
		const struct crossing *crossing = &self->crossings[jump.depth - 1];

		if (crossing->to == stack && destination < crossing->entered_at)
			break;
	}
	if (jump.depth == self->depth)
		jump_plainly(target, value);

	/* By way of the one stack that both ends can see, and with no register kept. */
	char *here;

	__trellis_run_on(NULL, &jump, finish, &here,
			 __trellis_stack_of(&here) ? &self->tops[0] : &here);
	__builtin_unreachable();
}

__attribute__((weak, alias("siglongjmp"))) void longjmp(jmp_buf, int);
__attribute__((weak, alias("siglongjmp"))) void _longjmp(jmp_buf, int);
/* _FORTIFY_SOURCE's would take a jump between two levels' stacks for an error. */
__attribute__((weak, alias("siglongjmp"))) void __longjmp_chk(jmp_buf, int);
