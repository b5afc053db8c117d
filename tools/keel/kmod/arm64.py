# SPDX-License-Identifier: BSD-3-Clause
"""arm64's relocations, veneers and alternatives."""

import struct
from functools import cached_property

from keel.kmod import elf, plan
from keel.kmod.linker import Linker, Veneer, only_when, signed, words_of
from keel.kmod.plan import MUST_FIT, PAGES, RELATIVE, Base, Field, Source, Target, Text

_NONE, _ABS64, _ADRP, _TEST_BRANCH, _CONDITIONAL, _JUMP, _CALL = 0, 257, 275, 279, 280, 282, 283
_NEAR = RELATIVE | MUST_FIT
_PAGE_FIELDS = [(12, 2, 29, RELATIVE | PAGES), (14, 19, 5, _NEAR | PAGES)]
# By the ABI's number, each field's first bit, width, place in the word and flags.
_FIELDS = {
    261: [(0, 32, 0, _NEAR)],  # PREL32
    264: [(0, 16, 5, 0)],  # MOVW_UABS_G0_NC, and so on to G3
    266: [(16, 16, 5, 0)],
    268: [(32, 16, 5, 0)],
    269: [(48, 16, 5, 0)],
    273: [(2, 19, 5, _NEAR)],  # LD_PREL_LO19
    274: [(0, 2, 29, RELATIVE), (2, 19, 5, _NEAR)],  # ADR_PREL_LO21
    _ADRP: _PAGE_FIELDS,
    277: [(0, 12, 10, 0)],  # ADD_ABS_LO12_NC
    278: [(0, 12, 10, 0)],  # LDST8_ABS_LO12_NC, and so on to LDST128
    284: [(1, 11, 10, 0)],
    285: [(2, 10, 10, 0)],
    286: [(3, 9, 10, 0)],
    299: [(4, 8, 10, 0)],
    _TEST_BRANCH: [(2, 14, 5, _NEAR)],
    _CONDITIONAL: [(2, 19, 5, _NEAR)],
}
# Branches that the assembler resolved: mask, pattern, relocation, the distance's place and width.
_BRANCHES = [
    (0x7C000000, 0x14000000, _JUMP, 0, 26),
    (0xFF000000, 0x54000000, _CONDITIONAL, 5, 19),
    (0x7E000000, 0x34000000, _CONDITIONAL, 5, 19),
    (0x7E000000, 0x36000000, _TEST_BRANCH, 5, 14),
]
_MOVZ_X16, _MOVK_X16, _BR_X16 = 0xD2800010, 0xF2800010, 0xD61F0200
_ALTERNATIVE = struct.Struct("<8xHBB")  # the feature, and the two lengths
_CALLBACK = 0x8000


class Arm64Linker(Linker):
    NOP = 0xD503201F
    BRANCH = 0x14000000
    BRANCH_BITS = 26
    PC_AHEAD = 0

    def far_jump(self, target: Target) -> Veneer:
        moves = [
            ((_MOVK_X16 if part else _MOVZ_X16) | part << 21, [Field(target, 16 * part, 16, 5)])
            for part in range(4)
        ]
        return [*moves, (_BR_X16, [])]

    def _fields(self, text: Text, kind: int, target: Target) -> list[Field] | None:
        if kind in (_JUMP, _CALL):
            return self.branch(text, target)
        return [Field(target, *shape) for shape in _FIELDS[kind]] if kind in _FIELDS else None

    def relocate(self, text: Text, relocation: elf.Relocation) -> None:
        offset, kind = relocation.offset, relocation.kind
        target = self.target(relocation.symbol, relocation.addend or 0)
        if kind == _ABS64:
            self.word_at(text, offset + 4)
            text.steps[offset].append(Field(target, 0, 32, 0))
            text.steps[offset + 4].append(Field(target, 32, 32, 0))
        elif kind == _ADRP and offset % 4096 >= 0xFF8:
            self._move_adrp(text, offset, target)
        elif fields := self._fields(text, kind, target):
            text.steps[offset] += fields
        elif kind != _NONE:
            raise self.unknown(text, relocation)

    def _move_adrp(self, text: Text, offset: int, target: Target) -> None:
        """Erratum 843419. Linux aligns the section so that no other ADRP ends a page."""
        adrp = (text.words[offset // 4], [Field(target, *shape) for shape in _PAGE_FIELDS])
        back = (self.BRANCH, [self.near(text.at(offset + 4))])
        text.words[offset // 4] = self.BRANCH
        text.steps[offset].append(self.near(self.add_veneer(text, [adrp, back])))

    def patch_as_linux_would(self) -> None:
        table = self.module.find(".altinstructions")
        pointers = self.pointers(".altinstructions")
        if not table:
            return
        if len(table.content) != len(pointers) / 2 * _ALTERNATIVE.size:
            raise ValueError("its table of alternatives is damaged")
        for (feature, size, other_size), (_, site), (relocation, other) in zip(
            _ALTERNATIVE.iter_unpack(table.content), pointers[::2], pointers[1::2], strict=True
        ):
            when = Base(Source.FEATURE, feature & ~_CALLBACK)
            if other_size != size and relocation.symbol.name != "alt_cb_patch_nops":
                raise ValueError(f"it has {relocation.symbol.name!r} patch its text")
            for step in range(0, size, 4):
                text, offset = self.place(site + step)
                moved = (
                    self._moved(text, other, size, step)
                    if other_size
                    else [plan.replacement(self.NOP)]
                )
                text.steps[offset] += only_when(when, moved)

    def _moved(self, text: Text, block: Target, size: int, step: int) -> list[Field]:
        """A word of an alternative, for a place in `text`."""
        if block.base.source != Source.SECTION:
            raise ValueError("its table of alternatives is damaged")
        words, relocations = self._blocks[block.base.index]
        offset = block.addend + step
        if offset % 4 or not 0 <= offset < 4 * len(words):
            raise ValueError("its table of alternatives is damaged")
        word = words[offset // 4]
        if relocation := relocations.get(offset):
            target = self.target(relocation.symbol, relocation.addend or 0)
            fields = self._fields(text, relocation.kind, target)
            if fields is None:
                raise self.unknown(text, relocation)
            return [plan.replacement(word), *fields]
        for mask, pattern, kind, at, width in _BRANCHES:
            reached = step + 4 * signed(word >> at, width)
            if word & mask == pattern and not 0 <= reached <= size:
                return [plan.replacement(word), *(self._fields(text, kind, block + reached) or [])]
        return [plan.replacement(word)]

    @cached_property
    def _blocks(self) -> dict[int, tuple[list[int], dict[int, elf.Relocation]]]:
        """The words and relocations of each section that holds alternatives."""
        bases = {target.base for _, target in self.pointers(".altinstructions")[1::2]}
        sections = [self.module.sections[b.index] for b in bases if b.source == Source.SECTION]
        return {
            section.index: (
                words_of(section),
                {r.offset: r for r in self.module.relocations(section)},
            )
            for section in sections
        }
