# SPDX-License-Identifier: BSD-3-Clause
"""The boot suite on every system and architecture."""

import pytest

from boot_suite import WITHIN, measure, options_for
from keel.bench.systems import SYSTEMS
from targets import ARMV7_BOARD, BOARDS

ROWS = ("tf-a", "op-tee", "u-boot", "unpack", "hash", *WITHIN, "boot")
TARGETS = [
    (board, name)
    for board in BOARDS
    for name, system in SYSTEMS.items()
    if not system.why_not(options_for("stock", board))
]


@pytest.mark.parametrize(("board", "system"), TARGETS)
def test_each_stage_is_found_and_repeats(board, system):
    options = options_for(system, board, testing=False)
    lacks = {
        "op-tee": board == ARMV7_BOARD,
        "monitor": system == "stock",
        "hash": options.mode == "off",
    }
    first, second = measure(options, ROWS), measure(options, ROWS)
    assert set(first) == {row for row in ROWS if not lacks.get(row)}
    assert all(result.median > 0 for result in first.values())
    assert first["boot"].median == pytest.approx(second["boot"].median, rel=0.001)
