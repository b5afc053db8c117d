# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# mremap of whole tables.

start_counting entries.set_entry
pages=$(on_every_cpu remap "$(scaled 20 150)" | total pages)
expect pages_moved "$pages" -gt 0
# Linux relinks no tables on ARMv7.
if has_monitor && ! is_armv7; then
	# Moved one by one, each page would take at least one.
	expect entries.set_entry "$(rise entries.set_entry)" -lt $((pages / 10))
fi
