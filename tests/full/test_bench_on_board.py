# SPDX-License-Identifier: BSD-3-Clause
"""A board's way to its figures, with QEMU for the board: a bundle, its console, and the log."""

import json
from contextlib import contextmanager

import pytest

from keel.bench.suite import all_suites
from keel.bundle import read_bundle
from keel.guest import power_on
from keel.machine import Machine
from keel.options import BootOptions
from targets import BOARDS


@pytest.fixture
def board_with(keel, tmp_path, monkeypatch):
    """Boots a new bundle from its images alone, and saves what its UART sends."""

    @contextmanager
    def boot(board, mode, *suites):
        folder = tmp_path / mode
        options = ("--board", board, "--mode", mode, "--test-builds", "-o", folder)
        result = keel("build", *options, "--bench", *suites)
        assert result.returncode == 0, result.stderr.decode()
        monkeypatch.chdir(folder)
        machine = Machine(read_bundle(folder).contents.qemu, None, None, tmp_path / "unused")
        with (
            (tmp_path / f"{mode}.log").open("wb") as log,
            power_on(machine, BootOptions()) as guest,
        ):
            guest.on_uart = log.write
            yield guest

    return boot


def type_at_shell(guest, command):
    assert guest.shows("Press Enter for a shell", 300), guest.console
    for _ in range(30):
        guest.send(b"\necho $((6 * 7)) from the shell\n")
        if guest.shows("42 from the shell", 2):
            break
    guest.send(f"{command}; echo exit=$?\n".encode())
    assert guest.shows(r"exit=\d", 1800) and "exit=0" in guest.console, guest.console


def imported(keel, tmp_path):
    result = keel("bench", "import", *tmp_path.glob("*.log"), "--json")
    assert result.returncode in (0, 1), result.stderr.decode()
    return json.loads(result.stdout)


@pytest.mark.parametrize(
    ("board", "unit"), list(zip(BOARDS, ("cycles", "nanoseconds"), strict=True))
)
def test_stock_and_keel_are_compared(keel, board_with, tmp_path, board, unit):
    """QEMU's device tree for ARMv7 names no PMU."""
    for mode in ("off", "el2"):
        with board_with(board, mode, "micro") as guest:
            type_at_shell(guest, "! keel-bench app && keel-bench --hardware --samples 1 micro")
    report = imported(keel, tmp_path)
    assert report["emulated"] is True
    assert len(report["rows"]) == len(all_suites()["micro"].rows)
    for row in report["rows"]:
        assert (row["unit"], list(row["systems"])) == (unit, ["stock", "el2"])


def test_every_row_of_every_suite_runs_in_one_boot(keel, board_with, tmp_path):
    with board_with(BOARDS[0], "el2") as guest:
        type_at_shell(guest, "keel-bench --samples 1 all")
    options = BootOptions(mode="el2")
    suites = {name: suite.jobs(options) for name, suite in all_suites().items() if suite.jobs}
    wanted = {(name, row) for name, jobs in suites.items() for job in jobs for row in job.rows}
    assert {(row["suite"], row["name"]) for row in imported(keel, tmp_path)["rows"]} == wanted


def test_a_bundle_times_its_own_boot(keel, board_with, tmp_path):
    for mode in ("off", "el2"):
        with board_with(BOARDS[0], mode, "boot") as guest:
            assert guest.shows(r"keel-bench 1 end .* crc=\w{8}", 300), guest.console
    rows = {row["name"]: row["systems"] for row in imported(keel, tmp_path)["rows"]}
    assert list(rows["reset-to-answer"]) == ["stock", "el2"]
