// SPDX-License-Identifier: BSD-3-Clause
/*
 * cut N PROGRAM [ARGUMENT...]: kills a program just before its Nth system call that changes
 * anything. The status is 0 if it was cut off, 3 if it succeeded first, and 1 otherwise.
 */
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define FINISHED 3
#define SYSCALL_STOP (SIGTRAP | 0x80)

/* A call that is not known to be harmless counts, so a new kind of step cannot escape the test. */
static bool changes_something(const struct __ptrace_syscall_info *call)
{
	static const unsigned long harmless[] = {
		SYS_read,	SYS_close,	     SYS_readlinkat,
		SYS_getdents64, SYS_getxattr,	     SYS_brk,
		SYS_mprotect,	SYS_getrandom,	     SYS_prlimit64,
		SYS_rseq,	SYS_umask,	     SYS_set_tid_address,
		SYS_exit_group, SYS_set_robust_list,
#ifdef __arm__
		SYS_statx,	SYS_fcntl64,	     SYS_mmap2,
		SYS_readlink,	SYS_ugetrlimit,	     __ARM_NR_set_tls,
#else
		SYS_newfstatat, SYS_fcntl,	     SYS_mmap,
#endif
	};

	for (size_t i = 0; i < sizeof(harmless) / sizeof(*harmless); i++)
		if (call->entry.nr == harmless[i])
			return false;
	return call->entry.nr != SYS_openat || call->entry.args[2] & O_CREAT;
}

int main(int argc, char **argv)
{
	long left = argc > 2 ? strtol(argv[1], NULL, 10) : 0;
	pid_t child = left > 0 ? fork() : -1;
	int status = 0;

	if (child == 0 && ptrace(PTRACE_TRACEME, 0, 0, 0) == 0)
		execv(argv[2], argv + 2);
	if (child <= 0 || waitpid(child, &status, 0) < 0 ||
	    ptrace(PTRACE_SETOPTIONS, child, 0, PTRACE_O_TRACESYSGOOD) != 0)
		err(EXIT_FAILURE, "cannot trace the program");
	while (ptrace(PTRACE_SYSCALL, child, 0, 0) == 0 && waitpid(child, &status, 0) == child &&
	       WIFSTOPPED(status) && WSTOPSIG(status) == SYSCALL_STOP) {
		struct __ptrace_syscall_info call = {0};

		ptrace(PTRACE_GET_SYSCALL_INFO, child, sizeof(call), &call);
		if (call.op == PTRACE_SYSCALL_INFO_ENTRY && changes_something(&call) && --left == 0)
			return kill(child, SIGKILL) != 0 || waitpid(child, NULL, 0) != child;
	}
	return status == 0 ? FINISHED : EXIT_FAILURE;
}
