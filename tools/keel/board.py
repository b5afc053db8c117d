# SPDX-License-Identifier: BSD-3-Clause
"""Board descriptions: platforms/<board>/board.toml, checked as it is read."""

import dataclasses
import itertools
import re
import tomllib
import typing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from keel.architecture import ARCHITECTURES, Architecture
from keel.errors import KeelError
from keel.paths import SOURCE_ROOT

PLATFORMS = SOURCE_ROOT / "platforms"
DEFAULT_BOARD = "qemu-virt"
VERSION = 1
CONSOLE_KINDS = ("pl011",)
PAGE_SIZE = 4096
ADDRESS_LIMIT = 1 << 48
MAX_FILE_SIZE = 64 * 1024

# Names end up in C strings, make variables and QEMU options, where other characters have meaning.
_PLAIN_TEXT = re.compile(r"[A-Za-z0-9][A-Za-z0-9 _.,=+'()/-]{0,99}")


@dataclass(frozen=True)
class Region:
    name: str
    base: int
    size: int

    @property
    def end(self) -> int:
        return self.base + self.size

    def overlaps(self, other: "Region") -> bool:
        return self.base < other.end and other.base < self.end

    def __str__(self) -> str:
        return f"{self.name} ({self.base:#x}-{self.end:#x})"


@dataclass(frozen=True)
class Console:
    kind: str
    base: int


@dataclass(frozen=True)
class Qemu:
    machine: str
    cpu: str


@dataclass(frozen=True)
class Firmware:
    tf_a: tuple[str, ...]
    u_boot: str
    max_cpus: int
    flash_size: int
    fip_offset: int
    bl33_base: int
    optee: str = ""


@dataclass(frozen=True)
class Board:
    """The fields are the file's keys, and those with no default are required."""

    name: str
    architecture: Architecture
    ram_base: int
    console: Console
    qemu: Qemu
    firmware: Firmware
    reserved: tuple[Region, ...]
    denied: tuple[Region, ...]


def board_names() -> list[str]:
    return sorted(path.parent.name for path in PLATFORMS.glob("*/board.toml"))


def load_board(name: str = DEFAULT_BOARD) -> Board:
    if name not in board_names():
        raise KeelError(f"there is no board {name!r}", f"choose from: {', '.join(board_names())}")
    return read_board(PLATFORMS / name / "board.toml")


def read_board(path: Path) -> Board:
    try:
        if path.stat().st_size > MAX_FILE_SIZE:
            raise ValueError(f"it is larger than {MAX_FILE_SIZE} bytes")
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        version = table.pop("version", None)
        if type(version) is not int or version != VERSION:
            raise ValueError(f"it needs `version = {VERSION}`, the format that this Keel reads")
        board: Board = _convert(Board, table, "")
        _check(board)
    except (ValueError, RecursionError) as error:
        raise KeelError(
            f"{path}: {error}", "correct the file, in UTF-8; docs/building.md lists its keys"
        ) from error
    return board


def _convert(kind: Any, value: object, key: str) -> Any:
    if kind is int:
        if type(value) is not int or not 0 <= value < ADDRESS_LIMIT:
            raise ValueError(f"{key} must be an integer from 0 to {ADDRESS_LIMIT - 1:#x}")
        return value
    if kind is str:
        if not isinstance(value, str) or not _PLAIN_TEXT.fullmatch(value):
            raise ValueError(
                f"{key} must be a string of up to 100 ASCII letters, digits, spaces and "
                f"_.,=+'()/- that starts with a letter or digit, not {value!r}"
            )
        return value
    if kind is Architecture:
        if not isinstance(value, str) or value not in ARCHITECTURES:
            raise ValueError(f"{key} must be one of: {', '.join(ARCHITECTURES)}")
        return ARCHITECTURES[value]
    if typing.get_origin(kind) is tuple:
        if not isinstance(value, list):
            raise ValueError(f"{key} must be an array")
        element = typing.get_args(kind)[0]
        return tuple(_convert(element, item, f"{key}[{i}]") for i, item in enumerate(value))
    if not isinstance(value, dict):
        raise ValueError(f"{key} must be a table")
    fields = {field.name: field.type for field in dataclasses.fields(kind)}
    prefix = f"{key}." if key else ""
    if unknown := sorted(value.keys() - fields.keys()):
        raise ValueError(f"unknown key {prefix + unknown[0]!r}; the keys are {', '.join(fields)}")
    required = {f.name for f in dataclasses.fields(kind) if f.default is dataclasses.MISSING}
    if missing := sorted(required - value.keys()):
        raise ValueError(f"{prefix}{missing[0]} is missing")
    return kind(**{name: _convert(fields[name], value[name], prefix + name) for name in value})


def _check(board: Board) -> None:
    if board.console.kind not in CONSOLE_KINDS:
        raise ValueError(f"console.kind must be one of: {', '.join(CONSOLE_KINDS)}")
    regions = [*board.reserved, *board.denied, Region("the console", board.console.base, PAGE_SIZE)]
    for region in regions:
        if region.size == 0 or region.base % PAGE_SIZE or region.size % PAGE_SIZE:
            raise ValueError(f"{region} is not one or more whole 4 KiB pages")
        if region.end > ADDRESS_LIMIT:
            raise ValueError(f"{region} runs past the last physical address")
    for first, second in itertools.combinations(regions, 2):
        if first.overlaps(second):
            raise ValueError(f"{first} overlaps {second}")
