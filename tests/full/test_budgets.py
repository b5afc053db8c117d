# SPDX-License-Identifier: BSD-3-Clause
"""Instruction counts repeat exactly, so this does not depend on the host's speed."""

import pytest

from targets import BOARDS


@pytest.mark.parametrize("board", BOARDS)
@pytest.mark.parametrize("suite", ["micro", "policy", "binder", "trellis"])
def test_release_builds_meet_the_budgets(keel, board, suite):
    result = keel("bench", suite, "--board", board)
    assert result.returncode == 0, (result.stdout + result.stderr).decode()
