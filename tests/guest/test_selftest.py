# SPDX-License-Identifier: BSD-3-Clause
"""`keel selftest` in each mode, and that it can fail."""

import re

import pytest

from keel.options import BootOptions
from keel.selftest.boots import run_selftest
from selftest_report import check_whole_selftest
from targets import BOARDS

QUICK = ("--firmware", "none", "--cpus", "1")
PROGRAM = r"""#!/bin/sh
case $1 in
--list) printf '%s\tR99\t%s\tstock\t\ta summary\n' gap uncovered hole '' futile '' ;;
futile) printf 'refused\tby Linux\n' ;;
*) printf 'succeeded\tas ever\n' ;;
esac
"""


@pytest.mark.parametrize("board", BOARDS)
@pytest.mark.parametrize(("mode", "firmware"), [("el2", "chain"), ("el1", "none")])
def test_every_attempt_passes(keel, board, mode, firmware):
    check_whole_selftest(keel, mode, "--board", board, "--firmware", firmware)


def test_el1_holds_after_closing_el2_under_the_firmware_chain(keel):
    """What differs from a machine with no firmware. tests/full runs the rest."""
    chosen = ("table-direct-write", "cpu-on-data", "cpu-on-32-bit", "unlisted-call", "resume")
    result = keel("selftest", "--mode", "el1", *chosen)
    assert result.stdout.endswith(b"\n6 passed, 0 failed, 0 uncovered, 0 skipped\n"), result


def test_a_monitor_that_lacks_a_check_fails():
    options = BootOptions(firmware="none", cpus=1, disabled_checks=("log",))
    finding, _health = run_selftest(options, ["log-alias"])
    assert finding.problem == "with the monitor on, it succeeded: the word changed"


def test_a_programs_attempts_are_judged_like_the_kernels(keel, tmp_path):
    program = tmp_path / "program"
    program.write_text(PROGRAM)
    program.chmod(0o755)
    result = keel("selftest", *QUICK, "--add", f"{program}:/usr/lib/keel/attempts/", "r99")
    report = result.stdout.decode()
    assert result.returncode == 1
    assert re.search(r"(?m)^R99 +gap +stock: succeeded +succeeded +uncovered$", report)
    assert re.search(r"(?m)^R99 +hole .* FAILED: with the monitor on, it succeeded", report)
    assert re.search(r"(?m)^R99 +futile .* FAILED: its control did not succeed", report)
    assert report.endswith("\n1 passed, 2 failed, 1 uncovered, 0 skipped\n")


def test_an_unknown_attempt_is_named(keel):
    result = keel("selftest", *QUICK, "absent")
    assert (result.returncode, result.stdout) == (125, b"")
    assert re.search(rb"(?s)no attempt or rule 'absent'.*\nremedy: ", result.stderr)


def test_the_tour_shows_a_refused_table_write_and_a_loan(keel):
    result = keel("run", *QUICK)
    assert result.returncode == 0
    assert re.search(rb"refused: the store faulted.*\n +logged as #1 under R2", result.stdout)
    assert b"its ads see   location: 52 N 0 E; contact: denied" in result.stdout


def test_an_el2_image_entered_at_el1_stops_and_says_so(keel):
    result = keel("run", *QUICK, "--mode", "el2", "--entry", "el1", "--", "true")
    assert result.returncode == 125
    assert b"stopped the system: this image needs EL2, and the board entered it" in result.stderr
    assert b"Booting Linux" not in result.stderr
