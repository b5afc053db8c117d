# SPDX-License-Identifier: BSD-3-Clause
"""The manual's way from a module's source to the guest, with a driver of Linux's own."""

import shutil

import pytest

from keel.kernel import kernel_source
from targets import BOARDS


@pytest.mark.parametrize("board", BOARDS)
def test_a_module_is_built_signed_and_run(keel, tmp_path, board):
    shutil.copy(kernel_source() / "drivers/block/brd.c", tmp_path)
    sizes = "-DCONFIG_BLK_DEV_RAM_COUNT=1 -DCONFIG_BLK_DEV_RAM_SIZE=1024"
    (tmp_path / "Kbuild").write_text(f"obj-m += brd.o\nccflags-y += {sizes}\n")
    built, signed = tmp_path / "brd.ko", tmp_path / "signed.ko"
    assert keel("kmod", "build", tmp_path, "--board", board).stdout == f"{built}\n".encode()
    assert keel("kmod", "sign", built, "-o", signed, "--board", board).returncode == 0
    script = "insmod /signed.ko && echo kept >/dev/ram0 && sync && head -n1 /dev/ram0 && rmmod brd"
    result = keel(
        "run", "--board", board, "--mode", "el1", "--add", signed, "--", "sh", "-c", script
    )
    assert (result.returncode, result.stdout) == (0, b"kept\n")
