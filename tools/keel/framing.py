# SPDX-License-Identifier: BSD-3-Clause
"""Separates a guest command's output from everything else on the one UART.

userspace/guest/relay.c writes each frame as a line:

    @k <sequence: 4 hex> <kind: 1 letter> <payload: base64> <CRC-32 of those three: 8 hex> ;

Frames and console messages may start in the middle of each other's lines.
"""

import base64
import re
import zlib
from dataclasses import dataclass
from enum import Enum

from keel.errors import KeelError

MAX_LINE = 64 * 1024

_FRAME = re.compile(rb"@k(([0-9a-f]{4})([SOEX])([A-Za-z0-9+/]*={0,2}))([0-9a-f]{8});")
_HEAD = re.compile(rb"@(?:k[A-Za-z0-9+/=]{0,120})?")
_XEN_PREFIX = re.compile(rb"\(XEN\) DOM\d+: ")


class Kind(Enum):
    STARTED = b"S"
    STDOUT = b"O"
    STDERR = b"E"
    EXITED = b"X"  # the payload is the status, as one byte


@dataclass(frozen=True)
class Frame:
    kind: Kind
    payload: bytes


class Decoder:
    """Turns the UART's bytes into frames and lines of console text."""

    def __init__(self) -> None:
        self._line = b""
        self._head = b""  # perhaps the start of a frame that a message interrupted
        self._sequence = 0

    def feed(self, data: bytes) -> list[Frame | str]:
        *lines, self._line = (self._line + data).split(b"\n")
        if len(self._line) > MAX_LINE:
            lines.append(self._line)
            self._line = b""
        return [item for line in lines for item in self._decode(line)]

    @property
    def unfinished_line(self) -> str:
        return _text(self._line)

    def _decode(self, line: bytes) -> list[Frame | str]:
        line = _XEN_PREFIX.sub(b"", line).replace(b"\r", b"")
        if self._head and (match := _checked(_FRAME.match(self._head + line))):
            return [self._accept(match), *_console(match.string[match.end() :])]
        if match := next(filter(_checked, _FRAME.finditer(line)), None):
            return [self._accept(match), *_console(line[: match.start()] + line[match.end() :])]
        self._keep_head(line)
        return [*_console(line)]

    def _keep_head(self, line: bytes) -> None:
        """Remember a frame's first part. A message ends it, starting with "[" or "(XEN)"."""
        if match := _HEAD.match(line) or _HEAD.match(self._head + line):
            self._head = match[0]

    def _accept(self, match: re.Match[bytes]) -> Frame:
        self._head = b""
        if int(match[2], 16) != self._sequence:
            raise KeelError(
                "part of the command's output was lost on the serial line",
                "keep other programs in the guest from writing to /dev/console",
            )
        self._sequence = (self._sequence + 1) % 0x10000
        return Frame(Kind(match[3]), base64.b64decode(match[4]))


def _checked(match: re.Match[bytes] | None) -> re.Match[bytes] | None:
    return match if match and zlib.crc32(match[1]) == int(match[5], 16) else None


def _console(line: bytes) -> list[str]:
    return [_text(line)] if line else []


def _text(line: bytes) -> str:
    return line.decode(errors="replace")
