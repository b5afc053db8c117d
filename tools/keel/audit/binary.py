# SPDX-License-Identifier: BSD-3-Clause
"""The monitor's ELF file, as binutils reads it."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from keel import process
from keel.architecture import Architecture


@dataclass(frozen=True)
class Symbol:
    name: str
    address: int
    size: int


@dataclass(frozen=True)
class Instruction:
    address: int
    mnemonic: str
    operands: str


@dataclass
class Function:
    name: str
    address: int
    instructions: list[Instruction] = field(default_factory=list)


def parse_listing(listing: str) -> list[Function]:
    functions: list[Function] = []
    for line in listing.splitlines():
        if found := re.fullmatch(r"([0-9a-f]+) <(.+)>:", line):
            functions.append(Function(found[2], int(found[1], 16)))
        elif found := re.fullmatch(r" *([0-9a-f]+):\t(\S+)\s*(.*?)(\s+(//|@|;) .*)?", line):
            functions[-1].instructions.append(Instruction(int(found[1], 16), found[2], found[3]))
    return functions


@dataclass(frozen=True)
class Binary:
    folder: Path
    architecture: Architecture

    def _read(self, tool: str, *options: str) -> str:
        prefix = self.architecture.monitor_cross_compile
        return process.output([f"{prefix}{tool}", *options, self.folder / "monitor.elf"])

    @cached_property
    def image(self) -> bytes:
        """It is linked at 0, so an address is an offset in this."""
        return (self.folder / "monitor.bin").read_bytes()

    @cached_property
    def symbols(self) -> dict[str, Symbol]:
        found = re.findall(r"^(\w+) (?:(\w{8,}) )?\w (\S+)$", self._read("nm", "-S"), re.MULTILINE)
        return {name: Symbol(name, int(at, 16), int(size or "0", 16)) for at, size, name in found}

    @cached_property
    def functions(self) -> list[Function]:
        return parse_listing(self._read("objdump", "-d", "--no-show-raw-insn"))

    @cached_property
    def pointers_in_data(self) -> set[int]:
        pointers = set()
        for line in self._read("readelf", "-rW").splitlines():
            if "_RELATIVE" in line:
                place, _, _, *addend = line.split()
                in_place = int.from_bytes(self.image[int(place, 16) :][:4], "little")
                pointers.add(int(addend[-1], 16) if addend else in_place)
        return pointers
