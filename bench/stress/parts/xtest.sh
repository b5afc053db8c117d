# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# OP-TEE's own tests. The core is the 1000 series.

[[ -e /dev/tee0 ]] || skip "this machine has no OP-TEE"

log=/tmp/xtest.log
xtest -t regression "$(scaled regression_1004 regression_1)" >$log 2>&1 || fail "$(grep FAILED $log || tail $log)"
expect cases "$(grep -cE '^regression_[0-9]+ OK' $log)" -gt 0
