# SPDX-License-Identifier: BSD-3-Clause
"""The kernel's interface for levels: tests/levels/guest holds the scenarios."""

import json
import re

import pytest

from guest_steps import output_of, run_steps
from keel.options import BootOptions
from keel.paths import SOURCE_ROOT
from keel.programs import Program, build_layer

SOURCE = SOURCE_ROOT / "tests" / "levels" / "guest" / "scenarios.c"
CLIENT = SOURCE_ROOT / "userspace" / "authority"
SCENARIOS = re.findall(r"^\tSCENARIO\((\w+)\)", SOURCE.read_text(), re.MULTILINE)
STEPS = {
    "enrol": "echo secret | keelctl enrol scenarios 1 && echo secret | keelctl enrol scenarios 3 "
    "&& echo secret | keelctl enrol brief 3 --lease 1000",
    **{name: f"/scenarios {name}" for name in SCENARIOS},
    "leases": "cat /proc/keel/leases",
    "stats": "keelctl stats --json",
    "audit": "cat /sys/kernel/debug/keel_audit",
}
MACHINES = [("qemu-virt", "el2"), ("qemu-virt-armv7", "el1")]


@pytest.fixture(scope="module", params=MACHINES, ids="-".join)
def guest(request):
    board, mode = request.param
    headers = (CLIENT / "include", SOURCE_ROOT / "monitor" / "include")
    program = Program(
        "/scenarios",
        (SOURCE, CLIENT / "client.c", *headers),
        ("-static", "-pthread", *(f"-I{folder}" for folder in headers)),
    )
    layer = build_layer(BootOptions(board=board).architecture, "levels-tests", [program])
    options = BootOptions(
        board=board, mode=mode, cpus=2, firmware="none", layers=(layer,), timeout=600
    )
    return run_steps(options, STEPS)


@pytest.mark.parametrize("name", ["enrol", *SCENARIOS])
def test_scenario(guest, name):
    output_of(guest, name)


def test_each_lease_is_listed_with_its_raises(guest):
    leases = [line.split("\t") for line in output_of(guest, "leases").splitlines()]
    (brief,) = (lease for lease in leases if lease[1] == "brief")
    assert (brief[2], *brief[5:]) == ("3", "1000", "1")
    levels = json.loads(output_of(guest, "stats"))["levels"]
    assert levels["leases"] == len(leases)
    assert levels["raises"] == sum(int(lease[6]) for lease in leases)
    assert levels["raises_refused"] > 600


def test_nothing_is_left_or_broken(guest):
    assert json.loads(output_of(guest, "stats"))["levels"]["realms"] == 0
    assert re.search(r"^disagreements 0$", output_of(guest, "audit"), re.MULTILINE)
    assert not re.search(r"WARNING: CPU|BUG: |Internal error", guest[0])
