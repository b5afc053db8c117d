// SPDX-License-Identifier: BSD-3-Clause
/* The monitor speaks only to say why it has stopped. */
#include "arm.h"
#include "firmware.h"

#define PL011_DATA 0
#define PL011_FLAGS 6
#define PL011_FULL BIT(5)

static void put(char character)
{
	volatile uint32_t *uart = arch_memory(manifest.console_base);

	if (manifest.console_kind != CONSOLE_PL011)
		return;
	while (uart[PL011_FLAGS] & PL011_FULL)
		continue;
	uart[PL011_DATA] = (uint8_t)character;
}

static void put_text(const char *text)
{
	while (*text)
		put(*text++);
}

COLD _Noreturn void arch_stop(const char *why, uint64_t detail)
{
	static bool stopping;

	/* With no firmware to answer, the call below faults, and so comes back here. */
	if (!stopping) {
		stopping = true;
		put_text("\r\nkeel: stopped: ");
		put_text(why);
		put_text(" (0x");
		for (int shift = 60; shift >= 0; shift -= 4) {
			if (detail >> shift || shift == 0)
				put("0123456789abcdef"[FIELD(detail, shift, 4)]);
		}
		put_text(")\r\n");
		arch_call_firmware((uintptr_t[FIRMWARE_ARGUMENTS]){PSCI_SYSTEM_OFF});
	}
	for (;;)
		INSTRUCTIONS("wfi");
}
