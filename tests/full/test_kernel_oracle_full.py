# SPDX-License-Identifier: BSD-3-Clause
"""A larger sample of the engine's answers, against the stock kernel's."""

import pytest

from policy import kernel


@pytest.mark.parametrize("name", kernel.POLICIES)
def test_the_stock_kernel_answers_as_the_engine_does(name, tmp_path):
    kernel.compare_with_stock(name, 2000, tmp_path)
