# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Data fills memory, and then swap, until the OOM killer runs.

allow_exhaustion
swap_on_zram "$(scaled 4M 16M)"
start_counting oom_kill pswpout
squeezed 137 blocks "$(scaled 16 128)" "$(nproc)" hog pages "$(memory_mib)"
expect_rises oom_kill pswpout
