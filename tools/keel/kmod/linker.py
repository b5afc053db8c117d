# SPDX-License-Identifier: BSD-3-Clause
"""What both architectures do to turn a module's text into a plan."""

import struct
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace

from keel.kmod import elf, plan
from keel.kmod.plan import IF_FITS, MUST_FIT, RELATIVE, ZERO, Base, Field, Source, Target, Text

_LINUXS_VENEERS = (".plt", ".init.plt")  # Linux sizes these itself, and nothing uses them
_VENEERS = (".text.keel", ".init.text.keel")
_VENEER_ALIGNMENT = 16  # so that none starts in a page's last eight bytes

Veneer = Sequence[tuple[int, Sequence[Field]]]  # each word, and its fields


def signed(value: int, bits: int) -> int:
    value &= (1 << bits) - 1
    return value - (value >> (bits - 1) << bits)


class Linker(ABC):
    NOP: int
    BRANCH: int
    BRANCH_BITS: int
    PC_AHEAD: int

    def __init__(self, module: elf.Object, exports: Mapping[str, int]) -> None:
        """`exports` has each of the kernel's symbols as an offset from the start of its text."""
        self.module = module
        self._exports = exports
        self._known_veneers: dict[tuple[bool, Target], Target] = {}
        self._veneers = [
            Text(len(module.sections) + is_init, is_init, []) for is_init in (False, True)
        ]
        self.texts = {
            section.index: Text(section.index, section.name.startswith(".init"), words_of(section))
            for section in module.sections
            if section.is_code and section.name not in _LINUXS_VENEERS
        }

    @abstractmethod
    def relocate(self, text: Text, relocation: elf.Relocation) -> None: ...

    @abstractmethod
    def far_jump(self, target: Target) -> Veneer: ...

    @abstractmethod
    def patch_as_linux_would(self) -> None: ...

    def link(self, kernel_id: bytes) -> bytes:
        self._check_size()
        for text in self.texts.values():
            for relocation in self.module.relocations(self.module.sections[text.index]):
                self.word_at(text, relocation.offset)
                self.relocate(text, relocation)
        self.patch_as_linux_would()
        self._add_jump_labels()
        self._check_size()
        rooms = [(name, text.size) for name, text in zip(_VENEERS, self._veneers, strict=True)]
        file = self.module.with_room(rooms, _VENEER_ALIGNMENT)
        return plan.append(file, [*self.texts.values(), *self._veneers], kernel_id)

    def _check_size(self) -> None:
        if sum(text.size for text in (*self.texts.values(), *self._veneers)) > plan.TEXT_MAX:
            raise ValueError(f"its text exceeds the limit of {plan.TEXT_MAX >> 20} MiB")

    def word_at(self, text: Text, offset: int) -> int:
        if offset % 4 or not 0 <= offset < text.size:
            name = self.module.sections[text.index].name
            raise ValueError(f"it patches {name!r} at {offset:#x}, where no instruction starts")
        return text.words[offset // 4]

    def unknown(self, text: Text, relocation: elf.Relocation) -> ValueError:
        return ValueError(
            f"{self.module.sections[text.index].name!r} has a relocation of type "
            f"{relocation.kind}, which Keel does not apply, at {relocation.offset:#x}"
        )

    def target(self, symbol: elf.Symbol, addend: int) -> Target:
        if symbol.section == elf.UNDEFINED:
            if symbol.name in self._exports:
                return Target(plan.KERNEL, self._exports[symbol.name] + addend)
            return Target(Base(Source.SYMBOL, symbol.index), addend)
        if symbol.section == elf.ABSOLUTE:
            return Target(ZERO, symbol.value + addend)
        if symbol.section >= len(self.module.sections):
            raise ValueError(f"the symbol {symbol.name!r} lies in no section")
        return Target(Base(Source.SECTION, symbol.section), symbol.value + addend)

    def pointers(self, name: str) -> list[tuple[elf.Relocation, Target]]:
        """What the entries of one of Linux's tables point to."""
        table = self.module.find(name)
        if not table:
            return []
        found = []
        for relocation in self.module.relocations(table):
            addend = relocation.addend
            if addend is None:
                (addend,) = struct.unpack_from("<i", table.content, relocation.offset)
            found.append((relocation, self.target(relocation.symbol, addend)))
        return found

    def text_of(self, target: Target) -> Text | None:
        return self.texts.get(target.base.index) if target.base.source == Source.SECTION else None

    def place(self, target: Target) -> tuple[Text, int]:
        text = self.text_of(target)
        if text is None:
            raise ValueError("one of its tables patches what is not its own text")
        self.word_at(text, target.addend)
        return text, target.addend

    def near(self, target: Target, flags: int = MUST_FIT) -> Field:
        """A branch's distance."""
        return Field(target + -self.PC_AHEAD, 2, self.BRANCH_BITS, 0, RELATIVE | flags)

    def add_veneer(self, beside: Text, veneer: Veneer) -> Target:
        text = self._veneers[beside.is_init]
        text.words += [0] * (-text.size % _VENEER_ALIGNMENT // 4)
        start = text.at(text.size)
        for word, fields in veneer:
            text.steps[text.size] += fields
            text.words.append(word)
        return start

    def branch(self, text: Text, target: Target) -> list[Field]:
        """Straight to the target if that is in reach, and otherwise through a veneer."""
        reached = self.text_of(target)
        if reached and reached.is_init == text.is_init:
            return [self.near(target)]
        if (text.is_init, target) not in self._known_veneers:
            self._known_veneers[text.is_init, target] = self.add_veneer(text, self.far_jump(target))
        return [self.near(self._known_veneers[text.is_init, target]), self.near(target, IF_FITS)]

    def _add_jump_labels(self) -> None:
        """Each entry has three pointers: to the site, its target and its key."""
        pointers = [target for _, target in self.pointers("__jump_table")]
        if len(pointers) % 3 or len(pointers) > 3 * plan.SITES_MAX:
            raise ValueError(f"its jump labels are damaged, or over {plan.SITES_MAX:,}")
        for site, target in zip(pointers[::3], pointers[1::3], strict=True):
            text, offset = self.place(site)
            is_branch = (
                text.words[offset // 4] >> self.BRANCH_BITS == self.BRANCH >> self.BRANCH_BITS
            )
            text.steps[offset] = [
                plan.replacement(self.BRANCH),
                self.near(target),
                plan.Site(self.NOP),
            ]
            if not is_branch:
                text.steps[offset].append(plan.replacement(self.NOP))


def words_of(section: elf.Section) -> list[int]:
    padded = section.content + bytes(-len(section.content) % 4)
    return list(struct.unpack(f"<{len(padded) // 4}I", padded))


def only_when(when: Base, fields: Sequence[Field]) -> list[Field]:
    return [replace(field, when=when) for field in fields]
