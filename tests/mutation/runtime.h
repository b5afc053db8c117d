/* SPDX-License-Identifier: BSD-3-Clause */
/* Goes at the top of each mutated file. It includes nothing: the monitor reuses libc's names. */
#pragma GCC diagnostic ignored "-Wconversion"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Warray-bounds"
#pragma GCC diagnostic ignored "-Wnonnull"

/* A file that every process of a test shares. cases.py has the other side. */
struct mutation_board {
	unsigned int chosen;
	unsigned char has_threads;
	unsigned char would_differ[65531];
};

char *mutation_getenv(const char *name) __asm__("getenv");
int mutation_open(const char *path, int flags, ...) __asm__("open");
void *mutation_mmap(void *at, unsigned long size, int rights, int flags, int file,
		    long offset) __asm__("mmap");

__attribute__((weak, visibility("hidden"))) struct mutation_board *mutation_board;
__attribute__((weak, visibility("hidden"))) __thread int mutation_is_first_thread;

__attribute__((constructor(101))) static void mutation_start(void)
{
	enum {
		O_RDWR = 2,
		PROT_READ_WRITE = 3,
		MAP_SHARED = 1
	};

	if (mutation_board)
		return;
	mutation_is_first_thread = 1;
	mutation_board = mutation_mmap(0, sizeof(*mutation_board), PROT_READ_WRITE, MAP_SHARED,
				       mutation_open(mutation_getenv("KEEL_MUTATION"), O_RDWR), 0);
}

__attribute__((noinline, unused, no_sanitize("address", "undefined"))) static int
mutation_is_chosen(unsigned int number)
{
	mutation_board->would_differ[number] = 1;
	if (!mutation_is_first_thread)
		mutation_board->has_threads = 1;
	return mutation_board->chosen == number;
}

#undef MUTATED
#define MUTATED(number) mutation_is_chosen(number)

/* Nobody reads a caught mutant's stack, and naming its frames takes longer than most tests. */
__attribute__((weak)) const char *__asan_default_options(void)
{
	return "symbolize=0";
}
