// SPDX-License-Identifier: BSD-3-Clause
/* Has the levels of the program and its libraries sealed, before any constructor runs. */
#include "heap.h"
#include "metadata.h"
#include "runtime.h"

#include <errno.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>

#define OBJECTS_MAX (KEEL_RANGES_MAX / 2)
#define PAGE 4096
#define FNV_BASIS 0x811c9dc5U
#define FNV_PRIME 0x01000193U

struct plan {
	const char *program;
	unsigned levels;
	unsigned count;
	struct keel_range ranges[KEEL_RANGES_MAX];
};

static const struct metadata *sealed[OBJECTS_MAX];
static unsigned sealed_count;

#ifdef __arm__
__attribute__((visibility("hidden"))) unsigned long __trellis_hardware; /* for armv7.S */
#endif

__attribute__((noreturn)) static void refuse(const char *object, const char *cause,
					     const char *remedy)
{
	__trellis_die(TRELLIS_EXIT_CANNOT_START, "%s cannot start: %s\nremedy: %s", object, cause,
		      remedy);
}

static void *pointer_to(uintptr_t address)
{
	return (void *)address; // NOLINT(performance-no-int-to-ptr): the kernel gives numbers
}

static void check_metadata(const char *object, const struct metadata *metadata)
{
	static const char rebuild[] = "build or install it again";
	uint32_t sum = FNV_BASIS;

	if (memcmp(metadata->owner, METADATA_OWNER, sizeof(metadata->owner)) != 0)
		refuse(object, "its level metadata is damaged: the note is missing", rebuild);
	if (metadata->version != METADATA_VERSION)
		__trellis_die(
			TRELLIS_EXIT_CANNOT_START,
			"%s cannot start: its level metadata has version %u, not %u\nremedy: %s",
			object, metadata->version, METADATA_VERSION, rebuild);
	for (const uint32_t *word = &metadata->owner_size; word < &metadata->checksum; word++)
		sum = (sum ^ *word) * FNV_PRIME;
	if (sum != metadata->checksum)
		refuse(object, "its level metadata is damaged: the checksum is wrong", rebuild);
	if (metadata->stack_count > STACKS_MAX || metadata->levels >> KEEL_LEVELS)
		refuse(object, "its level metadata is damaged: a number is out of range", rebuild);
}

static bool has_segment(const struct dl_phdr_info *object, uint32_t address, uint32_t size,
			uint32_t flags)
{
	for (unsigned i = 0; i < object->dlpi_phnum; i++) {
		const ElfW(Phdr) *header = &object->dlpi_phdr[i];

		if (header->p_type == PT_LOAD && header->p_vaddr == address)
			return (header->p_memsz + PAGE - 1) / PAGE * PAGE == size &&
			       header->p_flags == flags;
	}
	return false;
}

static void add_range(struct plan *plan, struct keel_range range)
{
	if (plan->count == KEEL_RANGES_MAX)
		refuse(plan->program, "it and its libraries have too many levels between them",
		       "link those libraries statically");
	plan->ranges[plan->count++] = range;
}

static void add_segments(struct plan *plan, const char *name, const struct dl_phdr_info *object,
			 const struct metadata *metadata)
{
	for (unsigned level = 1; metadata->levels >> level; level++) {
		const struct segments *own = &metadata->segments[level];
		uintptr_t code = object->dlpi_addr + own->address;

		if (!own->address)
			continue;
		if (!has_segment(object, own->address, own->code_size, PF_R | PF_X) ||
		    (own->data_size && !has_segment(object, own->address + own->code_size,
						    own->data_size, PF_R | PF_W)))
			refuse(name, "its level metadata does not match its segments",
			       "build or install it again");
		add_range(plan, (struct keel_range){code, own->code_size, own->code_size, 0, level,
						    KEEL_RANGE_EXECUTE});
		if (own->data_size)
			add_range(plan, (struct keel_range){code + own->code_size, own->data_size,
							    own->data_filled, 0, level,
							    KEEL_RANGE_WRITE});
	}
	plan->levels |= metadata->levels;
	if (sealed_count < OBJECTS_MAX)
		sealed[sealed_count++] = metadata;
}

static const struct metadata *find_note(const struct dl_phdr_info *object)
{
	for (unsigned i = 0; i < object->dlpi_phnum; i++) {
		const ElfW(Phdr) *header = &object->dlpi_phdr[i];

		if (header->p_type != PT_NOTE || header->p_align != sizeof(uint32_t))
			continue;
		for (size_t at = 0; at + sizeof(struct metadata) <= header->p_memsz;
		     at += sizeof(uint32_t)) {
			const struct metadata *note =
				pointer_to(object->dlpi_addr + header->p_vaddr + at);

			if (memcmp(note->owner, METADATA_OWNER, sizeof(note->owner)) == 0)
				return note;
		}
	}
	return NULL;
}

/* The program comes first. */
static int add_object(struct dl_phdr_info *object, size_t size, void *plan)
{
	const struct metadata *metadata;

	(void)size;
	if (sealed_count == 0) {
		add_segments(plan, ((struct plan *)plan)->program, object, &__trellis_metadata);
	} else if ((metadata = find_note(object))) {
		check_metadata(object->dlpi_name, metadata);
		if (memcmp(metadata->sees, __trellis_metadata.sees, sizeof(metadata->sees)) != 0)
			refuse(object->dlpi_name,
			       "its levels are in another order than the program's",
			       "build both with the same -ftrellis-order");
		add_segments(plan, object->dlpi_name, object, metadata);
	}
	return 0;
}

/* Two ranges for each level, which the kernel places. */
static void add_arenas(struct plan *plan)
{
	const struct metadata *own = &__trellis_metadata;

	for (unsigned level = 1; plan->levels >> level; level++) {
		if (!(plan->levels & BIT(level)))
			continue;
		add_range(plan, (struct keel_range){0, heap_extent(own->heap_size), 0,
						    own->heap_size, level, KEEL_RANGE_WRITE});
		add_range(plan, (struct keel_range){0, (uint64_t)own->stack_size * own->stack_count,
						    0, own->stack_size, level, KEEL_RANGE_WRITE});
	}
}

static void explain(const char *program, long error)
{
	if (error == EINVAL || error == ENOSYS)
		refuse(program, "this kernel has no Keel, so nothing would protect its levels",
		       "run it under Keel, or build it with -fno-trellis to go without");
	if (error == EPERM)
		refuse(program, "it is being traced", "start it without a debugger");
	if (error == EPROTONOSUPPORT)
		refuse(program, "this kernel has another version of Trellis", "build it again");
	refuse(program, strerror((int)error),
	       "the kernel would not seal its levels; try a smaller -ftrellis-heap");
}

static void start(int count, char **arguments, char **environment)
{
	const struct metadata *own = &__trellis_metadata;
	struct process *process = &__trellis_process;
	struct keel_program request = {.version = KEEL_TRELLIS_VERSION};
	struct plan plan;

	(void)environment;
	plan.program = count > 0 ? arguments[0] : "the program";
	plan.levels = BIT(0);
	plan.count = 0;
	check_metadata(plan.program, own);
	dl_iterate_phdr(add_object, &plan);

	unsigned first_arena = plan.count;

	add_arenas(&plan);
	for (unsigned level = 0; plan.levels >> level; level++)
		if (plan.levels & BIT(level))
			process->sees[level] = request.sees[level] = own->sees[level] & plan.levels;
	memcpy(request.realm, own->realm, sizeof(request.realm));
	request.range_count = plan.count;
	request.ranges = (uintptr_t)plan.ranges;

	long result = ask_kernel(KEEL_TRELLIS_REGISTER, (uintptr_t)&request, 0);

	if (result < 0)
		explain(plan.program, -result);
	for (const struct keel_range *pair = &plan.ranges[first_arena];
	     pair < &plan.ranges[plan.count]; pair += 2) {
		process->heaps[pair->level] =
			(struct arena){pointer_to(pair[0].start), own->heap_size};
		process->stacks[pair->level] = pointer_to(pair[1].start);
		process->highest = pair->level;
	}
	process->heap_size = own->heap_size;
	process->stack_size = own->stack_size;
	process->stack_count = own->stack_count;
#ifdef __arm__
	__trellis_hardware = getauxval(AT_HWCAP);
#endif
}

__attribute__((used, section(".preinit_array"))) static void (*const run_first)(int, char **,
										char **) = start;

void __trellis_require_sealed(const struct metadata *metadata)
{
	for (unsigned i = 0; i < sealed_count; i++)
		if (sealed[i] == metadata)
			return;
	refuse("a library", "its level metadata is damaged, or dlopen loaded it after the sealing",
	       "install it again, and name it when linking the program");
}
