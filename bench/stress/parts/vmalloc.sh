# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# vmalloc, vmap and vm_map_ram, by pages and by blocks.

exerciser=/sys/kernel/debug/keel_vmalloc
[[ -e $exerciser ]] || skip "a release kernel has no vmalloc exerciser"

exercise() { for _ in $(seq "$(scaled 1 10)"); do head -n 3 $exerciser || return; done; }

tallies=$(on_every_cpu exercise)
expect pages "$(total pages <<<"$tallies")" -gt 0
if grep -q ^blocks <<<"$tallies"; then
	expect blocks "$(total blocks <<<"$tallies")" -gt 0
else
	lacks huge_vmalloc "no blocks are mapped"
fi
expect mismatches "$(total mismatches <<<"$tallies")" -eq 0
