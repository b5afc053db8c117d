# SPDX-License-Identifier: BSD-3-Clause
"""The monitor is entered no more often, for each unit of work, when there is more of it."""

from dataclasses import replace

import pytest

from keel import rootfs
from keel.bench.suite import Request, all_suites, counting_options
from targets import BOARDS

SIZES = {
    "exec-cpus-4": "exec-cpus-1",
    "fault-cpus-4": "fault-cpus-1",
    "processes-1000": "processes-100",
    "switch-1000": "switch-100",
    "fault-160m": "fault-16m",
    "fork-160m": "fork-16m",
}


@pytest.mark.parametrize("board", BOARDS)
def test_entries_grow_no_faster_than_the_work(board):
    options = counting_options(board, "el2", aslr=False, testing=True)
    options = replace(options, policy=rootfs.POLICY_SOURCES)
    rows = all_suites()["scale"].measure(Request(options, [*SIZES.values(), *SIZES], 1, False))
    for large, small in SIZES.items():
        assert 0 < rows[large].entries < 1.05 * rows[small].entries, large
