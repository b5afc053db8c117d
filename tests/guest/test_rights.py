# SPDX-License-Identifier: BSD-3-Clause
"""Rights on real Binder calls, in both modes: tests/rights holds the scenarios and the race."""

import json
import os
import re
import shutil
from dataclasses import replace

import pytest

from guest_steps import output_of, run_steps
from keel import authority, libkeel, rootfs
from keel.architecture import ARM64
from keel.guest import run_guest
from keel.initramfs import GuestFile
from keel.options import BootOptions
from keel.paths import SOURCE_ROOT
from keel.policy import compile_policy
from keel.programs import Program, build_layer
from targets import targets

SOURCES = SOURCE_ROOT / "tests" / "rights"
SCENARIOS = re.findall(r"^\tSCENARIO\((\w+)\)", (SOURCES / "scenarios.c").read_text(), re.MULTILINE)
ROUNDS = int(os.environ.get("KEEL_RACE_ROUNDS", "40"))
APP = "u:r:untrusted_app:s0:c1,c257"
STEPS = {
    "race": f"/race {ROUNDS}",
    **{name: f"/scenarios {name}" for name in SCENARIOS},
    "stores": "for i in $(seq 300); do grep -q . /proc/keel/stores || break; sleep 0.1; done; "
    "cat /proc/keel/stores",
    "audit": "cat /sys/kernel/debug/keel_audit",
}


def layer(arch):
    common = (SOURCES / "expect.h", *libkeel.RIG_SOURCES)
    programs = [
        Program(f"/{name}", (SOURCES / f"{name}.c", *common), libkeel.INCLUDES)
        for name in ("scenarios", "race")
    ]
    return build_layer(arch, "rights-tests", programs)


@pytest.fixture(scope="module")
def update(tmp_path_factory):
    """The default policy, with a lower ceiling."""
    folder = shutil.copytree(rootfs.POLICY_SOURCES, tmp_path_factory.mktemp("rights") / "policy")
    ceilings = folder / "rights.cil"
    ceilings.write_text(ceilings.read_text().replace("(r0 r1 r2 r3 r4 r5 r6 r7)", "(r0 r1)"))
    image = compile_policy(sorted(folder.glob("*.cil")), serial=2)
    (folder / "update").write_bytes(authority.sign(image, authority.development_key()))
    return GuestFile(folder / "update", "/update")


@pytest.fixture(scope="module", params=targets(armv7=["el1"]))
def guest(request, update):
    layers = (layer(request.param.architecture),)
    options = replace(
        request.param, cpus=4, firmware="none", layers=layers, files=(update,), timeout=900
    )
    return run_steps(options, STEPS)


@pytest.mark.parametrize("name", SCENARIOS)
def test_scenario(guest, name):
    output_of(guest, name)


def test_proc_lists_grants_and_events(guest):
    lines = [line.split("\t") for line in output_of(guest, "listing").splitlines()]
    root, lent = (line for line in lines if line[0].startswith("0x"))
    if root[1] != "0x0":
        root, lent = lent, root
    assert root[6:] == [APP, root[7], "held", "0x3", "0x0", "0", ""]
    assert (lent[1], lent[3]) == (root[0], "u:r:shell:s0")
    assert [*lent[8:11], lent[12]] == ["held", "0x1", "0x1", r"c://a\011b\134"]
    assert [line[1:] for line in lines[-2:]] == [
        ["grant", root[0], "0x3", "u:r:shell:s0", APP],
        ["delegate", lent[0], "0x1", APP, APP],
    ]


def test_four_cpus_race_and_leak_nothing(guest):
    counts = json.loads(output_of(guest, "race"))
    assert (counts.pop("stale_rights"), counts.pop("cells_left")) == (0, 0)
    assert min(counts.values()) > 10, counts


def test_nothing_is_left_or_broken(guest):
    assert output_of(guest, "stores") == ""
    assert re.search(r"^disagreements 0$", output_of(guest, "audit"), re.MULTILINE)
    assert not re.search(r"WARNING: CPU|BUG: |Internal error", guest[0])


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"mode": "off"}, "boot it under Keel"),
        ({"append": "keel.vault=0"}, "keel.vault"),
        ({"policy": None}, "no policy is in force"),
    ],
)
def test_a_service_is_told_why_it_can_have_no_store(options, words):
    boot = BootOptions(cpus=1, firmware="none", layers=(layer(ARM64),), **options)
    result = run_guest(boot, ["/scenarios", SCENARIOS[0]])
    assert result.status == 1
    assert words in result.stderr.decode()
