# SPDX-License-Identifier: BSD-3-Clause
"""A small sample of the engine's answers, against the guest kernel's."""

import pytest

from keel import bootpolicy, rootfs
from keel.options import MODES
from policy import kernel, tools


@pytest.mark.parametrize("name", kernel.POLICIES)
def test_the_stock_kernel_answers_as_the_engine_does(name, tmp_path):
    kernel.compare_with_stock(name, 500, tmp_path)


@pytest.mark.parametrize("mode", MODES)
def test_every_mode_gives_the_same_answers_on_the_guests_policy(mode, tmp_path):
    image = bootpolicy.image_of(rootfs.POLICY_SOURCES)
    binary = tools.reference_binary(tools.OWN_POLICY, tmp_path)
    kernel.require_agreement(image, binary, 200, tmp_path, mode)
