# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# The monitor's books agree with the tables and with the kernel's, and the pool gives memory back.

audit=/sys/kernel/debug/keel_audit
has_monitor || skip "there is no monitor"
[[ -e $audit ]] || skip "release builds have no audit"

boot_frames=512

# check NAME FINDINGS
check() {
	local kernel_frames=$(($(total pool_frames <<<"$2") + $(total split_blocks <<<"$2")))
	expect "$1.live_tables" "$(total live_tables <<<"$2")" -gt 0
	expect "$1.disagreements" "$(total disagreements <<<"$2")" -eq 0
	expect "$1.monitor_frames" "$(total monitor_pool_frames <<<"$2")" -eq $kernel_frames
}

findings=$(hog tables 16 head $audit)
check grown "$findings"
expect grown.pool_frames "$(total pool_frames <<<"$findings")" -gt $((8 * boot_frames))

# The first block is never returned, and a few live tables may keep one more.
settled_frames=$((2 * boot_frames))
for _ in $(seq 60); do
	(($(counter pool_frames) > settled_frames)) || break
	sleep 1
done
findings=$(<$audit)
check settled "$findings"
expect settled.pool_frames "$(total pool_frames <<<"$findings")" -le $settled_frames
