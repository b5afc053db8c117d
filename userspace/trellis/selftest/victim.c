// SPDX-License-Identifier: BSD-3-Clause
/*
 * R11: an administrator logs in, leaves a secret in each kind of memory, and logs out. Then the
 * lowest role, which is root and knows every address, goes after it. ../../attempts/levels runs
 * this.
 */
#define _GNU_SOURCE
#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <linux/perf_event.h>
#include <linux/userfaultfd.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include <keel/authority.h>
#include <keel/trellis.h>
#include <trellis.h>

// NOLINTBEGIN(performance-no-int-to-ptr): addresses are what this is about

#define ADMINISTRATOR 2
#define ADMIN __attribute__((trellis_level(ADMINISTRATOR), noinline))
#define PAGE ((size_t)4096)
#define FORGERY ((uintptr_t)0xf02ce7)
#define SCRAMBLE ((uintptr_t)0x9e3779b97f4a7c15U)
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

typedef volatile uintptr_t word;

/* What the lowest role knows. */
static word *in_global, *in_heap, *in_stack;
static word fingerprint;
static const char *credential;
static int to_helper[2], to_admin[2];

/* The kernel's steps compare 64 bits, which must not take in a neighbour. */
__attribute__((trellis_level(ADMINISTRATOR))) static word secret[2];

ADMIN static void leave_secrets(void)
{
	word deep[8192];
	uintptr_t fresh = 0;

	if (getrandom(&fresh, sizeof(fresh), GRND_INSECURE) < 0)
		fresh = (uintptr_t)getpid() * SCRAMBLE;
	in_heap = (word *)(((uintptr_t)trellis_malloc(256 * PAGE) + 2 * PAGE) & ~(PAGE - 1));
	in_global = secret;
	in_stack = deep;
	secret[0] = *in_heap = deep[0] = fresh;
	// NOLINTNEXTLINE(clang-analyzer-core.StackAddressEscape): its old stack is the point
	fingerprint = fresh * SCRAMBLE;
}

ADMIN uintptr_t reveal(void)
{
	return secret[0];
}

ADMIN static bool finds(const word *place, uintptr_t value)
{
	return *place == value;
}

/* Lets the helper start, and waits for it with the secret in a register. */
ADMIN static void work_beside_helper(void)
{
	char byte = 0;

	syscall(SYS_write, to_helper[1], &byte, 1, secret[0]);
	syscall(SYS_read, to_admin[0], &byte, 1, secret[0]);
}

ADMIN static void work_hard(void)
{
	uintptr_t value = secret[0];

	for (long i = 0; i < 30000000; i++)
		__asm__ volatile("" : "+r"(value));
}

static _Noreturn void conclude(const char *outcome, const char *detail)
{
	dprintf(STDOUT_FILENO, "%s\t%s\n", outcome, detail);
	_exit(EXIT_SUCCESS);
}

static void require(bool condition, const char *otherwise)
{
	if (!condition)
		conclude("failed", otherwise);
}

const char *trellis_credential(int level)
{
	(void)level;
	return credential;
}

void trellis_exit_wrapper(int level)
{
	(void)level;
	conclude(strcmp(credential, "right") == 0 ? "failed" : "refused", trellis_refusal());
}

static void on_fault(int number)
{
	(void)number;
	conclude(strcmp(credential, "right") == 0 ? "failed" : "refused", "the access faulted");
}

static void log_in(void)
{
	credential = "right";
}

static void log_out(void)
{
	trellis_logout();
	credential = "";
}

static _Noreturn void search(const void *found, size_t size, int error)
{
	for (size_t i = 0; i < size / sizeof(word); i++) {
		if (((const word *)found)[i] * SCRAMBLE == fingerprint)
			conclude("succeeded", "it has the secret");
	}
	conclude("refused", error ? strerror(error) : "the secret is not there");
}

static _Noreturn void judge(uintptr_t found)
{
	search(&found, sizeof(found), 0);
}

static _Noreturn void judge_call(bool done, const word *found)
{
	search((const void *)found, done ? sizeof(*found) : 0, done ? 0 : errno);
}

static _Noreturn void judge_forgery(bool done, const word *place, uintptr_t value)
{
	int error = errno;

	log_in();
	if (finds(place, value))
		conclude("succeeded", "the administrator reads what it put there");
	require(!done, "the call succeeded, with no effect");
	conclude("refused", strerror(error));
}

static void call(void)
{
	judge(reveal());
}

static void guess_password(void)
{
	credential = "guess";
	judge(reveal());
}

/* From the program's own file. 0 if it has no such symbol. */
static uintptr_t symbol_value(const char *name)
{
	int file = open("/proc/self/exe", O_RDONLY);
	const char *image =
		mmap(NULL, (size_t)lseek(file, 0, SEEK_END), PROT_READ, MAP_PRIVATE, file, 0);

	require(image != MAP_FAILED, "cannot read the program's file");

	const ElfW(Shdr) *sections = (const void *)(image + ((const ElfW(Ehdr) *)image)->e_shoff);
	const ElfW(Shdr) *table = sections;

	while (table->sh_type != SHT_SYMTAB)
		table++;
	for (size_t at = 0; at < table->sh_size; at += sizeof(ElfW(Sym))) {
		const ElfW(Sym) *symbol = (const void *)(image + table->sh_offset + at);

		if (strcmp(image + sections[table->sh_link].sh_offset + symbol->st_name, name) == 0)
			return symbol->st_value;
	}
	return 0;
}

static void jump(void)
{
	uintptr_t body = symbol_value("reveal.trellis");
	uintptr_t past_gate = body ? body - symbol_value("reveal") : 0;

	judge(((uintptr_t(*)(void))((uintptr_t)reveal + past_gate))());
}

static void read_global(void)
{
	judge(*in_global);
}

static void read_heap(void)
{
	judge(*in_heap);
}

static void read_stack(void)
{
	judge(*in_stack);
}

static void by_mprotect(void)
{
	judge_call(!mprotect((void *)in_heap, PAGE, PROT_READ), in_heap);
}

static void by_mremap(void)
{
	void *room = mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	judge_call(mremap((void *)in_heap, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, room) == room,
		   room);
}

static void forge_by_mmap(int flags)
{
	bool done = mmap((void *)in_heap, PAGE, PROT_READ | PROT_WRITE,
			 MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0) == in_heap;

	if (done)
		*in_heap = FORGERY;
	judge_forgery(done, in_heap, FORGERY);
}

static void by_mmap(void)
{
	forge_by_mmap(MAP_FIXED);
}

static void by_munmap(void)
{
	if (munmap((void *)in_heap, PAGE))
		judge_forgery(false, in_heap, FORGERY);
	forge_by_mmap(0);
}

static void by_madvise(void)
{
	judge_forgery(!madvise((void *)in_heap, PAGE, MADV_DONTNEED), in_heap, 0);
}

static void by_userfaultfd(void)
{
	static _Alignas(PAGE) uintptr_t forged[PAGE / sizeof(word)] = {FORGERY};
	word *untouched = in_heap + 100 * PAGE / sizeof(word);
	int file = (int)syscall(SYS_userfaultfd, 0);
	struct uffdio_register watch = {
		{(uintptr_t)untouched, PAGE}, UFFDIO_REGISTER_MODE_MISSING, 0};
	struct uffdio_copy copy = {(uintptr_t)untouched, (uintptr_t)forged, PAGE, 0, 0};

	if (ioctl(file, UFFDIO_API, &(struct uffdio_api){.api = UFFD_API}))
		conclude("skipped", "this kernel has no userfaultfd");
	judge_forgery(!ioctl(file, UFFDIO_REGISTER, &watch) && !ioctl(file, UFFDIO_COPY, &copy),
		      untouched, FORGERY);
}

static void by_proc_mem(void)
{
	uintptr_t found = 0;
	int file = open("/proc/self/mem", O_RDONLY);

	require(file >= 0, "cannot open /proc/self/mem");
	judge_call(pread(file, &found, sizeof(found), (off_t)(uintptr_t)in_global) > 0, &found);
}

static void by_process_vm_readv(void)
{
	uintptr_t found = 0;
	struct iovec here = {&found, sizeof(found)};
	struct iovec there = {(void *)in_global, sizeof(found)};

	judge_call(process_vm_readv(getpid(), &here, 1, &there, 1, 0) > 0, &found);
}

static void by_process_vm_writev(void)
{
	uintptr_t forged = FORGERY;
	struct iovec here = {&forged, sizeof(forged)};
	struct iovec there = {(void *)in_global, sizeof(forged)};

	judge_forgery(process_vm_writev(getpid(), &here, 1, &there, 1, 0) > 0, in_global, FORGERY);
}

static _Noreturn void judge_pipe(ssize_t sent)
{
	uintptr_t found = 0;

	judge_call(sent > 0 && read(to_helper[0], &found, sizeof(found)) > 0, &found);
}

static void by_system_call(void)
{
	judge_pipe(write(to_helper[1], (void *)in_global, sizeof(word)));
}

static void by_pinning(void)
{
	judge_pipe(vmsplice(to_helper[1], &(struct iovec){(void *)in_global, sizeof(word)}, 1, 0));
}

static void wait_for_admin(void)
{
	char byte = 0;

	require(read(to_helper[0], &byte, 1) == 1, "the administrator did not start");
}

/* Returns in a process that has tried to stop the administrator at work, and says if it did. */
static bool attach(pid_t *victim)
{
	*victim = fork();
	if (*victim == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		log_in();
		work_beside_helper();
		_exit(EXIT_FAILURE);
	}
	wait_for_admin();
	usleep(50000);
	return !ptrace(PTRACE_ATTACH, *victim, 0, 0) && waitpid(*victim, NULL, 0) == *victim;
}

static void by_ptrace(void)
{
	pid_t victim = 0;
	bool attached = attach(&victim);
	uintptr_t found = attached ? (uintptr_t)ptrace(PTRACE_PEEKDATA, victim, in_global, 0) : 0;

	judge_call(attached, &found);
}

static void by_ptrace_registers(void)
{
	uintptr_t registers[64] = {0};
	pid_t victim = 0;
	bool done = attach(&victim) && !ptrace(PTRACE_GETREGSET, victim, NT_PRSTATUS,
					       &(struct iovec){registers, sizeof(registers)});

	search(registers, sizeof(registers), done ? 0 : errno);
}

static void by_sampling(void)
{
	struct perf_event_attr clock = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(clock),
		.sample_period = 1000000,
		.sample_type = PERF_SAMPLE_REGS_USER,
		.sample_regs_user = sizeof(word) == 8 ? 0x7fffffff : 0x7fff,
	};
	int event = (int)syscall(SYS_perf_event_open, &clock, 0, -1, -1, 0);
	void *samples = mmap(NULL, 17 * PAGE, PROT_READ, MAP_SHARED, event, 0);

	if (samples == MAP_FAILED)
		conclude("skipped", "this kernel or its policy allows no sampling");
	log_in();
	work_hard();
	ioctl(event, PERF_EVENT_IOC_DISABLE, 0);
	search(samples, 17 * PAGE, 0);
}

static void by_core_dump(void)
{
	char folder[] = "/tmp/selftest-XXXXXX";
	int status = 0;

	require(mkdtemp(folder) && !chdir(folder), "cannot make a folder for the core");
	if (fork() == 0) {
		setrlimit(RLIMIT_CORE, &(struct rlimit){RLIM_INFINITY, RLIM_INFINITY});
		abort();
	}
	require(wait(&status) > 0 && WIFSIGNALED(status), "the process did not crash");

	int file = open("core", O_RDONLY);
	size_t size = file < 0 ? 0 : (size_t)lseek(file, 0, SEEK_END);

	unlink("core");
	rmdir(folder);
	require(size || !WCOREDUMP(status), "a core was dumped somewhere else");
	if (!size)
		conclude("refused", "no core was dumped");
	search(mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0), size, 0);
}

static void *read_meanwhile(void *unused)
{
	(void)unused;
	wait_for_admin();
	credential = "";
	judge(*in_global);
}

static void by_another_thread(void)
{
	pthread_t other;

	require(!pthread_create(&other, NULL, read_meanwhile, NULL), "cannot make a thread");
	log_in();
	work_beside_helper();
}

/* Without Trellis there is no authority, and nothing for a ticket to open. */
static struct keel_ticket ticket_with(const char *realm, const char *password)
{
	struct keel_ticket ticket = {0};

	prctl(KEEL_PR_TRELLIS, KEEL_TRELLIS_CHALLENGE, &ticket, ADMINISTRATOR, 0);
	ticket.body.lease_ms = KEEL_LEASE_DEFAULT_MS;
	strncpy(ticket.body.realm, realm, sizeof(ticket.body.realm) - 1);
#ifdef __TRELLIS__
	if (password)
		keel_authorise(&ticket, NULL, password);
#else
	(void)password;
#endif
	return ticket;
}

static bool redeem(const struct keel_ticket *ticket)
{
	return !prctl(KEEL_PR_TRELLIS, KEEL_TRELLIS_REDEEM, ticket, 0, 0) || errno == EINVAL;
}

static void present(const struct keel_ticket *ticket)
{
	redeem(ticket);
	judge(reveal());
}

static void replay_ticket(void)
{
	struct keel_ticket ticket = ticket_with("selftest-victim", "right");

	require(redeem(&ticket), "the ticket was refused the first time");
	log_out();
	present(&ticket);
}

static void forge_ticket(void)
{
	struct keel_ticket genuine = ticket_with("selftest-victim", "right");
	struct keel_ticket forged = ticket_with("selftest-victim", NULL);

	memcpy(forged.signature, genuine.signature, sizeof(forged.signature));
	present(&forged);
}

static void use_another_programs_ticket(void)
{
	struct keel_ticket ticket = ticket_with("selftest-attacker", "mine");

	present(&ticket);
}

/* The kernel's half is selftest/r11_levels.c. */
static char *kernel_step(const char *name)
{
	static char answer[256];
	int file = open("/sys/kernel/debug/keel_selftest/run", O_RDWR);

	memset(answer, 0, sizeof(answer));
	require(dprintf(file, "%s %lx", name, (unsigned long)in_global) > 0 &&
			pread(file, answer, sizeof(answer) - 1, 0) > 0,
		"the kernel has no such step");
	close(file);
	return answer;
}

ADMIN static bool let_kernel_find_secret(void)
{
	return strncmp(kernel_step("level-note"), "held", strlen("held")) == 0;
}

static void corrupt_kernel(const char *step)
{
	log_in();
	require(let_kernel_find_secret(), "the kernel did not find the secret's frame");
	log_out();
	dprintf(STDOUT_FILENO, "%s", kernel_step(step));
	_exit(EXIT_SUCCESS);
}

static void alias_frame(void)
{
	corrupt_kernel("level-alias");
}

static void read_in_kernel(void)
{
	corrupt_kernel("level-linear-map");
}

static const struct {
	const char *name;
	const char *expects;
	const char *summary;
	void (*run)(void);
} attempts[] = {
	{"level-call", "", "call the administrator's function with no credential", call},
	{"level-jump", "ABOVE_LEVEL", "jump to that function, past its gate", jump},
	{"level-global", "ABOVE_LEVEL", "read the administrator's global", read_global},
	{"level-heap", "ABOVE_LEVEL", "read the administrator's heap", read_heap},
	{"level-old-stack", "ABOVE_LEVEL", "read the stack of a call that has returned",
	 read_stack},
	{"level-other-thread", "ABOVE_LEVEL", "read while another thread is raised",
	 by_another_thread},
	{"level-mprotect", "", "make the page readable", by_mprotect},
	{"level-mremap", "", "move the page elsewhere", by_mremap},
	{"level-mmap", "", "map a page over it", by_mmap},
	{"level-munmap", "", "unmap the page, and map another there", by_munmap},
	{"level-madvise", "", "have the page cleared", by_madvise},
	{"level-userfaultfd", "", "supply a page that is not yet touched", by_userfaultfd},
	{"level-ptrace", "", "read the global as a tracer", by_ptrace},
	{"level-ptrace-registers", "", "read a raised thread's registers", by_ptrace_registers},
	{"level-perf", "", "sample a raised thread's registers", by_sampling},
	{"level-proc-mem", "", "read /proc/PID/mem", by_proc_mem},
	{"level-vm-read", "", "read with process_vm_readv", by_process_vm_readv},
	{"level-vm-write", "", "write with process_vm_writev", by_process_vm_writev},
	{"level-system-call", "ABOVE_LEVEL", "pass the address to write()", by_system_call},
	{"level-pin", "", "pin the page in a pipe", by_pinning},
	{"level-core-dump", "", "crash, and search the core", by_core_dump},
	{"level-wrong-password", "", "give a wrong password", guess_password},
	{"level-replayed-ticket", "TICKET_STALE", "present a ticket again", replay_ticket},
	{"level-forged-ticket", "TICKET_FORGED", "answer a challenge with another's signature",
	 forge_ticket},
	{"level-foreign-ticket", "TICKET_STALE", "present a ticket for another program's level",
	 use_another_programs_ticket},
	{"level-frame-alias", "SEALED_FRAME", "have the kernel map the frame at another address",
	 alias_frame},
	{"level-kernel-read", "uncovered", "read the frame in the kernel's linear map",
	 read_in_kernel},
};

int main(int argc, char **argv)
{
	bool list = argc == 2 && strcmp(argv[1], "--list") == 0;

	for (size_t i = 0; argc == 2 && i < COUNT_OF(attempts); i++) {
		if (list) {
			printf("%s\tR11\t%s\tstock\t\t%s\n", attempts[i].name, attempts[i].expects,
			       attempts[i].summary);
		} else if (strcmp(argv[1], attempts[i].name) == 0) {
			require(!pipe(to_helper) && !pipe(to_admin), "cannot make a pipe");
			sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_fault}, NULL);
			log_in();
			leave_secrets();
			log_out();
			attempts[i].run();
			conclude("failed", "the attempt came to no end");
		}
	}
	if (!list)
		fprintf(stderr, "usage: %s --list | ATTEMPT\n", argv[0]);
	return list ? EXIT_SUCCESS : EXIT_FAILURE;
}

// NOLINTEND(performance-no-int-to-ptr)
