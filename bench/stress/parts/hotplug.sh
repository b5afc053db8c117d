# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Each CPU in turn goes offline and comes back, while processes fork and map memory.

cpus=$(nproc)
((cpus > 1)) || skip "there is only one CPU"
cycles=$(scaled 8 100)
first=0
# On ARMv7, Linux keeps its first CPU online.
if is_armv7; then first=1; fi

cd /tmp || exit
stress-ng --fork 1 --mmap 1 --mmap-bytes 4M --verify --timeout 0 >load.log 2>&1 &
load=$!
at_exit "kill -INT $load 2>/dev/null || true"

start_counting cpu_starts pgfault
for ((cycle = 0; cycle < cycles; cycle++)); do
	cpu=$((first + cycle % (cpus - first)))
	echo 0 >/sys/devices/system/cpu/cpu$cpu/online
	echo 1 >/sys/devices/system/cpu/cpu$cpu/online
	taskset -c $cpu true
done
fact cycles "$cycle"

kill -INT $load
wait $load || fail "$(<load.log)"
expect_rises pgfault
if has_monitor; then expect cpu_starts "$(rise cpu_starts)" -eq "$cycles"; fi
