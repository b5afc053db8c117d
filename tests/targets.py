# SPDX-License-Identifier: BSD-3-Clause
"""The boards and modes on which a test of the guest runs."""

import os

import pytest

from keel.board import DEFAULT_BOARD
from keel.options import BootOptions

ARMV7_BOARD = "qemu-virt-armv7"
BOARDS = (DEFAULT_BOARD, ARMV7_BOARD)


def targets(*, armv7, modes=("el2", "el1")):
    """BootOptions for arm64 in each mode, and for ARMv7 in those of `armv7`.

    `make test-full` gives ARMv7 every mode too.
    """
    armv7 = modes if os.environ.get("KEEL_EVERY_TARGET") else armv7
    return [
        pytest.param(BootOptions(board=board, mode=mode), id=f"{board}-{mode}")
        for board, chosen in zip(BOARDS, (modes, armv7), strict=True)
        for mode in chosen
    ]
