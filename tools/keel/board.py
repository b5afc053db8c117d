# SPDX-License-Identifier: BSD-3-Clause
"""Board descriptions, checked as they are read. docs/boards.md is their reference."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, Literal

from keel import schema
from keel.architecture import ARCHITECTURES, Architecture
from keel.bundle import FILE_NAME, STATUSES
from keel.errors import KeelError
from keel.paths import SOURCE_ROOT
from keel.schema import NOT_A_KEY, Document, matching, one_of
from keel.toml_lines import Key
from keel.uart import Uart, load_uart, uart_kinds

PLATFORMS = SOURCE_ROOT / "platforms"
DESCRIPTION = "board.toml"
DEFAULT_BOARD = "qemu-virt"
VERSION = 1
PAGE_SIZE = 4096
NAME = r"[a-z0-9][a-z0-9-]{0,39}"

# The monitor's limits, and the kernel's NR_CPUS.
ADDRESS_LIMIT = 1 << 40
MAX_DENIED = 16
MAX_BANKS = 8
MAX_KEPT = 12
MAX_CPUS = 8
MAX_OPTION_VALUES = 16

Name = Annotated[str, matching(NAME, "up to 40 small letters, digits and hyphens")]
FileName = Annotated[str, matching(FILE_NAME.pattern, "a file's name with no folder")]
# These end up in make variables and QEMU's options, where other characters have meaning.
Word = Annotated[str, matching(r"\w[\w.,=+/-]{0,199}", "letters, digits and _.,=+/-")]
Variable = Annotated[str, matching(r"[A-Z]\w*=[\w.,+-]*", "NAME=value")]
Setting = Annotated[str, matching(r"CONFIG_\w+=\w+", "CONFIG_NAME=y, n or a number")]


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

    def holds(self, other: "Region") -> bool:
        return self.base <= other.base and other.end <= self.end

    def __str__(self) -> str:
        return f"{self.name} ({self.base:#x}-{self.end:#x})"


@dataclass(frozen=True)
class Console:
    kind: Annotated[str, one_of({kind: kind for kind in uart_kinds()})]
    base: int
    number: int = 0  # Linux's, as in ttyAMA6

    @property
    def uart(self) -> Uart:
        return load_uart(self.kind)

    @property
    def argument(self) -> str:
        return f"console={self.uart.tty}{self.number},115200"


@dataclass(frozen=True)
class Tree:
    linux: Word | None = None  # under arch/*/boot/dts
    file: Path | None = None
    additions: Path | None = None


@dataclass(frozen=True)
class Qemu:
    machine: Word
    cpu: Word
    switches: tuple[Literal["secure", "virtualization"], ...] = ("secure", "virtualization")
    like: Name | None = None  # the machine only stands in, with this board's tree and console
    additions: Path | None = None
    firmware: Path | None = None


@dataclass(frozen=True)
class Firmware:
    """The chain that QEMU's virt machine runs from its flash."""

    tf_a: tuple[Variable, ...]
    u_boot: Word
    max_cpus: int
    flash_size: int
    fip_offset: int
    bl33_base: int
    optee: Word = ""
    u_boot_settings: tuple[Setting, ...] = ()  # if u_boot is a defconfig, not a build of Debian's


@dataclass(frozen=True)
class TfA:
    variables: tuple[Variable, ...]
    bl2: FileName
    fip_alignment: int
    max_fip_size: int


@dataclass(frozen=True)
class UBoot:
    defconfig: Word
    max_size: int
    loads_from: Literal["sd", "serial"]
    settings: tuple[Setting, ...] = ()
    additions: Path | None = None


@dataclass(frozen=True)
class Samsung:
    chip: int
    platform: int
    subtype: int
    page_size: int
    text_offset: int
    max_size: int


@dataclass(frozen=True)
class VendorFile:
    name: FileName
    about: str
    size: int
    sha256: Annotated[str, matching("[0-9a-f]{64}", "64 hexadecimal digits")]
    fip: Word | None = None  # fiptool's name for its place; by default it is a file of the bundle


@dataclass(frozen=True)
class Board:
    name: Name
    title: str
    architecture: Annotated[Architecture, one_of(ARCHITECTURES)]
    status: Annotated[str, one_of({status: status for status in STATUSES})]
    modes: tuple[Literal["el2", "el1"], ...]
    cpus: tuple[int, ...]
    console: Console
    ram: tuple[Region, ...]
    reserved: tuple[Region, ...] = ()
    kept: tuple[Region, ...] = ()
    denied: tuple[Region, ...] = ()
    timer_hz: int | None = None
    tree: Tree | None = None
    qemu: Qemu | None = None
    firmware: Firmware | None = None
    tf_a: TfA | None = None
    u_boot: UBoot | None = None
    samsung: Samsung | None = None
    vendor: tuple[VendorFile, ...] = ()
    warnings: tuple[str, ...] = ()
    folder: Path = field(default=PLATFORMS, metadata=NOT_A_KEY, repr=False, compare=False)
    options: dict[str, str] = field(default_factory=dict, metadata=NOT_A_KEY, hash=False)

    @property
    def ram_base(self) -> int:
        return self.ram[0].base


def board_names() -> list[str]:
    return sorted(path.parent.name for path in PLATFORMS.glob(f"*/{DESCRIPTION}"))


def find_board(name: str) -> Path:
    """The description of one of Keel's boards, or the one at a path or in a folder."""
    if name in board_names():
        return PLATFORMS / name / DESCRIPTION
    for path in (Path(name, DESCRIPTION), Path(name)):
        if len(name) < 4096 and path.is_file():
            return path
    remedy = f"{schema.suggest(name, board_names())}; or name a folder that holds a {DESCRIPTION}"
    raise KeelError(f"there is no board {name!r}", remedy)


def load_board(name: str = DEFAULT_BOARD, options: Mapping[str, str] | None = None) -> Board:
    return read_board(find_board(name), options)


def read_board(path: Path, options: Mapping[str, str] | None = None) -> Board:
    """An option that is not given has its first value. Every value's table is checked."""
    document = Document(path, VERSION)
    offered = _take_options(document)
    chosen = {option: next(iter(values)) for option, values in offered.items()}
    for option, values in offered.items():
        for value in list(values)[1:]:
            _variant(document, offered, chosen | {option: value})
    for option, given in (options or {}).items():
        if option not in offered:
            remedy = schema.suggest(option, offered) if offered else "it has none: leave it out"
            raise KeelError(f"{path} has no option {option!r}", remedy)
        spellings = {value.lower(): value for value in offered[option]}
        if given.lower() not in spellings:
            remedy = schema.suggest(given, offered[option])
            raise KeelError(f"the option {option} cannot be {given!r}", remedy)
        chosen[option] = spellings[given.lower()]
    return _variant(document, offered, chosen)


def offered_options(path: Path) -> dict[str, list[str]]:
    return {name: list(values) for name, values in _take_options(Document(path, VERSION)).items()}


def _take_options(document: Document) -> dict[str, dict[str, Any]]:
    offered = document.table.pop("option", {})
    remedy = f"write [option.NAME.VALUE] tables, at most {MAX_OPTION_VALUES}, with plain names"
    count = 0
    for option, values in offered.items() if isinstance(offered, dict) else [("", None)]:
        for value, table in values.items() if values and isinstance(values, dict) else [("", None)]:
            count += 1
            plain = FILE_NAME.fullmatch(option) and FILE_NAME.fullmatch(value)
            if not plain or not isinstance(table, dict) or count > MAX_OPTION_VALUES:
                document.blame(("option", option, value), "this is not an option's value", remedy)
    document.raise_mistakes()
    return dict(offered)


def _variant(document: Document, offered: Mapping[str, Any], chosen: dict[str, str]) -> Board:
    table, document.moved = document.table, {}
    for option, value in chosen.items():
        table = _overlay(document, table, offered[option][value], (), ("option", option, value))
    board = document.convert(Board, table)
    _check_limits(document, board)
    _check_regions(document, board)
    _check_images(document, board)
    document.raise_mistakes()
    return replace(board, folder=document.path.absolute().parent, options=chosen)


def _overlay(
    document: Document, table: dict[str, Any], changes: dict[str, Any], key: Key, origin: Key
) -> dict[str, Any]:
    """A table is merged, false removes a key, and anything else replaces it."""
    result = dict(table)
    for name, value in changes.items():
        if isinstance(value, dict) and isinstance(table.get(name), dict):
            result[name] = _overlay(document, table[name], value, (*key, name), origin)
        elif value is False and name in table:
            del result[name]
        else:
            result[name] = value
            document.moved[(*key, name)] = (*origin, *key, name)
    return result


def _check_limits(document: Document, board: Board) -> None:
    counts = {
        "modes": (1, 2),
        "cpus": (1, MAX_CPUS),
        "ram": (1, MAX_BANKS),
        "kept": (0, MAX_KEPT),
        "denied": (0, MAX_DENIED),
    }
    for name, (least, most) in counts.items():
        items = getattr(board, name)
        if not least <= len(items) <= most:
            document.blame((name,), f"{name} lists {len(items)}", f"list {least} to {most}")
        elif name in ("modes", "cpus") and len(set(items)) < len(items):
            document.blame((name,), f"{name} lists one twice", "list each once")
    if board.timer_hz is not None and not 0 < board.timer_hz < 1 << 32:
        document.blame(("timer_hz",), "timer_hz is out of range", "give the counter's rate in Hz")
    reach = min(1 << board.architecture.bits, ADDRESS_LIMIT)
    if board.ram and board.ram_base >= reach:
        cause = f"an {board.architecture} CPU cannot start at {board.ram_base:#x}"
        document.blame(("ram", 0), cause, f"list a bank below {reach:#x} first")
    if board.console.base >= reach or board.console.base % board.console.uart.width:
        cause = f"the console cannot be at {board.console.base:#x}"
        document.blame(("console", "base"), cause, f"give an aligned address below {reach:#x}")


def _check_regions(document: Document, board: Board) -> None:
    def listed(*names: str) -> list[tuple[Key, Region]]:
        return [((n, i), region) for n in names for i, region in enumerate(getattr(board, n))]

    for key, region in listed("ram", "reserved", "kept", "denied"):
        if region.size == 0 or region.base % PAGE_SIZE or region.size % PAGE_SIZE:
            cause = f"{region} is not one or more whole 4 KiB pages"
            document.blame(key, cause, "make its base and size multiples of 0x1000")
        elif region.end > ADDRESS_LIMIT:
            document.blame(key, f"{region} ends above 1 TiB", "Keel covers no more: shorten it")
        elif key[0] in ("reserved", "kept") and not any(bank.holds(region) for bank in board.ram):
            document.blame(key, f"{region} is not within a bank of RAM", "correct it, or `ram`")
    page = board.console.base - board.console.base % PAGE_SIZE
    console: tuple[Key, Region] = ("console", "base"), Region("the console", page, PAGE_SIZE)
    for group in (listed("ram"), listed("reserved", "kept", "denied")):
        for (first_key, first), (key, second) in itertools.combinations([console, *group], 2):
            if first.overlaps(second):
                cause = f"{second} overlaps {first}, of line {document.line(first_key)}"
                document.blame(key, cause, "correct a base or a size, or merge the two")


def _check_images(document: Document, board: Board) -> None:
    if board.tree and bool(board.tree.linux) == bool(board.tree.file):
        document.blame(("tree",), "the tree needs one source", "give either `linux` or `file`")
    loaders = [name for name in ("firmware", "u_boot", "samsung") if getattr(board, name)]
    if len(loaders) > 1:
        document.blame((loaders[1],), f"[{loaders[0]}] already loads the image", "keep one of them")
    if board.firmware and not board.qemu:
        document.blame(("firmware",), "[firmware] is for QEMU", "add [qemu], or use [tf_a]")
    if board.tf_a and not board.u_boot:
        document.blame(("tf_a",), "TF-A has no BL33", "add [u_boot]")
    for index, file in enumerate(board.vendor):
        if file.fip and not board.tf_a:
            document.blame(("vendor", index), f"there is no FIP for {file.name}", "add [tf_a]")
    if board.qemu and board.qemu.like and board.qemu.like not in board_names():
        remedy = schema.suggest(board.qemu.like, board_names())
        document.blame(("qemu", "like"), f"there is no board {board.qemu.like}", remedy)
    if samsung := board.samsung:
        if samsung.page_size not in (2048, 4096):
            document.blame(
                ("samsung", "page_size"), "boot.img has no such pages", "use 2048 or 4096"
            )
        if samsung.text_offset % 0x10000 or samsung.text_offset >= 0x20_0000:
            remedy = "give a multiple of 64 KiB below 2 MiB"
            document.blame(("samsung", "text_offset"), "the monitor cannot run there", remedy)
        if max(samsung.chip, samsung.platform, samsung.subtype) >> 32:
            document.blame(("samsung",), "a DTBH code has more than 32 bits", "correct it")
