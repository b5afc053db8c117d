# SPDX-License-Identifier: BSD-3-Clause
"""A module's ELF file: its sections, symbols and relocations. ValueError says what is wrong."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from keel.architecture import ARM64, Architecture

UNDEFINED, ABSOLUTE = 0, 0xFFF1  # a symbol's section

_MACHINES = {"arm64": (b"\x7fELF\x02\x01", 183), "armv7": (b"\x7fELF\x01\x01", 40)}
_RELOCATABLE = 1
_SYMBOLS, _RELA, _NO_BITS, _REL = 2, 4, 8, 9
_LOADED_CODE = 0x6  # SHF_ALLOC and SHF_EXECINSTR
_SECTIONS_MAX = 0xFF00


@dataclass(frozen=True)
class Section:
    index: int
    name: str
    kind: int
    flags: int
    info: int
    content: bytes

    @property
    def is_code(self) -> bool:
        return self.flags & _LOADED_CODE == _LOADED_CODE


@dataclass(frozen=True)
class Symbol:
    index: int
    name: str
    section: int
    value: int


@dataclass(frozen=True)
class Relocation:
    offset: int
    kind: int
    symbol: Symbol
    addend: int | None  # None where the place itself holds it


def _string(table: bytes, offset: int) -> str:
    end = table.find(b"\0", offset, offset + 1024)
    if end < 0:
        raise ValueError("a name lies outside its table, or is over 1,023 bytes long")
    return table[offset:end].decode(errors="replace")


class Object:
    def __init__(self, file: bytes, arch: Architecture) -> None:
        self.file = file
        self._wide = arch is ARM64
        self._row = struct.Struct("<IIQQQQIIQQ" if self._wide else "<10I")
        # From e_shoff to the end of the header.
        self._tail = struct.Struct("<Q12sHH" if self._wide else "<I12sHH")
        self._tail_offset = 40 if self._wide else 32

        identity, machine = _MACHINES[arch.name]
        if not file.startswith(b"\x7fELF"):
            raise ValueError("it is not an ELF file; a compressed module must be unpacked")
        if not file.startswith(identity) or self._read("<HH", 16) != (_RELOCATABLE, machine):
            raise ValueError(f"it is not a module for {arch}")
        table, _, count, self._names_index = self._read(self._tail.format, self._tail_offset)
        self._rows = [
            list(row) for row in self._row.iter_unpack(self._bytes(table, count * self._row.size))
        ]
        if not 0 < self._names_index < count < _SECTIONS_MAX - 2:
            raise ValueError("its table of sections is damaged")
        if sum(row[5] for row in self._rows if row[1] != _NO_BITS) > len(file):
            raise ValueError("its sections overlap, or it is cut short")
        names = self._content(self._rows[self._names_index])
        self.sections = [
            Section(index, _string(names, row[0]), row[1], row[2], row[7], self._content(row))
            for index, row in enumerate(self._rows)
        ]
        self.symbols = self._read_symbols()
        self._relocations = {s.info: s for s in self.sections if s.kind in (_REL, _RELA)}

    def _bytes(self, offset: int, size: int) -> bytes:
        if offset + size > len(self.file):
            raise ValueError("it is cut short")
        return self.file[offset : offset + size]

    def _read(self, layout: str, offset: int) -> tuple[Any, ...]:
        return struct.unpack(layout, self._bytes(offset, struct.calcsize(layout)))

    def _content(self, row: Sequence[int]) -> bytes:
        return b"" if row[1] == _NO_BITS else self._bytes(row[4], row[5])

    @staticmethod
    def _entries(section: Section, layout: str) -> list[tuple[int, ...]]:
        if len(section.content) % struct.calcsize(layout):
            raise ValueError(f"{section.name!r} ends within an entry")
        return list(struct.iter_unpack(layout, section.content))

    def _read_symbols(self) -> list[Symbol]:
        table = next((section for section in self.sections if section.kind == _SYMBOLS), None)
        if not table or self._rows[table.index][6] >= len(self.sections):
            raise ValueError("it has no symbols: strip it with --strip-debug alone")
        names = self.sections[self._rows[table.index][6]].content
        if self._wide:
            rows = self._entries(table, "<I2xHQ8x")
        else:
            rows = [(name, at, value) for name, value, at in self._entries(table, "<II6xH")]
        return [Symbol(i, _string(names, row[0]), row[1], row[2]) for i, row in enumerate(rows)]

    def find(self, name: str) -> Section | None:
        return next((section for section in self.sections if section.name == name), None)

    def relocations(self, section: Section) -> list[Relocation]:
        """In order of offset."""
        table = self._relocations.get(section.index)
        if not table:
            return []
        found = []
        for offset, info, *addend in self._entries(table, "<QQq" if self._wide else "<II"):
            symbol, kind = divmod(info, 1 << (32 if self._wide else 8))
            if symbol >= len(self.symbols) or offset + 4 > len(section.content):
                raise ValueError(f"a relocation of {section.name!r} is damaged")
            found.append(Relocation(offset, kind, self.symbols[symbol], next(iter(addend), None)))
        return sorted(found, key=lambda relocation: relocation.offset)

    def with_room(self, rooms: Sequence[tuple[str, int]], alignment: int) -> bytes:
        """The file with more sections of code, by name and size, which take no space in it."""
        names = self.sections[self._names_index].content
        rows = [list(row) for row in self._rows]
        for name, size in rooms:
            rows.append([len(names), _NO_BITS, _LOADED_CODE, 0, 0, size, 0, 0, alignment, 0])
            names += name.encode() + b"\0"
        rows[self._names_index][4:6] = len(self.file), len(names)
        file = bytearray(self.file + names)
        file += bytes(-len(file) % 8)
        _, between, _, _ = self._tail.unpack_from(file, self._tail_offset)
        self._tail.pack_into(
            file, self._tail_offset, len(file), between, len(rows), self._names_index
        )
        return bytes(file) + b"".join(self._row.pack(*row) for row in rows)
