# SPDX-License-Identifier: BSD-3-Clause
"""Every way in to the monitor: its calls, the firmware's, and the instructions that it guards."""

import itertools
import re
import struct
import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from keel.architecture import ARM64, Architecture
from keel.audit.binary import Binary
from keel.audit.disassembly import disassemble
from keel.audit.rules import ABI
from keel.errors import KeelError
from keel.monitor import Compilation
from keel.scanner import Scanner

# What each bit of HCR traps, from the Arm Architecture Reference Manual: on arm64, then on ARMv7.
_TRAPS = {
    0: ("VM", "An access that stage 2 refuses", "An access that stage 2 refuses"),
    19: ("TSC", "SMC", "SMC"),
    20: ("TIDCP", "The implementation's registers", "The implementation's, in c9, c10 and c11"),
    21: ("TAC", "ACTLR", "ACTLR"),
    22: ("TSW", "DC ISW, DC CSW, DC CISW", "DCISW, DCCSW, DCCISW"),
    26: (
        "TVM",
        "Writes to SCTLR, TTBR0, TTBR1, TCR, ESR, FAR, AFSR0, AFSR1, MAIR, AMAIR, CONTEXTIDR",
        "Writes to SCTLR, TTBR0, TTBR1, TTBCR, DACR, DFSR, IFSR, DFAR, IFAR, ADFSR, AIFSR, "
        "MAIR0, MAIR1, AMAIR0, AMAIR1, CONTEXTIDR",
    ),
}
_AARCH64_GUEST = 31  # the one bit that traps nothing


@dataclass(frozen=True)
class Call:
    number: int
    name: str
    arguments: str


@dataclass(frozen=True)
class Guard:
    by: str
    covers: list[str]


def constants(compilation: Compilation, header: str, names: Sequence[str]) -> list[int]:
    """Their values as the monitor's compiler has them. What is not defined is 0."""
    text = "".join(f"#ifndef {name}\n#define {name} 0\n#endif\n" for name in names)
    text += "".join(
        f'void f{i}(void) {{ __asm__("@value %c0" :: "i"((int)({name}))); }}\n'
        for i, name in enumerate(names)
    )
    with tempfile.TemporaryDirectory() as folder:
        probe = Path(folder, "probe.c")
        probe.write_text(f'#include "{header}"\n{text}')
        assembly = compilation.run("-S", "-g0", "-fno-toplevel-reorder", probe, "-o", "-")
    return [int(value) % 2**32 for value in re.findall(r"@value (-?\d+)", assembly)]


def list_calls() -> list[Call]:
    """A release has no test call."""
    found = re.findall(r"KEEL_CALL_(\w+) = (\d+),\s*/\* (.*?) \*/", ABI.read_text())
    calls = [Call(int(number), name, text) for name, number, text in found if name != "TEST"]
    return sorted(calls, key=lambda call: call.number)


def list_firmware_calls(binary: Binary) -> list[str]:
    tables = [symbol for name, symbol in binary.symbols.items() if re.match(r"allowed\b", name)]
    if not tables:
        raise KeelError("the monitor has no list of firmware calls", "see monitor/core/firmware.c")
    ranges = itertools.chain.from_iterable(
        struct.iter_unpack("<II", binary.image[table.address :][: table.size]) for table in tables
    )
    return [f"{first:#010x}" + f"-{last:#010x}" * (last != first) for first, last in sorted(ranges)]


def list_traps(compilation: Compilation, arch: Architecture) -> list[Guard]:
    names = ("HCR_ALWAYS", "HCR_SEALED", "HSTR_SEALED")
    always, sealed, hstr = constants(compilation, "mode_el2.c", names)
    guards = []
    for bit in range(32):
        if (always | sealed) >> bit & 1 and bit != _AARCH64_GUEST:
            name, *meanings = _TRAPS.get(bit, (str(bit), *["See the architecture's manual"] * 2))
            guards.append(Guard(f"HCR.{name}", [meanings[arch is not ARM64]]))
        if hstr >> bit & 1:
            guards.append(Guard(f"HSTR.T{bit}", [f"Every register in c{bit}"]))
    return guards


def _system_instructions(arch: Architecture) -> list[int]:
    """Each write to a system register and each system operation, from register 0; SMC; HVC."""
    if arch is ARM64:
        return [0xD500_0000 | fields << 5 for fields in range(1 << 14, 1 << 16)] + [
            0xD400_0003,
            0xD400_0002,
        ]
    fields = itertools.product(range(8), range(16), range(8), range(16))
    single = [0xEE00_0F10 | op1 << 21 | n << 16 | op2 << 5 | m for op1, n, op2, m in fields]
    return [*single, *range(0xEC41_0F00, 0xEC41_1000), 0xE160_0070, 0xE140_0070]


def _family(instruction: str) -> str:
    """Encodings with no name of their own are counted by their primary register."""
    for pattern, family in (
        (r"msr s\d_\d_(c\d+)_.*", r"msr, unnamed, in \1"),
        (r"sys #\d, C(\d+),.*", r"sys, unnamed, in c\1"),
        (r"mcr 15, \d, r0, cr(\d+),.*", r"mcr p15, in c\1"),
        (r"mcrr 15, .* cr(\d+)", r"mcrr p15, in c\1"),
    ):
        if found := re.fullmatch(pattern, instruction):
            return found.expand(family)
    return re.sub(r", x0$| #?0(x0)?$", "", instruction)


def list_scanned(arch: Architecture, mode: str) -> list[Guard]:
    """What the monitor's own scanner refuses, found by showing it every encoding."""
    nop = 0xD503_201F if arch is ARM64 else 0xE320_F000
    text = b"".join(struct.pack("<II", word, nop) for word in _system_instructions(arch))
    hits = [hit for hit in Scanner(arch).scan(text, mode) if not hit.thumb]
    families: dict[str, Counter[str]] = {}
    for hit, instruction in zip(hits, disassemble([hit.word for hit in hits], arch), strict=True):
        families.setdefault(hit.kind, Counter())[_family(instruction)] += 1
    return [
        Guard(f"scan: {kind}", [name + f" ({n} encodings)" * (n > 1) for name, n in found.items()])
        for kind, found in families.items()
    ]
