# SPDX-License-Identifier: BSD-3-Clause
"""Steps through one call, from the caller's BL or HVC to the instruction after it."""

import struct
from collections import Counter
from dataclasses import dataclass, replace

from gate.target import CALL_READ_COUNTER, PAGE

_MASKED = 0x3C0


@dataclass(frozen=True)
class Crossing:
    counts: Counter  # instructions in the "caller", the "gate", the "entry" code and the "call"
    words: list[int]


def is_tlb_invalidation(word):
    return word & 0xFFF8E000 == 0xD5088000  # SYS, with CRn 8 or 9


def trace(target, mode):
    stub, gate, landing = target.stub, target.kernel["keel_gate_page"], target.labels["landing"]
    caller = target.labels["hypercall"]
    if mode == "el1":
        distance = (target.kernel["keel_gate"] - caller) // 4
        target.borrow(caller, struct.pack("<I", 0x94000000 | distance % (1 << 26)))
    before = stub.registers()
    x = [CALL_READ_COUNTER, 0, *before.x[2:]]
    stub.set_registers(replace(before, x=x, pc=caller, pstate=before.pstate | _MASKED))

    counts, words, returns_to = Counter(), [], None
    while (cpu := stub.registers()).pc != landing:
        assert len(words) < 1000, "the call does not return"
        if cpu.pc == target.monitor["monitor_call"]:
            returns_to = cpu.x[30]
        elif cpu.pc == returns_to:
            returns_to = None
        if cpu.pc == caller:
            counts["caller"] += 1
        elif gate <= cpu.pc < gate + PAGE:
            counts["gate"] += 1
        else:
            counts["call" if returns_to else "entry"] += 1
        words += struct.unpack("<I", stub.read(cpu.pc, 4))
        stub.step()
    assert cpu.x[0] == 0, "the call is refused"
    stub.set_registers(before)
    return Crossing(counts, words)
