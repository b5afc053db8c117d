/* SPDX-License-Identifier: GPL-2.0-only */
#include <keel/call.h>

#define HVC_INSTRUCTION 0xd4000002

void noinstr keel_patch_call(struct alt_instr *alt, __le32 *original, __le32 *updated, int count)
{
	if (keel_log.mode == KEEL_MODE_EL2)
		*updated = cpu_to_le32(HVC_INSTRUCTION);
}
