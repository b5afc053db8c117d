# SPDX-License-Identifier: BSD-3-Clause
"""A disk or SD card: one bootable FAT partition, the same bytes for the same files."""

import struct
from collections.abc import Sequence
from pathlib import Path

from keel import process
from keel.layout import MIB

PARTITION_OFFSET = MIB

_SECTOR = 512
_FAT32_LBA = 0x0C
_NO_CHS = b"\xfe\xff\xff"
_SLACK = 8 * MIB
_SMALLEST = 64 * MIB  # FAT32 needs more than 32
_MTOOLS = ("env", "SOURCE_DATE_EPOCH=1577836800", "TZ=UTC")


def write_disk(path: Path, files: Sequence[Path]) -> Path:
    needed = sum(file.stat().st_size for file in files) * 9 // 8 + _SLACK
    size = max(_SMALLEST, 1 << needed.bit_length())
    start, count = PARTITION_OFFSET // _SECTOR, (size - PARTITION_OFFSET) // _SECTOR
    entry = struct.pack("<B3sB3sII", 0x80, _NO_CHS, _FAT32_LBA, _NO_CHS, start, count)
    with path.open("wb") as disk:
        disk.write((bytes(440) + b"KEEL\0\0" + entry).ljust(510, b"\0") + b"\x55\xaa")
        disk.truncate(size)
    process.require("mformat")
    image = "-i", f"{path}@@{PARTITION_OFFSET}"
    geometry = "-F", "-T", str(count), "-h", "64", "-s", "32", "-H", str(start)
    process.output([*_MTOOLS, "mformat", *image, *geometry, "-N", "4b45454c", "-v", "KEEL", "::"])
    process.output([*_MTOOLS, "mcopy", *image, *files, "::"])
    return path
