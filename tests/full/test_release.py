# SPDX-License-Identifier: BSD-3-Clause
"""A release holds no test code. Each check also finds that code in a test build."""

import re

import pytest

from keel import monitor, process
from keel.architecture import ARCHITECTURES
from keel.guest import run_guest
from keel.kernel import Variant, build_kernel
from keel.options import BootOptions

BUILDS = pytest.mark.parametrize("testing", [False, True], ids=["release", "test"])
MODES = pytest.mark.parametrize("mode", ["el2", "el1"])
ARCHS = pytest.mark.parametrize("arch", ARCHITECTURES.values(), ids=str)


@ARCHS
@BUILDS
def test_the_kernels_binary(arch, testing):
    kernel = build_kernel(Variant(keel=True, testing=testing, architecture=arch))
    symbols = (kernel.directory / "System.map").read_text()
    for name in ("keel_add_attempts", "keel_slot_ttbr0", "keel_count_tlb_invalidation"):
        assert (name in symbols) == testing
    assert (b"keel_selftest" in kernel.image.read_bytes()) == testing


@ARCHS
@BUILDS
@MODES
def test_the_monitors_binary(arch, mode, testing):
    """Its line table names every source that gave it an instruction, inlined or not."""
    elf = monitor.build(mode, testing=testing, arch=arch) / "monitor.elf"
    lines = process.output([arch.tool("objdump"), "-dl", elf])
    sources = set(re.findall(r"\b(core|testing)/\w+\.[chS]:\d", lines))
    assert sources == ({"core", "testing"} if testing else {"core"})


@BUILDS
@MODES
def test_the_monitors_test_call(mode, testing):
    options = BootOptions(mode=mode, firmware="none", cpus=1, test_monitor=testing)
    said = run_guest(options, ["keelctl", "attempt", "set-up-calls"]).stdout.decode()
    assert f"the test call is {'present' if testing else 'absent'}" in said


@MODES
def test_a_release_boots_and_offers_no_attempt(keel, mode):
    result = keel("run", "--release", "--mode", mode, "--", "keelctl", "attempt", "--all")
    assert (result.returncode, result.stdout) == (2, b"")
    assert b"this kernel holds no test code" in result.stderr
