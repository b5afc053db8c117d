# SPDX-License-Identifier: BSD-3-Clause
"""Instruction counts repeat exactly, so this does not depend on the host's speed."""

import json

import pytest

from keel.bench.suite import all_suites
from keel.bench.systems import SYSTEMS
from targets import BOARDS


@pytest.mark.parametrize("board", BOARDS)
@pytest.mark.parametrize("suite", all_suites())
def test_release_builds_meet_the_budgets(keel, board, suite):
    result = keel("bench", suite, "--board", board)
    assert result.returncode == 0, (result.stdout + result.stderr).decode()


def test_every_system_joins_and_parallel_runs_change_no_count(keel):
    options = ("--only=fault", "--system=all", "--boots=1", "--no-kernel-tlb", "--json")
    rows = []
    for jobs in (1, 3):
        result = keel("bench", "micro", f"--jobs={jobs}", *options)
        assert result.returncode == 0, (result.stdout + result.stderr).decode()
        rows += json.loads(result.stdout)["rows"]
    assert rows[0] == rows[1]
    assert list(rows[0]["systems"]) == list(SYSTEMS)
