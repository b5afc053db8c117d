# SPDX-License-Identifier: BSD-3-Clause
"""Partition names and sizes, from a GPT image or from a Samsung phone's PIT."""

import struct
import zlib
from dataclasses import dataclass
from pathlib import Path

from keel.errors import KeelError

MAX_SIZE = 1024 * 1024

_GPT_HEADER = struct.Struct("<8s4xII52xQIII")
_GPT_ENTRY = struct.Struct("<16s16xQQ8x72s")
_PIT_HEADER = struct.Struct("<II8x8s4x")
_PIT_ENTRY = struct.Struct("<4xI16xI8x32s64x")
_PIT_MAGIC = 0x12349876
_PIT_BLOCK_SIZES = {2: 512, 8: 4096}  # by device type: eMMC and UFS


@dataclass(frozen=True)
class Pit:
    chip: str
    sizes: dict[str, int]


def _read(path: Path) -> bytes:
    with path.open("rb") as file:
        data = file.read(MAX_SIZE + 1)
    if len(data) > MAX_SIZE:
        raise ValueError(f"it is larger than {MAX_SIZE} bytes")
    return data


def _name(raw: bytes, encoding: str) -> str:
    return raw.decode(encoding, errors="replace").partition("\0")[0]


def read_gpt(path: Path, block_size: int) -> dict[str, int]:
    try:
        return _parse_gpt(_read(path), block_size)
    except (ValueError, struct.error) as error:
        cause = error if isinstance(error, ValueError) else "it is cut short"
        raise KeelError(
            f"{path} is not a partition table with blocks of {block_size} bytes: {cause}",
            "name the table that the board's guide describes",
        ) from error


def _parse_gpt(data: bytes, block_size: int) -> dict[str, int]:
    magic, length, checksum, first, count, stride, entries_checksum = _GPT_HEADER.unpack_from(
        data, block_size
    )
    if magic != b"EFI PART":
        raise ValueError("its second block is no GPT header")
    header = data[block_size:][:length]
    entries = data[first * block_size :][: count * stride]
    if zlib.crc32(header[:16] + bytes(4) + header[20:]) != checksum:
        raise ValueError("its header's checksum is wrong")
    if zlib.crc32(entries) != entries_checksum or stride < _GPT_ENTRY.size:
        raise ValueError("its entries' checksum is wrong")
    sizes = {}
    for offset in range(0, count * stride, stride):
        kind, start, last, name = _GPT_ENTRY.unpack_from(entries, offset)
        if any(kind):
            sizes[_name(name, "utf-16-le")] = max(last + 1 - start, 0) * block_size
    return sizes


def read_pit(path: Path) -> Pit:
    try:
        data = _read(path)
        magic, count, chip = _PIT_HEADER.unpack_from(data)
        if magic != _PIT_MAGIC:
            raise ValueError("it does not start as one")
        sizes = {}
        for index in range(count):
            offset = _PIT_HEADER.size + index * _PIT_ENTRY.size
            device, blocks, name = _PIT_ENTRY.unpack_from(data, offset)
            sizes[_name(name, "ascii")] = blocks * _PIT_BLOCK_SIZES.get(device, 0)
        return Pit(_name(chip, "ascii"), sizes)
    except (ValueError, struct.error) as error:
        cause = error if isinstance(error, ValueError) else "it is cut short"
        raise KeelError(
            f"{path} is not a PIT: {cause}", "read the phone's with `heimdall download-pit`"
        ) from error
