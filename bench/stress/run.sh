#!/bin/bash
# SPDX-License-Identifier: BSD-3-Clause
# run.sh quick|full PART...: runs parts of the stress set. tools/keel/stress/results.py reads this.

export SCALE=$1 PATH=/stress:$PATH
shift

for part; do
	echo "part $part"
	bash -euo pipefail -c '. /stress/library.sh; . "/stress/parts/$0.sh"' "$part" 2>&1
	echo "end $?"
done

echo "part health"
echo "fact tainted $(</proc/sys/kernel/tainted)"
if [[ -e /proc/keel/status ]]; then
	sed 's/^/fact /' /proc/keel/status
	head /proc/keel/log
fi
echo "end 0"
