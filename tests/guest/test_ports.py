# SPDX-License-Identifier: BSD-3-Clause
"""Machines other than virt: the ports, the probe, each UART, and RAM that starts above 4 GiB."""

import json
import shutil
from dataclasses import replace

import pytest

from keel import machine, smoke
from keel.architecture import ARMV7
from keel.board import PLATFORMS, Console, board_names, find_board
from keel.guest import power_on
from keel.images.probe import build_probe
from keel.options import BootOptions
from keel.port.check import find_mistakes

PORTS = ["xlnx-zcu102", "orangepi-pc"]

HIGH_BOARD = """version = 1
name = "high"
title = "virt, told only of the RAM above 4 GiB"
architecture = "arm64"
status = "built"
modes = ["el2", "el1"]
cpus = [0, 1]
ram = [{ name = "RAM", base = 0x1_0000_0000, size = 0x4000_0000 }]
console = { kind = "pl011", base = 0x900_0000 }
qemu = { machine = "virt,gic-version=2", cpu = "cortex-a53", firmware = "enter.S" }
"""


@pytest.mark.parametrize("board", board_names())
def test_each_description_agrees_with_its_tree(board):
    assert find_mistakes(find_board(board)) == []


@pytest.mark.parametrize("board", PORTS)
def test_a_port_passes_a_part_of_the_selftest(keel, board):
    """tests/full runs the whole."""
    result = keel("selftest", "--board", board, "table-direct-write", "cpu-on-data", "resume")
    assert result.stdout.endswith(b"\n4 passed, 0 failed, 0 uncovered, 0 skipped\n"), result


@pytest.mark.parametrize(
    ("board", "entry", "cpu", "timer", "mode"),
    [
        ("xlnx-zcu102", "EL2", "MPIDR 0x0, MIDR 0x410fd034", "CNTFRQ 62500000", "el2"),
        ("orangepi-pc", "EL2", "MPIDR 0x0, MIDR 0x410fc075", "CNTFRQ 62500000", "el2"),
        ("exynos7420", "EL1", "MPIDR 0x100,", "CNTFRQ 0, the tree says 62500000", "el1"),
    ],
)
def test_the_probe(board, entry, cpu, timer, mode):
    options = replace(smoke.options_for(board, None, {}), memory_mib=1024)
    facts = smoke.run_probe(options)
    assert facts["entry"].startswith(entry) and facts["CPU"].startswith(cpu)
    assert (facts["timer"], facts["mode"]) == (timer, mode)
    assert facts["memory"].endswith("size 0x40000000")


def test_the_probe_on_an_exynos_uart_and_a_cpu_that_keel_cannot_use(tmp_path):
    probe = build_probe(ARMV7, Console("exynos", 0x1380_0000))
    argv = [ARMV7.qemu, "-M", "smdkc210", "-display", "none", "-serial", "stdio", "-kernel", probe]
    with power_on(machine.Machine(argv, None, None, tmp_path / "unused"), BootOptions()) as guest:
        assert guest.shows("probe: mode: none, because the CPU has no LPAE", 60), guest.console
        assert "probe: CPU: MPIDR 0x900," in guest.console


def test_the_monitor_says_why_it_stops_on_a_cadence_uart(keel):
    result = keel("run", "--board", "xlnx-zcu102", "--entry", "el1", "--", "true")
    assert b"stopped the system: this image needs EL2" in result.stderr


@pytest.mark.parametrize(
    ("old", "new", "failed", "passed"),
    [
        ("0xff00_0000", "0xff01_0000", "console", 1),  # the UART that nothing is attached to
        ('cpu = "cortex-a53"', 'cpu = "cortex-a53"\nswitches = []', "probe", 2),  # so no EL2
    ],
)
def test_the_first_step_that_fails_is_named(keel, tmp_path, old, new, failed, passed):
    path = shutil.copytree(PLATFORMS / "xlnx-zcu102", tmp_path / "mine") / "board.toml"
    path.write_text(path.read_text().replace(old, new))
    result = keel("port", "test", path, "--json", "--timeout", "3" if passed == 1 else "60")
    report = json.loads(result.stdout)
    assert (result.returncode, report["failed"]) == (1, failed)
    assert [step["passed"] for step in report["steps"]] == [True] * passed + [False]


@pytest.mark.parametrize("mode", ["el2", "el1"])
def test_no_ram_below_4_gib(tmp_path, mode):
    (tmp_path / "board.toml").write_text(HIGH_BOARD)
    (tmp_path / "enter.S").write_text("ldr x0, =TREE; ldr x4, =IMAGE; br x4\n")
    options = BootOptions(board=str(tmp_path), mode=mode, cpus=2)
    command = ["sh", "-c", "keelctl status; grep 'System RAM' /proc/iomem"]
    made = machine.prepare(options, command, tmp_path, shell=False)
    made.argv[made.argv.index("-m") + 1] = "4G"  # QEMU's RAM starts at 1 GiB
    with power_on(made, options) as guest:
        said = guest.wait().stdout.decode()
    assert f"{mode} mode, locked" in said and "2 covered, 2 online" in said
    banks = [int(line.split("-")[0], 16) for line in said.splitlines() if "System RAM" in line]
    assert min(banks) == 1 << 32
