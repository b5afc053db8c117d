# SPDX-License-Identifier: BSD-3-Clause
"""What a whole run of `keel selftest` must show, on any machine."""

import json
from collections import Counter

from targets import ARMV7_BOARD

INSTRUCTIONS = {"ttbr0", "ttbr1", "tcr", "mair", "sctlr", "vbar", "set-way", "firmware"}


def check_whole_selftest(keel, mode, *machine, skipped=()):
    result = keel("selftest", "--json", "--mode", mode, "--cpus", "4", *machine)
    assert result.stdout, result.stderr.decode()
    attempts = {attempt["name"]: attempt for attempt in json.loads(result.stdout)["attempts"]}
    assert {name: item["problem"] for name, item in attempts.items() if item["problem"]} == {}
    assert result.returncode == 0
    if ARMV7_BOARD in machine and mode == "el2":
        skipped = (*skipped, "set-way-instruction", "module-instruction")
    assert {name for name, item in attempts.items() if item["verdict"] == "skipped"} == set(skipped)

    passed = [item for item in attempts.values() if item["verdict"] == "passed"]
    ways = Counter(item["rule"] for item in passed if item["unprotected"])
    scarce = {f"R{rule}": ways[f"R{rule}"] for rule in range(1, 12) if ways[f"R{rule}"] < 3}
    # ARMv7's firmware has no OP-TEE, and only one number for CPU_ON.
    assert scarce == ({"R7": 2} if ARMV7_BOARD in machine else {})
    uncovered = {name for name, item in attempts.items() if item["verdict"] == "uncovered"}
    assert uncovered >= {"inode-label", "overridden-credentials", "rights-swap-calls"}
    assert {name for name in uncovered if name.startswith("level-")} == {"level-kernel-read"}
    at_lock = {item["slot"] for item in passed if item["protected"]["outcome"] == "refused-at-lock"}
    untrapped = set() if ARMV7_BOARD in machine else {"vbar"}  # Hyp can trap it, and EL2 cannot
    assert at_lock == (INSTRUCTIONS if mode == "el1" else untrapped)

    def protected(name):
        return attempts[name]["protected"]

    assert protected("monitor-read")["refusals"][0]["sequence"] == 1, "the boot logged a refusal"
    assert protected("resume")["detail"].startswith("4 CPUs resumed")
    said = "Operation not permitted; the kernel module is not listed"
    assert protected("module-unsigned")["detail"].startswith(said)
    assert protected("log-flood")["outcome"] == protected("guest-goes-on")["outcome"] == "held"
    assert ("monitor-write-stage2" in attempts) == (mode == "el2")
