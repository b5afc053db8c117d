// SPDX-License-Identifier: BSD-3-Clause
/* The monitor speaks only to say why it has stopped. */
#include "arm.h"
#include "firmware.h"

COLD _Noreturn void arch_stop(const char *why, uint64_t detail)
{
	const struct uart *console = &manifest.console;
	static bool stopping;

	/* With no firmware to answer, the call below faults, and so comes back here. */
	if (!stopping) {
		stopping = true;
		uart_put_text(console, "\r\nkeel: stopped: ");
		uart_put_text(console, why);
		uart_put_text(console, " (");
		uart_put_hex(console, detail);
		uart_put_text(console, ")\r\n");
		if (!monitor.psci_0_1.in_use)
			arch_call_firmware((uintptr_t[FIRMWARE_ARGUMENTS]){PSCI_SYSTEM_OFF});
	}
	for (;;)
		INSTRUCTIONS("wfi");
}
