# SPDX-License-Identifier: BSD-3-Clause
"""A bundle's initramfs. A phone's partition has no room for Python, so only benchmarks bring it."""

import gzip
from collections.abc import Sequence
from pathlib import Path

from keel import cpio, machine
from keel.bench import onboard
from keel.board import Board
from keel.initramfs import write_initramfs
from keel.options import BootOptions

_LEFT_OUT = ("/usr/lib/python3", "/usr/bin/python3")
# The console is a person's, so what the relay would frame is written to it directly.
_GREETING = "(keelctl status; echo 'Press Enter for a shell.') | sed 's/$/\\r/' >/dev/console"


def write_ramdisk(options: BootOptions, board: Board, folder: Path, suites: Sequence[str]) -> Path:
    if suites:
        layers = onboard.layers(options, board, suites, folder)
    else:
        layers = [
            cpio.without(layer, _LEFT_OUT, folder / f"layer{index}.cpio")
            for index, layer in enumerate(machine.guest_layers(options, board, folder))
        ]
    whole, packed = folder / "initramfs.cpio", folder / "initramfs.gz"
    shell = onboard.BOOT not in suites
    command = ("sh", "-c", _GREETING) if shell else onboard.TIME_THE_BOOT
    write_initramfs(whole, layers, options.files, command, shell=shell, memory=board.ram[0].size)
    packed.write_bytes(gzip.compress(whole.read_bytes(), compresslevel=6, mtime=0))
    return packed
