# SPDX-License-Identifier: BSD-3-Clause
"""Instruction counts repeat exactly, so this does not depend on the host's speed."""


def test_release_builds_meet_the_micro_budgets(keel):
    result = keel("bench", "micro")
    assert result.returncode == 0, (result.stdout + result.stderr).decode()
