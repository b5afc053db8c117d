# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Page tables fill fragmented memory until the OOM killer runs, so the pool must take single frames.

allow_exhaustion
start_counting oom_kill entries.grow_pool
squeezed 137 pieces "$(scaled 16 32)" "$(nproc)" hog tables "$(memory_mib)"
expect_rises oom_kill
# By whole blocks it would take a few calls. Splits prove nothing: an earlier part may have made them.
if has_monitor; then expect entries.grow_pool "$(rise entries.grow_pool)" -gt 256; fi
