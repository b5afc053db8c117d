# SPDX-License-Identifier: BSD-3-Clause
"""The engine's long comparisons. `pytest -s` shows what the queries turned on."""

import pytest

from policy import tools


@pytest.mark.parametrize("name", tools.POLICIES)
def test_a_million_queries_agree_with_libsepol(name, tmp_path):
    tools.compare_real(name, tmp_path, 1_000_000)
