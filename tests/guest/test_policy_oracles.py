# SPDX-License-Identifier: BSD-3-Clause
"""The engine against libsepol, and under the sanitizers."""

import pytest

from policy import tools


@pytest.mark.parametrize("name", tools.POLICIES)
def test_a_sample_agrees_with_libsepol(name, tmp_path):
    tools.compare_real(name, tmp_path, 20_000)


def test_a_policy_without_mls_agrees_with_libsepol(tmp_path):
    files = tools.generated(tmp_path, 1, 100, 1000, mls=False)
    tools.require_every_feature(tools.compare_cil(files, tmp_path, 10_000))
