# SPDX-License-Identifier: BSD-3-Clause
"""A bundle's initramfs: the guest without Python, which a phone's partition has no room for."""

import gzip
from pathlib import Path

from keel import cpio, machine
from keel.board import Board
from keel.initramfs import write_initramfs
from keel.options import BootOptions

_LEFT_OUT = ("/usr/lib/python3", "/usr/bin/python3")
# The console is a person's, so what the relay would frame is written to it directly.
_GREETING = "(keelctl status; echo 'Press Enter for a shell.') | sed 's/$/\\r/' >/dev/console"


def write_ramdisk(options: BootOptions, board: Board, folder: Path) -> Path:
    layers = [
        cpio.without(layer, _LEFT_OUT, folder / f"layer{index}.cpio")
        for index, layer in enumerate(machine.guest_layers(options, board, folder))
    ]
    whole, packed = folder / "initramfs.cpio", folder / "initramfs.gz"
    command = ["sh", "-c", _GREETING]
    write_initramfs(whole, layers, options.files, command, shell=True, memory=board.ram[0].size)
    packed.write_bytes(gzip.compress(whole.read_bytes(), compresslevel=6, mtime=0))
    return packed
