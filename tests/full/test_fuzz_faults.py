# SPDX-License-Identifier: BSD-3-Clause
"""Each fuzzer's judge must be able to fail."""

import pytest

from fuzz import faults
from fuzz.catalogue import TARGETS


@pytest.mark.parametrize("name", faults.FAULTS)
def test_a_seeded_fault_is_found(name, tmp_path):
    faults.expect_found(name, tmp_path)


def test_every_target_has_a_seeded_fault():
    assert {target for target, _, _ in faults.FAULTS.values()} == TARGETS.keys()
