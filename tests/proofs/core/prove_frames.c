// SPDX-License-Identifier: BSD-3-Clause
/* What the other proofs take for granted of the frame table and of CBMC. */
#include "calling.h"
#include "frame.h"

struct monitor monitor;

void prove_frame_state(void)
{
	phys_t address = ANY(phys_t);
	size_t range = ANY(size_t);

	PROVE(sizeof(void *) == __SIZEOF_POINTER__ && (char)-1 > 0 && sizeof(struct reply) == 16,
	      "CBMC has the target's types");
	monitor.first_frame = ANY(uint64_t);
	monitor.frame_count = ANY(uint64_t);
	monitor.denied = ANY(struct ranges);
	ASSUME(monitor.frame_count <= FRAMES_MAX && monitor.denied.count <= RANGES_MAX);
	ASSUME(monitor.first_frame <= DESC_ADDRESS / PAGE_SIZE + 1 - monitor.frame_count);
	ASSUME(range < RANGES_MAX);
	monitor.frames = __CPROVER_allocate((size_t)monitor.frame_count * sizeof(uint32_t), false);

	uint64_t index = (address >> PAGE_SHIFT) - monitor.first_frame;
	bool in_ram = index < monitor.frame_count;
	bool denied =
		range < monitor.denied.count && range_holds(monitor.denied.at[range], address);
	uint32_t state = frame_state(address);

	PROVE(frame_word(address) == (in_ram ? &monitor.frames[index] : NULL),
	      "each frame of RAM has its own word, and no other frame has one");
	PROVE(in_ram ? state == monitor.frames[index]
		     : state == FRAME_DENIED || (state == FRAME_DEVICE && !denied),
	      "R1: outside RAM, a denied address is known as such");
	REACHABLE(in_ram && monitor.first_frame % 2, "RAM starts at an odd frame");
	REACHABLE(!in_ram && denied, "a denied device");
}
