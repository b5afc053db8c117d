# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# What the parts share. A part fails at the first command that does.

trap 'echo "${BASH_SOURCE[0]##*/}:$LINENO: status $? from $BASH_COMMAND"' ERR

fact() { echo "fact $1 $2"; }

fail() {
	echo "$*"
	exit 1
}

skip() {
	echo "skip $*"
	exit 0
}

# lacks FEATURE CONSEQUENCE: reports what this kernel makes a part do without.
lacks() { fact "lacks.$1" "($2)"; }

# scaled QUICK FULL
scaled() { if [[ $SCALE == quick ]]; then echo "$1"; else echo "$2"; fi; }

has_monitor() { [[ -e /proc/keel/status ]]; }

is_armv7() { [[ $(uname -m) == armv7l ]]; }

# total KEY [FILE...]: the sum of the values on the lines that start with KEY.
total() { awk -v key="$1" '$1 == key { sum += $2 } END { print sum + 0 }' "${@:2}"; }

# A value from the kernel's statistics or the monitor's.
counter() {
	if [[ $1 == oom_kill ]] && ! grep -q ^oom_kill /proc/vmstat; then
		dmesg | grep -c 'Killed process' || true
	elif has_monitor; then
		total "$1" /proc/vmstat /proc/keel/status
	else
		total "$1" /proc/vmstat
	fi
}

declare -A counted
start_counting() {
	local name
	for name; do counted[$name]=$(counter "$name"); done
}

rise() { echo $(($(counter "$1") - counted[$1])); }

# expect NAME VALUE OPERATOR BOUND: reports the value, and holds it against the bound.
expect() {
	fact "$1" "$2"
	test "$2" "$3" "$4" || fail "$1 is $2, and should be $3 $4"
}

expect_rises() {
	local name
	for name; do expect "$name" "$(rise "$name")" -gt 0; done
}

# Runs one copy of a command for each CPU, all at once. Each must succeed.
on_every_cpu() {
	local copies=() copy
	for _ in $(seq "$(nproc)"); do
		"$@" &
		copies+=($!)
	done
	for copy in "${copies[@]}"; do wait "$copy" || fail "$1 ended with status $?"; done
}

undo_steps=()
at_exit() { undo_steps=("$1" "${undo_steps[@]}"); }
undo() {
	local step
	for step in "${undo_steps[@]}"; do eval "$step"; done
}
trap undo EXIT

# tune FILE VALUE: until the part ends.
tune() {
	at_exit "echo $(<"$1") >$1"
	echo "$2" >"$1"
}

tune_if_known() { [[ ! -e $1 ]] || tune "$@"; }

# swap_on_zram SIZE: until the part ends.
swap_on_zram() {
	echo "$1" >/sys/block/zram0/disksize
	mkswap /dev/zram0 >/dev/null
	swapon /dev/zram0
	at_exit 'swapoff /dev/zram0; echo 1 >/sys/block/zram0/reset'
}

# squeezed STATUS BALLAST_ARGUMENT...: each copy of ballast's command must end with that status.
squeezed() {
	local statuses
	statuses=$(ballast "${@:2}")
	[[ $(sort -u <<<"$statuses") == "$1" ]] || fail "${*:5} ended with ${statuses//$'\n'/, }, not $1"
}

# Keeps the OOM killer's reports short, and what ballast leaves as it is: not compacted, not taken
# by a growing reserve, and not hidden in the CPUs' own lists.
allow_exhaustion() {
	tune /proc/sys/vm/oom_dump_tasks 0
	tune /proc/sys/vm/overcommit_memory 1 # or Linux 4.9 refuses a fork before it kills
	tune /proc/sys/vm/compact_unevictable_allowed 0
	tune_if_known /proc/sys/vm/watermark_boost_factor 0
	tune_if_known /proc/sys/vm/percpu_pagelist_high_fraction 1000000
	tune_if_known /proc/sys/vm/percpu_pagelist_fraction 1000000
	dmesg -c >/dev/null # where only the log counts kills, it must not wrap
}

memory_mib() { echo $(($(total MemTotal: /proc/meminfo) / 1024)); }
