# SPDX-License-Identifier: BSD-3-Clause
"""Reads a kernel's text from its ELF file, and names the function at an address."""

import bisect
import struct
from dataclasses import dataclass
from pathlib import Path

from keel import image, process
from keel.architecture import ARM64, ARMV7, Architecture
from keel.errors import KeelError

_IDENTITY = struct.Struct("<6s12xH")  # and the machine
_ARCHITECTURES = {(b"\x7fELF\x02\x01", 183): ARM64, (b"\x7fELF\x01\x01", 40): ARMV7}
# By word size: the segments' offset and count; then each one's type, offset, address, size.
_HEADERS = {64: struct.Struct("<32xQ16xH"), 32: struct.Struct("<28xI12xH")}
_SEGMENTS = {64: struct.Struct("<I4xQQ8xQ16x"), 32: struct.Struct("<III4xI12x")}
_LOAD = 1
_REMEDY = "give the unstripped vmlinux from the top of a kernel's build folder"
_LEAST_ROUNDING, _MOST_ROUNDING = 64 << 10, 2 << 20


@dataclass(frozen=True, order=True)
class Symbol:
    address: int
    size: int  # 0 for a bare label
    name: str


@dataclass(frozen=True)
class Text:
    arch: Architecture
    start: int
    content: bytes
    symbols: list[Symbol]  # by address; of several at one, the largest comes last

    def symbol_at(self, address: int) -> Symbol:
        """The function that holds the address, or else the last label before it."""
        before = self.symbols[: bisect.bisect(self.symbols, address, key=lambda s: s.address)]
        function = next((symbol for symbol in reversed(before) if symbol.size), None)
        return function if function and address < function.address + function.size else before[-1]


def symbols(path: Path, *, global_only: bool = False) -> list[Symbol]:
    command = [architecture_of(path).tool("nm"), "--defined-only", "--portability"]
    command += [*(["--extern-only"] if global_only else []), "--", str(path)]
    found = []
    for line in process.output(command, remedy=_REMEDY).splitlines():
        # A name may hold spaces, and a missing size is an empty field.
        name, _, address, size = line.rsplit(" ", 3)
        found.append(Symbol(int(address, 16), int(size or "0", 16), name))
    return sorted(found)


def architecture_of(path: Path) -> Architecture:
    with path.open("rb") as file:
        arch = _ARCHITECTURES.get(_IDENTITY.unpack(file.read(_IDENTITY.size).ljust(_IDENTITY.size)))
    if arch is None:
        raise KeelError(f"{path} is not a little-endian arm64 or ARM ELF file", _REMEDY)
    return arch


def _segments(path: Path, arch: Architecture) -> list[tuple[int, ...]]:
    header, segment = _HEADERS[arch.bits], _SEGMENTS[arch.bits]
    with path.open("rb") as file:
        offset, count = header.unpack(file.read(header.size).ljust(header.size))
        if offset + count * segment.size > path.stat().st_size:
            raise KeelError(f"{path} is truncated", _REMEDY)
        file.seek(offset)
        return list(segment.iter_unpack(file.read(count * segment.size)))


def read_text(path: Path) -> Text:
    """From _stext to _etext: what the kernel can execute after the lock."""
    if not path.is_file():
        raise KeelError(f"{path} is not a file", _REMEDY)
    arch = architecture_of(path)
    segments = _segments(path, arch)
    known = symbols(path)
    addresses = {symbol.name: symbol.address for symbol in known}
    start, end = addresses.get("_stext"), addresses.get("_etext")
    if start is None or end is None:
        raise KeelError(f"{path} lacks the symbols _stext and _etext", _REMEDY)
    if not 0 < end - start <= image.BRANCH_REACH:
        limit = image.BRANCH_REACH >> 20
        raise KeelError(f"the text of {path} is empty, or over {limit} MiB", _REMEDY)
    for kind, offset, address, size in segments:
        # Linux 4.9 rounds _etext up past its segment, and the Image has zeros there.
        stored = min(end, address + size)
        padded = end % _LEAST_ROUNDING == 0 and end - stored < _MOST_ROUNDING
        within = address <= start < stored and (stored == end or padded)
        if kind == _LOAD and within and offset + size <= path.stat().st_size:
            with path.open("rb") as file:
                file.seek(offset + start - address)
                return Text(arch, start, file.read(stored - start).ljust(end - start, b"\0"), known)
    raise KeelError(f"{path} does not hold its text: is it only debugging data?", _REMEDY)
