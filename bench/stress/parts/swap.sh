# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Swap on zram.

swap_on_zram 256M
start_counting pswpout pswpin
on_every_cpu swap "$(scaled 1 4)"
expect_rises pswpout pswpin
