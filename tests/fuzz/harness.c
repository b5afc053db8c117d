// SPDX-License-Identifier: BSD-3-Clause
/* libFuzzer's entry points, and the tally that a run prints as it ends. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fuzz.h"
#include "snapshot.h"

#define OUTCOME_BITS 12

/* edge.c is linked before and after all that has a machine's state. */
extern char first_data[], last_data[], first_bss[], last_bss[];
__attribute__((weak)) void __llvm_profile_reset_counters(void);

/* libFuzzer takes these for coverage. */
__attribute__((used, section("__libfuzzer_extra_counters"),
	       aligned(64))) static uint8_t outcomes_seen[1U << OUTCOME_BITS];
static uint64_t last_outcome;
static uint64_t offered, accepted;

void note_outcome(uint64_t what, uint64_t status)
{
	uint64_t outcome = what << 16 | status;
	uint64_t pair = (last_outcome << 32 ^ outcome) * UINT64_C(0x9e3779b97f4a7c15);

	outcomes_seen[pair >> (64 - OUTCOME_BITS)] = 1;
	last_outcome = status ? last_outcome : outcome;
	offered++;
	accepted += !status;
}

uint64_t hash_of(const uint8_t *bytes, size_t size)
{
	uint64_t hash = UINT64_C(0xcbf29ce484222325);

	for (size_t i = 0; i < size; i++)
		hash = (hash ^ bytes[i]) * UINT64_C(0x100000001b3);
	return hash ^ hash >> 32;
}

void offer_seed(const void *bytes, size_t size)
{
	const char *folder = getenv("KEEL_FUZZ_SEEDS");
	char path[4096];

	if (!folder)
		return;
	(void)snprintf(path, sizeof(path), "%s/%" PRIx64, folder, hash_of(bytes, size));

	FILE *file = fopen(path, "wb");

	EXPECT(file && fwrite(bytes, size, 1, file) == 1 && fclose(file) == 0);
}

void read_input(void *structure, size_t room, const uint8_t *bytes, size_t size)
{
	memset(structure, 0, room);
	memcpy(structure, bytes, size < room ? size : room);
}

static void print_tally(void)
{
	(void)fprintf(stderr, "stat::offered: %" PRIu64 "\nstat::accepted: %" PRIu64 "\n", offered,
		      accepted);
}

/* A machine is never torn down, and the monitor has no heap. */
const char *__asan_default_options(void)
{
	return "detect_leaks=0:quarantine_size_mb=4:malloc_context_size=0";
}

int LLVMFuzzerInitialize(const int *argc, char ***argv)
{
	(void)argc, (void)argv;
	snapshot_start();
	fuzz_set_up();
	snapshot_keep(first_data, (uintptr_t)last_data - (uintptr_t)first_data);
	snapshot_keep(first_bss, (uintptr_t)last_bss - (uintptr_t)first_bss);
	/* Only what inputs reach is counted. */
	offered = accepted = 0;
	if (__llvm_profile_reset_counters)
		__llvm_profile_reset_counters();
	return atexit(print_tally);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	last_outcome = 0;
	fuzz_one(bytes, size);
	snapshot_restore();
	return 0;
}
