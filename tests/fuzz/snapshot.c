// SPDX-License-Identifier: BSD-3-Clause
/*
 * Kept pages are read-only. A write faults, and the page is saved and made writable. A fault costs
 * as much as restoring a page many times over, so a page stays writable while inputs go on using
 * it.
 */
#include "snapshot.h"

#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "test.h"

#define OPEN_PAGES_MAX 16384U
#define IDLE_INPUTS_MAX 48U

static struct open_page {
	uint64_t *words;
	uint64_t *saved;
	unsigned int idle_inputs;
} open_pages[OPEN_PAGES_MAX];

static size_t open_count;
static size_t page_size;
static struct ranges kept;
static struct sigaction former_action;

/* Not memcpy(), which AddressSanitizer would stop at the gaps that it leaves between variables. */
static bool copy_page(uint64_t *restrict to, const uint64_t *restrict from)
{
	uint64_t differences = 0;

	for (size_t i = 0, count = page_size / sizeof(*to); i < count; i++) {
		differences |= to[i] ^ from[i];
		to[i] = from[i];
	}
	return differences;
}

static void protect(void *start, size_t size, int access)
{
	EXPECT_EQ(mprotect(start, size, access), 0);
}

static void on_fault(int number, siginfo_t *fault, void *context)
{
	uintptr_t address = (uintptr_t)fault->si_addr;
	struct open_page *page = &open_pages[open_count];

	if (!ranges_find(&kept, (struct range){address, address + 1})) {
		EXPECT(former_action.sa_flags & SA_SIGINFO);
		former_action.sa_sigaction(number, fault, context);
		return;
	}
	EXPECT(++open_count < OPEN_PAGES_MAX);
	page->words = (void *)((char *)fault->si_addr - address % page_size);
	page->idle_inputs = 0;
	copy_page(page->saved, page->words);
	protect(page->words, page_size, PROT_READ | PROT_WRITE);
}

void snapshot_start(void)
{
	struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};

	page_size = (size_t)sysconf(_SC_PAGESIZE);

	char *room = mmap(NULL, OPEN_PAGES_MAX * page_size, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	EXPECT(room != MAP_FAILED);
	for (size_t i = 0; i < OPEN_PAGES_MAX; i++)
		open_pages[i].saved = (void *)(room + i * page_size);
	EXPECT_EQ(sigaction(SIGSEGV, &action, &former_action), 0);
}

void snapshot_keep(void *start, size_t size)
{
	kept.at[kept.count++] = (struct range){(uintptr_t)start, (uintptr_t)start + size};
	protect(start, size, PROT_READ);
}

void snapshot_restore(void)
{
	for (size_t i = open_count; i-- > 0;) {
		struct open_page page = open_pages[i];

		if (copy_page(page.words, page.saved)) {
			open_pages[i].idle_inputs = 0;
		} else if (++open_pages[i].idle_inputs > IDLE_INPUTS_MAX) {
			protect(page.words, page_size, PROT_READ);
			open_pages[i] = open_pages[--open_count];
			open_pages[open_count] = page;
		}
	}
}
