# SPDX-License-Identifier: BSD-3-Clause
import pytest

from stress_set import assert_every_part_passes
from targets import BOARDS


@pytest.mark.parametrize("board", BOARDS)
@pytest.mark.parametrize("mode", ["el2", "el1"])
def test_full_stress_set(keel, board, mode):
    assert_every_part_passes(keel("stress", "--board", board, "--mode", mode, "--json"))
