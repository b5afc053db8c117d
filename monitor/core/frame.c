// SPDX-License-Identifier: BSD-3-Clause
#include "frame.h"

uint32_t frame_state(phys_t address)
{
	const uint32_t *word = frame_word(address);

	if (word)
		return LOAD(word);
	if (ranges_find(&monitor.denied, (struct range){address, address + 1}))
		return FRAME_DENIED;
	return FRAME_DEVICE;
}

enum keel_status frame_protection(uint32_t state)
{
	if (frame_is_data(state))
		return KEEL_OK;
	switch (state) {
	case FRAME_DEVICE:
		return KEEL_OK;
	case FRAME_MONITOR:
		return check_enabled(KEEL_CHECK_HIDDEN_MEMORY) ? KEEL_MONITOR_MEMORY : KEEL_OK;
	case FRAME_DENIED:
		return check_enabled(KEEL_CHECK_HIDDEN_MEMORY) ? KEEL_DENIED_MEMORY : KEEL_OK;
	case FRAME_TEXT:
	case FRAME_CODE:
	case FRAME_RODATA:
	case FRAME_PUBLISHED:
		return KEEL_CODE_ACCESS;
	case FRAME_VAULT:
		return KEEL_VAULT_ACCESS;
	case FRAME_SEALED:
		return KEEL_SEALED_FRAME;
	default: /* in the pool, or on its way there */
		return KEEL_TABLE_ACCESS;
	}
}

void frames_mark(struct range range, uint32_t state)
{
	phys_t first = monitor.first_frame << PAGE_SHIFT;
	phys_t frame = range.start > first ? range.start : first;

	for (; frame < range.end && frame_word(frame); frame += PAGE_SIZE)
		*frame_word(frame) = state;
}
