# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# mremap of whole tables.

start_counting entries.set_entry
pages=$(on_every_cpu remap "$(scaled 20 150)" | total pages)
expect pages_moved "$pages" -gt 0
if has_monitor && (($(counter moves_tables) == 0)); then
	lacks table_moves "mremap moves each page"
elif has_monitor; then
	# Moved one by one, each page would take at least one.
	expect entries.set_entry "$(rise entries.set_entry)" -lt $((pages / 10))
fi
