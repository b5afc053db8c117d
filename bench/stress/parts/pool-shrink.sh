# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# A few tables are left in each of the pool's blocks, and the rest of those blocks is needed as data.

allow_exhaustion
start_counting oom_kill split_blocks
size=$(scaled 64 128)
squeezed 0 blocks "$size" 1 hog both "$size"
expect oom_kill "$(rise oom_kill)" -eq 0
if has_monitor; then expect_rises split_blocks; fi
