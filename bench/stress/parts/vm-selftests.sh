# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# The kernel's own vm selftests. The host compares each case with the stock kernel's.

cd /stress/vm || exit

# The outcome includes how many of a test's own checks passed and failed.
selftest() {
	local status outcome name=$* started=$SECONDS
	for _ in $(seq "${tries:-1}"); do
		status=0
		timeout -s KILL 600 su -s /bin/sh "${user:-root}" -c "./$name" >/tmp/selftest.log 2>&1 || status=$?
		((status != 0)) || break
	done
	case $status in
	0) outcome=pass ;;
	137) fail "$name was killed: $(tail /tmp/selftest.log)" ;;
	*) outcome="fail status=$status" ;;
	esac
	echo "case ${name// /_} $outcome$(awk '/^ok / { ok++ } /^not ok / { bad++ }
		END { if (ok + bad) printf " ok=%d not_ok=%d", ok, bad }' /tmp/selftest.log)"
	echo "$name took $((SECONDS - started)) s"
	((status == 0)) || tail -n 5 /tmp/selftest.log
}

selftest map_fixed_noreplace
selftest map_populate
selftest madv_populate
selftest mlock2-tests
selftest mremap_dontunmap
[[ $SCALE == full ]] || exit 0

tune /proc/sys/vm/overcommit_memory 1 # mremap_test maps 2 GiB

selftest mlock-random-test
user=nobody selftest on-fault-limit # root has no such limit
selftest mrelease_test
if ./map_fixed_noreplace >/dev/null 2>&1; then
	selftest mremap_test -t 1
else
	lacks MAP_FIXED_NOREPLACE "mremap_test would search for an address for ever"
fi
is_armv7 || selftest virtual_address_range
# Its other context gives the daemon three seconds, which makes it a test of the host's speed.
# With swap, two cases pass or fail by chance. Without it they always fail.
selftest khugepaged madvise:anon
selftest khugepaged madvise:shmem
selftest ksm_tests -M -p 10
tries=5 selftest ksm_tests -U # it may count a scan that began before its writes
selftest ksm_tests -Z -p 10 -z 0
selftest ksm_tests -Z -p 10 -z 1
selftest userfaultfd anon 2 4
selftest userfaultfd shmem:dev 2 4
