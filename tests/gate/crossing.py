# SPDX-License-Identifier: BSD-3-Clause
"""Steps through one call, from the caller's BL or HVC to the instruction after it."""

import re
import struct
from collections import Counter
from dataclasses import dataclass, replace

from gate.target import CALL_READ_COUNTER, PAGE
from keel.architecture import ARM64, ARMV7
from keel.paths import SOURCE_ROOT

_MASKED = {ARM64: 0x3C0, ARMV7: 0x1C0}
_CALL = {ARM64: "monitor_call", ARMV7: "call_any"}


@dataclass(frozen=True)
class Crossing:
    counts: Counter  # instructions in the "caller", the "gate", the "entry" code and the "call"
    words: list[int]


def is_tlb_invalidation(word, arch=ARM64):
    if arch is ARMV7:
        return word & 0x0F1F0F10 == 0x0E080F10  # MCR, with CRn 8
    return word & 0xFFF8E000 == 0xD5088000  # SYS, with CRn 8 or 9


def trace(target, mode):
    stub, gate, landing = target.stub, target.kernel["keel_gate_page"], target.labels["landing"]
    caller = target.labels["hypercall"]
    arch, distance = target.arch, (target.kernel["keel_gate"] - caller) // 4
    if arch is ARMV7:
        target.borrow(caller, struct.pack("<I", 0xEB000000 | (distance - 2) % (1 << 24)))
    elif mode == "el1":
        target.borrow(caller, struct.pack("<I", 0x94000000 | distance % (1 << 26)))
    before = stub.registers()
    x = [CALL_READ_COUNTER, *[0] * 6, *before.x[7:]]
    stub.set_registers(replace(before, x=x, pc=caller, pstate=before.pstate | _MASKED[arch]))

    counts, words, returns_to = Counter(), [], None
    while (cpu := stub.registers()).pc != landing:
        assert len(words) < 1000, "the call does not return"
        if cpu.pc == target.monitor[_CALL[arch]]:
            returns_to = cpu.x[-1]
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


def documented_round_trip(mode, arch):
    row = re.search(
        rf"^\| `{mode}` \| (\d+) \| (\d+) \| (\d+) \| (\d+) \|",
        (SOURCE_ROOT / ("docs/gate.md" if arch is ARM64 else "docs/gate-armv7.md")).read_text(),
        re.MULTILINE,
    )
    return [int(number) for number in row.groups()]


def check_round_trip(target, mode):
    found = trace(target, mode)
    print(mode, dict(found.counts))
    parts = [found.counts[part] for part in ("caller", "gate", "entry")]
    assert found.counts["call"] > 0
    assert not any(is_tlb_invalidation(word, target.arch) for word in found.words)
    assert [*parts, sum(parts)] == documented_round_trip(mode, target.arch)
