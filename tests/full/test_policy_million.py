# SPDX-License-Identifier: BSD-3-Clause
"""The engine's long comparisons and fuzzing. `pytest -s` shows what the queries turned on."""

import pytest

from policy import tools


@pytest.mark.parametrize("name", tools.POLICIES)
def test_a_million_queries_agree_with_libsepol(name, tmp_path):
    tools.compare_real(name, tmp_path, 1_000_000)


@pytest.mark.parametrize(("what", "rounds"), [("images", 100_000), ("modules", 1_000_000)])
def test_long_fuzzing(what, rounds, tmp_path):
    tools.fuzz(what, tmp_path, rounds)
