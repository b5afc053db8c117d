# SPDX-License-Identifier: BSD-3-Clause
"""ARMv7's scanner against the assembler's encodings, as ARM and as Thumb."""

import ctypes
import json
import random
import struct

import pytest

from keel import cli, process
from keel.architecture import ARMV7
from keel.commands import audit
from keel.scanner import Scanner


def writes(*registers):
    """Each is opc1, CRn, CRm and opc2."""
    split = (register.split(maxsplit=1) for register in registers)
    return [f"mcr p15, {a} {source}, {b}" for a, b in split for source in ("r0", "r12")]


FORBIDDEN = {
    "vector-base": writes("0, c12, c0, 0"),
    "mmu-control": [
        *writes("0, c1, c0, 0", "0, c1, c0, 1", "0, c2, c0, 0", "0, c2, c0, 1", "0, c2, c0, 2"),
        *writes("0, c3, c0, 0", "0, c10, c2, 0", "0, c10, c2, 1", "0, c10, c3, 0"),
        *writes("0, c13, c0, 0", "0, c13, c0, 1", "0, c1, c1, 0"),
        *writes("0, c1, c1, 2", "0, c12, c0, 2", "1, c10, c0, 0"),  # NSACR, RMR, TLB lockdown
        *writes("1, c9, c0, 2", "0, c15, c4, 0", "1, c15, c0, 4"),  # L2CTLR, RAMINDEX, ACTLR2
        *(f"mcrr p15, {which}, r0, r9, {crm}" for which in (0, 1) for crm in ("c2", "c15")),
    ],
    "firmware-call": ["smc #0", "smc #15", "hvc #0", "hvc #0xffff"],
    "set-way": writes("0, c7, c6, 2", "0, c7, c10, 2", "0, c7, c14, 2"),
}
# What Linux needs, and what is a bit away from something forbidden.
HARMLESS = [
    *writes("0, c1, c0, 2", "0, c13, c0, 2", "0, c13, c0, 3", "0, c13, c0, 4", "2, c0, c0, 0"),
    *writes("0, c7, c5, 0", "0, c7, c5, 6", "0, c7, c6, 1", "0, c7, c14, 1", "0, c7, c8, 2"),
    *writes("0, c8, c3, 0", "0, c8, c7, 2", "0, c9, c12, 0", "0, c9, c14, 0", "0, c14, c3, 1"),
    *writes("0, c1, c1, 1", "0, c5, c0, 0", "0, c8, c6, 2", "0, c12, c1, 0", "0, c13, c1, 0"),
    *writes("4, c2, c0, 2", "4, c10, c2, 0"),  # Hyp's own are undefined below it
    "mcr2 p15, 0, r0, c1, c0, 0",
    *("mrc p15, 0, r0, c1, c0, 0", "mrc p15, 0, r0, c13, c0, 1", "mrrc p15, 0, r0, r1, c2"),
    *("mcrr p15, 3, r0, r1, c14", "mcr p14, 0, r0, c1, c0, 4", "isb", "dsb sy", "udf.w #0"),
]
ALL = [*HARMLESS, *(line for lines in FORBIDDEN.values() for line in lines)]
NOP = bytes(4)
# Whether it is Thumb, and its offset among zero bytes, which the scanner takes in groups.
SIZE = 288
PLACES = [(False, at) for at in range(0, SIZE, 4)] + [(True, at) for at in range(0, SIZE - 2, 2)]


def link(folder, source):
    (folder / "kernel.S").write_text(f".syntax unified\n{source}\n")
    options = ["-nostdlib", "-static", "-marm", "-mcpu=cortex-a15", "-Wl,-e0,--build-id=none"]
    place = "-Wl,-Ttext=0xc0200000"
    process.output([ARMV7.cc, *options, place, folder / "kernel.S", "-o", folder / "vmlinux"])
    return folder / "vmlinux"


@pytest.fixture(scope="module")
def scanner():
    return Scanner(ARMV7)


@pytest.fixture(scope="module")
def encodings(tmp_path_factory):
    """By line, and whether it is Thumb."""
    arm = [line.replace(".w", "") for line in ALL]
    program = link(tmp_path_factory.mktemp("encodings"), "\n".join([*arm, ".thumb", *ALL]))
    process.output([ARMV7.tool("objcopy"), "-O", "binary", program])
    words = [word for (word,) in struct.iter_unpack("4s", program.read_bytes())]
    return dict(zip([(line, t) for t in (False, True) for line in ALL], words, strict=True))


@pytest.mark.parametrize("kind", FORBIDDEN)
def test_forbidden_instructions_are_found_at_each_place(scanner, encodings, kind):
    for line in FORBIDDEN[kind]:
        for thumb, offset in PLACES:
            text = (bytes(offset) + encodings[line, thumb]).ljust(SIZE, b"\0")
            found = [(hit.offset, hit.kind, hit.thumb) for hit in scanner.scan(text, "el1")]
            assert (offset, kind, thumb) in found, line
            assert not any(scanner.scan(text, "el2"))


def test_a_condition_hides_nothing(scanner, encodings):
    for line in (line for lines in FORBIDDEN.values() for line in lines):
        (word,) = struct.unpack("<I", encodings[line, False])
        for condition in range(15):
            assert any(scanner.scan(struct.pack("<I", word % (1 << 28) | condition << 28), "el1"))


def test_the_scan_finds_just_what_each_word_is_classed_as(scanner, encodings):
    """The scan looks closely only at words with certain top bits, so try near misses of all."""
    chance = random.Random(3)
    known = [int.from_bytes(code, "little") for code in encodings.values()]
    text = bytearray()
    while len(text) < 1 << 18:
        flips = chance.getrandbits(32) & chance.getrandbits(32) & chance.getrandbits(32)
        text += bytes(2 * chance.randrange(8)) + struct.pack("<I", chance.choice(known) ^ flips)
    text = bytes(text[: 1 << 18])
    readings = (one for at in range(0, len(text), 4) for one in scanner._readings(text, at))
    expected = [(offset, thumb) for offset, _, classes, thumb in readings if classes]
    assert len(expected) > 1000
    assert [(hit.offset, hit.thumb) for hit in scanner.scan(text, "el1")] == expected


def test_the_scan_reads_nothing_beyond_the_text(scanner, encodings):
    words = (ctypes.c_uint32 * 2).from_buffer_copy(bytes(2) + encodings["smc #0", True] + bytes(2))
    every_class = 0xF
    assert scanner._library.scan_find(words, 2, every_class) == 0
    assert scanner._library.scan_find(words, 1, every_class) == 1


def test_harmless_instructions_pass(scanner, encodings):
    texts = {key: NOP + code + NOP for key, code in encodings.items() if key[0] in HARMLESS}
    assert [key for key, text in texts.items() if any(scanner.scan(text, "el1"))] == []


def test_whatever_is_found_in_noise_disassembles_as_a_system_instruction(scanner):
    hits = list(scanner.scan(random.Random(1).randbytes(1 << 20), "el1"))
    for thumb in (False, True):
        # A disassembler wants zero in bits that a CPU may ignore.
        words = [hit.word for hit in hits if hit.thumb == thumb and hit.kind != "firmware-call"]
        assert len(words) > 10
        assert {line[:3] for line in audit.disassemble(words, ARMV7, thumb)} == {"mcr"}


def test_audit_names_a_literal_that_is_thumb_code(tmp_path, capsys):
    kernel = link(
        tmp_path, "_stext: nop\nset_root: mcrr p15, 0, r0, r1, c2\n.word 0x8000f7f0\n_etext:"
    )
    assert cli.main(["audit", "kernel", "--json", str(kernel)]) == 1
    findings = json.loads(capsys.readouterr().out)["findings"]
    assert [(found["address"], found["function"], found["kind"]) for found in findings] == [
        ("0xc0200004", "set_root", "mmu-control"),
        ("0xc0200008", "set_root", "firmware-call"),
    ]
    assert findings[1]["instruction"] == "smc #0 (Thumb)"
