# SPDX-License-Identifier: BSD-3-Clause
"""Fills in the note that the runtime reads. userspace/trellis/runtime/metadata.h is its layout."""

import os
import struct

from keel.errors import KeelError
from keel.trellis import layout
from keel.trellis.elf import Elf
from keel.trellis.order import LEVELS, MAX_NAME, Order, is_name

SECTION = ".note.trellis"
VERSION = 1
OWNER = b"Trellis\0"
_KIB, _MIB = 1 << 10, 1 << 20
_UNITS = {"K": _KIB, "M": _MIB, "G": 1 << 30}


def _number(settings: dict[str, str], name: str, default: int, least: int, most: int) -> int:
    text = settings.get(name, str(default))
    unit = _UNITS.get(text[-1].upper(), 1)
    digits = text if unit == 1 else text[:-1]
    if not (digits.isascii() and digits.isdigit() and least <= int(digits[:20]) * unit <= most):
        form = ", with K, M or G if you like" if least > 1 else ""
        raise KeelError(f"-ftrellis-{name}={text} is out of range", f"give {least} to {most}{form}")
    return int(digits) * unit


def arenas(settings: dict[str, str]) -> tuple[int, int, int]:
    """For each level: the size of its heap, the size of a stack and the number of stacks."""
    wide = settings["arch"] == "arm64"
    heap = _number(settings, "heap", (256 if wide else 64) * _MIB, 2 * _MIB, 2048 * _MIB)
    stack = _number(settings, "stack", _MIB, 64 * _KIB, 256 * _MIB)
    threads = _number(settings, "threads", 64 if wide else 32, 1, 1024)
    return heap + -heap % layout.HOLE, 1 << (stack - 1).bit_length(), threads


def realm(settings: dict[str, str], output: str) -> str:
    if "realm" not in settings:
        return "".join(c if is_name(c) else "_" for c in os.path.basename(output))[:MAX_NAME]
    if not is_name(settings["realm"]):
        raise KeelError(
            f"{settings['realm']!r} cannot name a realm",
            f"give -ftrellis-realm at most {MAX_NAME} letters, digits, '.', '_' and '-'",
        )
    return settings["realm"]


def checksum(words: bytes) -> int:
    value = 0x811C9DC5
    for (word,) in struct.iter_unpack("<I", words):
        value = (value ^ word) * 0x01000193 & 0xFFFFFFFF
    return value


def _segments(elf: Elf, level: int) -> bytes:
    code, *data = layout.segments(elf, level)
    sizes = (layout.whole_pages(data[0].size), data[0].filled) if data else (0, 0)
    return struct.pack("<4I", code.address, layout.whole_pages(code.size), *sizes)


def write(path: str, settings: dict[str, str], order: Order, placed: list[int]) -> None:
    elf = Elf(path)
    # Without an order file there are 16 levels, and those above the highest in use cost nothing.
    count = len(order.sees) if order.is_declared else max(placed, default=1) + 1
    spare = LEVELS - len(order.sees)
    body = b"".join(
        [
            struct.pack("<4I", *arenas(settings), (1 << count) - 1),
            struct.pack("32s", realm(settings, path).encode()),
            struct.pack(f"<{LEVELS}H", *order.sees, *[0] * spare),
            *(_segments(elf, level) if level in placed else bytes(16) for level in range(LEVELS)),
            *(struct.pack("32s", name.encode()) for name in order.names + [""] * spare),
        ]
    )
    note = struct.pack("<3I", len(OWNER), len(body) + 4, VERSION) + OWNER + body
    note += struct.pack("<I", checksum(note))
    if len(elf.contents(SECTION)) != len(note):
        raise KeelError(f"the linker left out {SECTION}", "link without a linker script")
    with open(path, "r+b") as file:
        file.seek(elf.sections[SECTION].offset)
        file.write(note)
