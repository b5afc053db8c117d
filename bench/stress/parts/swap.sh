# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Swap on zram.

swap_on_zram 256M
start_counting pswpout pswpin
if swap 0 2>/dev/null; then
	on_every_cpu swap "$(scaled 1 4)"
else
	lacks MADV_PAGEOUT "pages are crowded out instead"
	allow_exhaustion
	squeezed 0 blocks 32 "$(nproc)" swap "$(scaled 1 4)" $((8 + 64 / $(nproc)))
fi
expect_rises pswpout pswpin
