# SPDX-License-Identifier: BSD-3-Clause
"""UART drivers. Each is a file in monitor/uarts/ that says which registers send a character."""

import struct
from dataclasses import dataclass
from typing import Annotated

from keel import schema
from keel.paths import SOURCE_ROOT

UARTS = SOURCE_ROOT / "monitor" / "uarts"
VERSION = 1


def _below(limit: int, value: object) -> int:
    if type(value) is not int or not 0 <= value < limit:
        raise ValueError(f"write an integer below {limit:#x}")
    return value


def _width(value: object) -> int:
    if type(value) is not int or value not in (1, 4):
        raise ValueError("write 1 or 4")
    return value


Offset = Annotated[int, lambda value: _below(0x100, value)]
Word = Annotated[int, lambda value: _below(1 << 32, value)]


@dataclass(frozen=True)
class Uart:
    """To send: write `start` to `control`, wait until `status & mask == ready`, write `data`."""

    compatible: tuple[str, ...]
    tty: str
    data: Offset
    status: Offset
    mask: Word
    ready: Word
    control: Offset = 0
    start: Word = 0
    width: Annotated[int, _width] = 4
    reg_shift: int = 0  # what a node of the device tree must say for these offsets to hold

    def pack(self, base: int) -> bytes:
        """The monitor's struct uart."""
        offsets = self.width, self.data, self.status, self.control
        return struct.pack("<Q4B3I", base, *offsets, self.mask, self.ready, self.start)


def uart_kinds() -> list[str]:
    return sorted(path.stem for path in UARTS.glob("*.toml"))


def load_uart(kind: str) -> Uart:
    return schema.read(Uart, UARTS / f"{kind}.toml", version=VERSION)
