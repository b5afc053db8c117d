// SPDX-License-Identifier: BSD-3-Clause
/* Lays out the arena, the part of the monitor's memory that grows with RAM. */
#include "frame.h"
#include "space.h"

/* A process needs at least this much RAM, so spaces never run out before memory does. */
#define FRAMES_PER_SPACE 8U

struct monitor monitor;

static struct range span_of(const struct ranges *ram)
{
	struct range span = ram->at[0];

	for (size_t i = 1; i < ram->count; i++) {
		if (ram->at[i].start < span.start)
			span.start = ram->at[i].start;
		if (ram->at[i].end > span.end)
			span.end = ram->at[i].end;
	}
	return span;
}

static uint32_t spaces_for(uint64_t frames)
{
	uint64_t spaces = frames / FRAMES_PER_SPACE + 1;

	return spaces < SPACES_MAX ? (uint32_t)spaces : SPACES_MAX;
}

size_t monitor_arena_size(const struct ranges *ram)
{
	struct range span = span_of(ram);
	uint64_t frames = (span.end - span.start) / PAGE_SIZE;

	return (size_t)align_up(
		spaces_for(frames) * sizeof(struct space) + frames * sizeof(uint32_t), PAGE_SIZE);
}

static void mark_all(const struct ranges *ranges, uint32_t state)
{
	for (size_t i = 0; i < ranges->count; i++)
		frames_mark(ranges->at[i], state);
}

static void mark_holes(const struct ranges *ram, struct range span)
{
	for (phys_t frame = span.start; frame < span.end;) {
		struct range page = {frame, frame + PAGE_SIZE};
		const struct range *bank = ranges_find(ram, page);

		if (!bank)
			frames_mark(page, FRAME_DEVICE);
		frame = bank ? bank->end : page.end;
	}
}

static void publish_log(const struct ranges *own, uint32_t mode)
{
	for (phys_t frame = monitor.kernel.shared.start; frame < monitor.kernel.shared.end;
	     frame += PAGE_SIZE)
		arch_zero_frame(frame);
	monitor.log = arch_memory(monitor.kernel.shared.start + KEEL_SHARED_LOG);
	monitor.log->abi_version = KEEL_ABI_VERSION;
	monitor.log->mode = mode;
	monitor.log->testing = KEEL_TESTING ? 1 | monitor.disabled_checks : 0;
	for (size_t i = 0; i < own->count; i++)
		monitor.log->monitor_bytes += own->at[i].end - own->at[i].start;
}

void monitor_init(const struct memory_map *map, phys_t arena, uint32_t mode)
{
	struct range span = span_of(&map->ram);
	phys_t arena_end = arena + monitor_arena_size(&map->ram);

	for (phys_t frame = arena; frame < arena_end; frame += PAGE_SIZE)
		arch_zero_frame(frame);
	monitor.first_frame = span.start >> PAGE_SHIFT;
	monitor.frame_count = (span.end - span.start) >> PAGE_SHIFT;
	monitor.space_count = spaces_for(monitor.frame_count);
	monitor.spaces = arch_memory(arena);
	monitor.frames = arch_memory(arena + monitor.space_count * sizeof(struct space));

	for (size_t i = 0; i < map->own.count; i++) {
		if (!frame_word(map->own.at[i].start) || !frame_word(map->own.at[i].end - 1))
			arch_stop("the monitor lies outside RAM", map->own.at[i].start);
	}

	/* Where ranges overlap, the later and stricter type wins. */
	mark_holes(&map->ram, span);
	mark_all(&map->unmanaged, FRAME_DEVICE);
	mark_all(&monitor.denied, FRAME_DENIED);
	mark_all(&map->own, FRAME_MONITOR);
	spaces_init();
	publish_log(&map->own, mode);
}
