# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# stress-ng's memory and process stressors. Their work is fixed, so a slow host does no less.

cd /tmp || exit
workers=$(scaled 1 "$(nproc)")

# stressor NAME QUICK_OPERATIONS FULL_OPERATIONS [OPTION...]
stressor() {
	local operations wanted
	wanted=$(scaled "$2" "$3")
	su -s /bin/sh "${user:-root}" -c "stress-ng --$1 $workers --$1-ops $wanted ${*:4} \
		--verify --metrics-brief --timeout 0" >"$1.log" 2>&1 || fail "$(<"$1.log")"
	operations=$(awk -v name="$1" '$4 == name && $5 ~ /^[0-9]+$/ { print $5; exit }' "$1.log")
	((operations >= wanted)) || cat "$1.log"
	expect "$1" "${operations:-0}" -ge "$wanted"
}

bytes=$(scaled 1M 8M)
stressor mmap 2 16 --mmap-bytes "$bytes"
stressor mremap 4 24 --mremap-bytes "$bytes"
stressor mprotect 500 10000
stressor madvise 1 4
stressor fork 20 400
user=nobody stressor exec 4 40 --exec-max 4 # it refuses root
stressor vfork 100 2000
stressor clone 2 16 --clone-max 8
stressor brk 2000 40000
stressor vm 2000 20000 --vm-bytes "$bytes"
