#!/bin/sh
# SPDX-License-Identifier: BSD-3-Clause
# Runs the suite `scale` on CPUs 0, 2, 4 and 6, in a guest that has booted on the first alone.
set -eu
for cpu in /sys/devices/system/cpu/cpu[246]; do
	echo 1 >"$cpu/online"
done
exec /bench/scale "$@"
