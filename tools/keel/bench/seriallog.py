# SPDX-License-Identifier: BSD-3-Clause
"""Puts back together the lines that a serial console has cut up.

A benchmark's line has a checksum, so a wrong guess here loses that line and misreads none.
"""

import re
import zlib

from keel.errors import KeelError

MAX_LINES = 1_000_000
MAX_SPLICES = 1000  # lines tried, in one log
_LINES_BETWEEN = 40  # of a message with no timestamp

# Line noise, and all that UTF-16 and a byte order mark add to ASCII.
_NOISE = bytes([0, *range(0x7F, 0x100)])
_ESCAPE = re.compile(
    r"\x1b(?:\[[0-?]{0,64}[ -/]{0,4}[@-~]|\][^\a\x1b\n]{0,256}(?:\a|\x1b\\)|[ -/]{0,4}[0-~])"
)
_CONTROL = re.compile(r"[\x01-\x08\x0b\x0c\x0e-\x1f]")
_TIME = r"\d\d?:\d\d:\d\d(?:[.,:]\d{1,9})?"
_TERMINAL_STAMP = re.compile(
    rf"\[[^\[\]]{{0,24}}{_TIME}[^\[\]]{{0,12}}\] ?"  # minicom, tio, Tera Term
    r"|\[ *\d{1,9}\.\d{1,9} +\d{1,9}\.\d{1,9}\] "  # grabserial
    rf"|(?:[\d/-]{{8,10}}[ T]|\w{{3}} [ \d]\d )?{_TIME}(?:Z|[+-]\d\d:?\d\d)?(?: ->|:)?[ \t]"  # ts
)
_KERNEL_STAMP = re.compile(r"(?:<\d>)?\[ {0,8}\d{1,9}\.\d{6}\]")
_HEAD = re.compile(r"keel-bench \d{1,9} .{0,1024}")
_TAIL = re.compile(r"(.{0,1024}?) crc=([0-9a-f]{8})")


def _plain_lines(content: bytes) -> list[str]:
    text = _CONTROL.sub("", _ESCAPE.sub("", content.translate(None, _NOISE).decode("ascii")))
    lines = re.split(r"\r{0,4}\n|\r", text, maxsplit=MAX_LINES)
    if len(lines) > MAX_LINES:
        raise KeelError(
            f"it has {MAX_LINES:,} lines or more", "cut it down to the benchmark's part"
        )
    return [line[m.end() :] if (m := _TERMINAL_STAMP.match(line)) else line for line in lines]


def _drop_kernel_messages(lines: list[str]) -> None:
    """A message runs to the end of its line, and the line that it cut goes on after that."""
    first, pieces = 0, []
    for index, line in enumerate(lines):
        stamp = _KERNEL_STAMP.search(line)
        cut = stamp and not _HEAD.search(line, stamp.end())
        pieces.append(line[: stamp.start()] if stamp and cut else line)
        lines[index] = ""
        if not cut or index == len(lines) - 1:
            lines[first] = "".join(pieces)
            first, pieces = index + 1, []


def _spliced(head: str, later: str) -> str | None:
    """The line that starts as `head` does and ends with `later`, if the checksum finds one."""
    if tail := _TAIL.match(later):
        for cut in range(len(head), 0, -1):
            if zlib.crc32((head[:cut] + tail[1]).encode()) == int(tail[2], 16):
                return head[:cut] + tail[0]
    return None


def _drop_unstamped_messages(lines: list[str]) -> None:
    """Such as the monitor's and the firmware's, where nothing shows where one starts."""
    heads = [
        (index, head[0])
        for index, line in enumerate(lines)
        if (head := _HEAD.search(line)) and not _TAIL.match(head[0])
    ]
    for index, start in heads[:MAX_SPLICES]:
        following = range(index + 1, min(index + 2 + _LINES_BETWEEN, len(lines)))
        later = next((later for later in following if " crc=" in lines[later]), None)
        if later and not _HEAD.search(lines[later]) and (whole := _spliced(start, lines[later])):
            lines[index], lines[later] = whole, ""


def mend(content: bytes) -> str:
    """Each line keeps the number at which it began."""
    lines = _plain_lines(content)
    _drop_kernel_messages(lines)
    _drop_unstamped_messages(lines)
    return "\n".join(lines)
