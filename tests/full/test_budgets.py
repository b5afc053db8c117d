# SPDX-License-Identifier: BSD-3-Clause
"""Instruction counts repeat exactly, so this does not depend on the host's speed."""

import json

import pytest

from keel.bench.suite import all_suites
from keel.bench.systems import SYSTEMS
from targets import BOARDS

# Over their targets, as docs/performance.md says, or else timed on the host.
EXCUSED = {"trellis": {"load-store", "load-lua", "compile"}}


@pytest.mark.parametrize("board", BOARDS)
@pytest.mark.parametrize("suite", all_suites())
def test_no_other_row_of_a_release_is_over_its_budget(keel, board, suite):
    result = keel("bench", suite, "--board", board, "--json")
    assert result.returncode in (0, 1), result.stderr.decode()
    over = {
        row["name"]
        for row in json.loads(result.stdout)["rows"]
        if any(figures["over_budget"] for figures in row["systems"].values())
    }
    assert over <= EXCUSED.get(suite, set())


def test_every_system_joins_and_parallel_runs_change_no_count(keel):
    options = ("--only=fault", "--system=all", "--boots=1", "--no-kernel-tlb", "--json")
    rows = []
    for jobs in (1, 3):
        result = keel("bench", "micro", f"--jobs={jobs}", *options)
        assert result.returncode == 0, (result.stdout + result.stderr).decode()
        rows += json.loads(result.stdout)["rows"]
    assert rows[0] == rows[1]
    assert list(rows[0]["systems"]) == list(SYSTEMS)
