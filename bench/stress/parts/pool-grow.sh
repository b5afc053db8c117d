# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Page tables fill fragmented memory until the OOM killer runs, so the pool must split blocks.

allow_exhaustion
start_counting oom_kill split_blocks
squeezed 137 pieces "$(scaled 8 32)" "$(nproc)" hog tables "$(memory_mib)"
expect_rises oom_kill
if has_monitor; then expect_rises split_blocks; fi
