// SPDX-License-Identifier: BSD-3-Clause
/* Valid as it stands for a program with no levels, which may still use the heap of level 0. */
#include "runtime.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct process __trellis_process = {.sees = {BIT(0)}, .heap_size = 64 << 20};
__thread struct thread __trellis_thread;
__thread uint32_t __trellis_reach;

int trellis_current_level(void)
{
	return (int)__trellis_thread.level;
}

const char *trellis_refusal(void)
{
	return __trellis_thread.refusal ? __trellis_thread.refusal : "";
}

void __trellis_die(int status, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	dprintf(STDERR_FILENO, "trellis: ");
	vdprintf(STDERR_FILENO, format, arguments);
	dprintf(STDERR_FILENO, "\n");
	va_end(arguments);
	if (status == DIE_BY_ABORT)
		abort();
	_exit(status);
}
