// SPDX-License-Identifier: BSD-3-Clause
/*
 * The notes of a program and of a library, as the Trellis runtime reads them at the start. It must
 * refuse them, or ask the kernel to seal only what the ELF headers have.
 */
#include <link.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#include "fuzz.h"
#include "metadata.h"

#undef BIT
#include "runtime.h"

#define SEGMENTS 4
#define ADDRESS 0x200000U
#define NOTE_ADDRESS 0x100U

static struct input {
	uint32_t keeps_checksums;
	uint32_t kernel_error;
	uint32_t library_count;
	uint32_t note_size;
	struct {
		uint32_t type, flags, address, size;
	} segments[SEGMENTS];
	struct metadata program;
	struct metadata library;
} input;

/* The linker gives the runtime this in place of its own note, and gives this file its start(). */
struct metadata program_note;
extern void (*const __start_trellis_start[])(int count, char **arguments, char **environment);

struct process __trellis_process;
static ElfW(Phdr) headers[SEGMENTS + 1];
static char *library_note;
static jmp_buf died;

void __trellis_die(int status, const char *format, ...)
{
	EXPECT_EQ(status, TRELLIS_EXIT_CANNOT_START);
	EXPECT(strstr(format, "remedy"));
	longjmp(died, 1);
}

static uintptr_t library_base(void)
{
	return (uintptr_t)library_note - NOTE_ADDRESS;
}

int each_object(int (*visit)(struct dl_phdr_info *object, size_t size, void *data), void *data)
{
	for (uint32_t i = 0; i <= input.library_count % 64; i++) {
		struct dl_phdr_info object = {.dlpi_addr = i ? library_base() : 0,
					      .dlpi_name = "library",
					      .dlpi_phdr = headers,
					      .dlpi_phnum = COUNT_OF(headers)};

		visit(&object, sizeof(object), data);
	}
	return 0;
}

static bool is_segment(const struct keel_range *range)
{
	for (const ElfW(Phdr) *header = headers; header < headers + SEGMENTS; header++) {
		if (header->p_type == PT_LOAD &&
		    (range->start == header->p_vaddr ||
		     range->start == library_base() + header->p_vaddr) &&
		    range->size == align_up(header->p_memsz, PAGE_SIZE) &&
		    header->p_flags == (PF_R | (range->flags == KEEL_RANGE_WRITE ? PF_W : PF_X)))
			return true;
	}
	return false;
}

long __trellis_prctl(int option, uintptr_t request, uintptr_t a, uintptr_t b)
{
	/* NOLINTBEGIN(performance-no-int-to-ptr) */
	const struct keel_program *program = (void *)a;
	const struct keel_range *ranges = (void *)program->ranges;
	/* NOLINTEND(performance-no-int-to-ptr) */

	EXPECT(option == KEEL_PR_TRELLIS && request == KEEL_TRELLIS_REGISTER && !b);
	EXPECT(program->range_count <= KEEL_RANGES_MAX);
	for (uint32_t i = 0; i < program->range_count; i++) {
		EXPECT(ranges[i].level > 0 && ranges[i].level < KEEL_LEVELS);
		EXPECT(!ranges[i].start || is_segment(&ranges[i]));
	}
	return -(long)(input.kernel_error % 128);
}

static void fix_checksum(struct metadata *metadata)
{
	uint32_t words[offsetof(struct metadata, checksum) / sizeof(uint32_t)];

	memcpy(words, metadata, sizeof(words));
	metadata->checksum = 0x811c9dc5U;
	for (size_t i = 0; i < COUNT_OF(words); i++)
		metadata->checksum = (metadata->checksum ^ words[i]) * 0x01000193U;
}

void fuzz_set_up(void)
{
	const struct metadata note = {
		.version = METADATA_VERSION,
		.owner = METADATA_OWNER,
		.heap_size = 1U << 24,
		.stack_size = 1U << 16,
		.stack_count = 4,
		.levels = 0x3,
		.sees = {0x1, 0x3},
		.segments[1] = {ADDRESS, PAGE_SIZE, PAGE_SIZE, 8},
	};
	const struct input sound = {
		.library_count = 1,
		.note_size = sizeof(note),
		.segments = {{PT_LOAD, PF_R | PF_X, ADDRESS, 8},
			     {PT_LOAD, PF_R | PF_W, ADDRESS + PAGE_SIZE, 8}},
		.program = note,
		.library = note,
	};

	offer_seed(&sound, sizeof(sound));
}

void fuzz_one(const uint8_t *bytes, size_t size)
{
	read_input(&input, sizeof(input), bytes, size);
	if (!input.keeps_checksums) {
		fix_checksum(&input.program);
		fix_checksum(&input.library);
	}
	program_note = input.program;
	for (size_t i = 0; i < SEGMENTS; i++)
		headers[i] = (ElfW(Phdr)){.p_type = input.segments[i].type,
					  .p_flags = input.segments[i].flags,
					  .p_vaddr = input.segments[i].address,
					  .p_memsz = input.segments[i].size};

	/* The library's note ends its segment, which may cut it short or have more before it. */
	size_t note_size = input.note_size % (2 * sizeof(struct metadata));
	size_t kept = note_size < sizeof(input.library) ? note_size : sizeof(input.library);

	library_note = calloc(note_size + 1, 1);
	memcpy(library_note + (note_size - kept), &input.library, kept);
	headers[SEGMENTS] = (ElfW(Phdr)){
		.p_type = PT_NOTE, .p_align = 4, .p_vaddr = NOTE_ADDRESS, .p_memsz = note_size};
	if (setjmp(died) == 0) {
		__start_trellis_start[0](0, NULL, NULL);
		__trellis_require_sealed(&program_note);
		note_outcome(0, 0);
	} else {
		note_outcome(0, 1);
	}
	free(library_note);
}
