# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Every CPU enters the idle state that PSCI provides, and leaves it.

states=(/sys/devices/system/cpu/cpu[0-9]*/cpuidle/state1)
[[ -e ${states[0]} ]] || skip "this machine has no PSCI idle state"

declare -A before
for state in "${states[@]}"; do before[$state]=$(<"$state/usage"); done
start_counting entries.firmware
for _ in $(seq "$(scaled 2 10)"); do
	for ((cpu = 0; cpu < ${#states[@]}; cpu++)); do taskset -c $cpu sleep 0.1; done
done
for state in "${states[@]}"; do
	expect "$(cut -d/ -f6 <<<"$state")" $(($(<"$state/usage") - before[$state])) -gt 0
done
if has_monitor; then expect_rises entries.firmware; fi
