# SPDX-License-Identifier: BSD-3-Clause
"""ARMv7's relocations and veneers, and the instructions that hold the place of RAM."""

from keel.kmod import elf
from keel.kmod.linker import Linker, Veneer, signed
from keel.kmod.plan import RELATIVE, Base, Field, Source, Target, Text

# By the ABI's number.
_IGNORED = (0, 40)  # NONE, and V4BX, which serves only CPUs without BX
_WORDS = {2: 0, 38: 0, 3: RELATIVE}  # ABS32, TARGET1, REL32
_BRANCHES = (1, 28, 29)  # PC24, CALL, JUMP24
_MOVES = {43: (0, 0), 44: (16, 0), 45: (0, RELATIVE), 46: (16, RELATIVE)}  # MOVW and MOVT

_LOAD_PC_FROM_NEXT_WORD = 0xE51FF004
_OPERATION, _MOV, _MOVW = 0x0FF00000, 0x03A00000, 0x03000000
_MOV_TO_MVN_BIT = 22


class Armv7Linker(Linker):
    NOP = 0xE320F000
    BRANCH = 0xEA000000
    BRANCH_BITS = 24
    PC_AHEAD = 8

    def far_jump(self, target: Target) -> Veneer:
        return [(_LOAD_PC_FROM_NEXT_WORD, []), (0, [Field(target, 0, 32, 0)])]

    def relocate(self, text: Text, relocation: elf.Relocation) -> None:
        kind, symbol = relocation.kind, relocation.symbol
        word, steps = text.words[relocation.offset // 4], text.steps[relocation.offset]
        if kind in _WORDS:
            steps.append(Field(self.target(symbol, signed(word, 32)), 0, 32, 0, _WORDS[kind]))
        elif kind in _BRANCHES:
            steps += self.branch(text, self.target(symbol, 4 * signed(word, 24) + self.PC_AHEAD))
        elif kind in _MOVES:
            target = self.target(symbol, signed(word >> 4 & 0xF000 | word & 0xFFF, 16))
            start, flags = _MOVES[kind]
            steps += [Field(target, start, 12, 0, flags), Field(target, start + 12, 4, 16, flags)]
        elif kind not in _IGNORED:
            raise self.unknown(text, relocation)

    def patch_as_linux_would(self) -> None:
        """Only the immediate is taken from Linux, and once for all instructions that are alike."""
        patched: dict[int, Target] = {}
        for _, site in self.pointers(".pv_table"):
            text, offset = self.place(site)
            word = text.words[offset // 4]
            source = patched.setdefault(word, Target(Base(Source.WORD, text.index, offset)))
            text.steps[offset].append(Field(source, 0, 12 if word & _OPERATION == _MOVW else 8, 0))
            if word & _OPERATION == _MOV:
                text.steps[offset].append(Field(source, _MOV_TO_MVN_BIT, 1, _MOV_TO_MVN_BIT))
