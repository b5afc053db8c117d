# SPDX-License-Identifier: BSD-3-Clause
"""A bound on the monitor's stack, from its machine code.

A function's frame is the sum of all its decrements of SP, and a tail call counts as a call. An
indirect call may reach any compiled function whose address is in data or is formed in code.
"""

import bisect
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from keel.audit.binary import Function, Instruction
from keel.errors import KeelError

_CONDITION = r"(eq|ne|cs|hs|cc|lo|mi|pl|vs|vc|hi|ls|ge|lt|gt|le)?"
_BRANCH = re.compile(rf"(b\.?|bl){_CONDITION}|[ct]bn?z")
_INDIRECT_CALL = re.compile(rf"blr|blx{_CONDITION}")
_NUMBER = r"(0x[0-9a-f]+|\d+)"
_ARM_PC_OFFSET = 8


@dataclass(frozen=True)
class Depth:
    bytes: int
    path: tuple[str, ...]


def _decrement(instruction: Instruction) -> int:
    mnemonic, operands = instruction.mnemonic, instruction.operands
    if mnemonic.startswith("sub") and operands.startswith("sp, sp, "):
        found = re.fullmatch(rf"sp, sp, #{_NUMBER}(, lsl #12)?", operands)
        if not found:
            raise KeelError(
                f"the stack grows by a variable amount at {instruction.address:#x}",
                "give that function a frame of fixed size",
            )
        return int(found[1], 0) << (12 if found[2] else 0)
    if found := re.search(rf"\[sp, #-{_NUMBER}\]!", operands):
        return int(found[1], 0)
    if mnemonic.startswith("push") or (mnemonic.startswith("stm") and operands.startswith("sp!")):
        return 4 * len(operands.partition("{")[2].split(","))
    return 0


def _formed_addresses(function: Function) -> Iterator[int]:
    """More than it really forms: any base in it, plus any offset in it."""
    bases, offsets = [], []
    for instruction in function.instructions:
        operands = instruction.operands
        if instruction.mnemonic == "adr":
            yield int(operands.split()[1], 16)
        elif instruction.mnemonic == "adrp":
            bases.append(int(operands.split()[1], 16))
        elif instruction.mnemonic.startswith("add") and ", pc, " in operands:
            bases.append(instruction.address + _ARM_PC_OFFSET)
        elif found := re.fullmatch(rf"x\d+, x\d+, #{_NUMBER}", operands):
            offsets.append(int(found[1], 0))
        elif instruction.mnemonic == ".word":
            offsets.append(int(operands, 0))
    yield from ((base + offset) % 2**32 for base in bases for offset in offsets)


def _jumps_through_register(instruction: Instruction) -> bool:
    """GCC makes an indirect tail call through these registers, and a switch through others."""
    if instruction.mnemonic == "br":
        return instruction.operands in ("x16", "x17")
    return instruction.mnemonic.startswith("bx") and instruction.operands != "lr"


class CallGraph:
    def __init__(
        self, functions: Sequence[Function], pointers: Collection[int], compiled: Collection[str]
    ) -> None:
        self._functions = sorted(functions, key=lambda function: function.address)
        self._starts = [function.address for function in self._functions]
        self._compiled = compiled
        taken = {*pointers}
        for function in self._functions:
            taken.update(_formed_addresses(function))
        self._pointed_at = {
            index
            for index, function in enumerate(self._functions)
            if function.address in taken and function.name in compiled
        }
        self._depths: dict[int, Depth] = {}

    def _callees(self, index: int) -> set[int]:
        function, callees = self._functions[index], set()
        for instruction in function.instructions:
            if _BRANCH.fullmatch(instruction.mnemonic):
                target = int(instruction.operands.partition(" <")[0].split()[-1], 16)
                callee = bisect.bisect_right(self._starts, target) - 1
                calls = instruction.mnemonic == "bl" and target == function.address
                if callee != index or calls:
                    callees.add(callee)
            elif function.name in self._compiled and (
                _INDIRECT_CALL.fullmatch(instruction.mnemonic)
                or _jumps_through_register(instruction)
            ):
                callees |= self._pointed_at
        if function.name not in self._compiled and _runs_on(function):
            callees.add(index + 1)
        return callees

    def _depth(self, index: int, callers: tuple[int, ...]) -> Depth:
        function = self._functions[index]
        if index in callers:
            cycle = (self._functions[i].name for i in (*callers[callers.index(index) :], index))
            raise KeelError(
                f"the stack has no bound: {' calls '.join(cycle)}", "remove the recursion"
            )
        if index not in self._depths:
            below = [self._depth(callee, (*callers, index)) for callee in self._callees(index)]
            deepest = max(below, key=lambda depth: (depth.bytes, depth.path), default=Depth(0, ()))
            frame = sum(map(_decrement, function.instructions))
            self._depths[index] = Depth(frame + deepest.bytes, (function.name, *deepest.path))
        return self._depths[index]

    def deepest(self) -> Depth:
        depths = [self._depth(index, ()) for index in range(len(self._functions))]
        return max(depths, key=lambda depth: (depth.bytes, len(depth.path)))


def _runs_on(function: Function) -> bool:
    """Whether assembly falls through into the next label."""
    ends = ("ret", "eret", "b", "br", "bx", "movs", "subs", "pop", "udf", ".word")
    for instruction in reversed(function.instructions):
        if instruction.mnemonic not in ("nop", "dsb", "isb", "andeq"):
            return instruction.mnemonic not in ends
    return False
