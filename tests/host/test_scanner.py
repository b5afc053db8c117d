# SPDX-License-Identifier: BSD-3-Clause
"""The monitor's scanner against the assembler's encodings, and `keel audit kernel`."""

import json
import random
import struct

import pytest

from keel import cli, process
from keel.architecture import ARM64
from keel.audit.disassembly import disassemble
from keel.commands import audit
from keel.scanner import Scanner


def writes(registers):
    return [
        f"msr {name}, {source}" for name in registers.split() for source in ("x0", "x21", "xzr")
    ]


FORBIDDEN = {
    "vector-base": writes("vbar_el1"),
    "mmu-control": [
        *writes("ttbr0_el1 ttbr1_el1 tcr_el1 sctlr_el1 mair_el1 amair_el1 actlr_el1"),
        *writes("contextidr_el1 rmr_el1"),
        *writes("s3_0_c1_c4_6 s3_0_c2_c7_2"),  # SCTLRALIAS, TCRMASK
        *writes("s3_1_c15_c2_0 s3_1_c15_c2_1 s3_1_c11_c0_2"),  # CPUACTLR, CPUECTLR, L2CTLR
        "sys #0, c15, c4, #0, x0",  # RAMINDEX
    ],
    "firmware-call": [f"{call} #{number}" for call in ("hvc", "smc") for number in (0, 1, 0xFFFF)],
    "set-way": [
        f"dc {operation}{tags}sw, {source}"
        for operation in ("i", "c", "ci")
        for tags in ("", "g", "gd")
        for source in ("x0", "x30")
    ],
}
# What Linux needs, and what is a bit away from something forbidden.
HARMLESS = [
    *(f"mrs x0, {name}_el1" for name in ("ttbr0", "ttbr1", "tcr", "sctlr", "vbar", "contextidr")),
    *writes("cpacr_el1 tpidr_el1 tpidr_el0 tpidrro_el0 elr_el1 spsr_el1 sp_el0 mdscr_el1 daif"),
    *writes("par_el1 csselr_el1 cntkctl_el1 icc_eoir1_el1 icc_sgi1r_el1 disr_el1 lorc_el1"),
    *writes("apiakeylo_el1 apgakeyhi_el1 zcr_el1 dbgbvr0_el1 dbgbvr15_el1 pmevtyper30_el0"),
    *(f"dc {operation}, x0" for operation in ("ivac", "igvac", "cvac", "cvau", "civac", "zva")),
    *("ic iallu", "ic ialluis", "ic ivau, x0", "at s1e1r, x0", "tlbi vmalle1is", "tlbi vae1, x0"),
    *("svc #0", "brk #0x800", "eret", "msr daifset, #15", "msr spsel, #1", "msr pan, #1"),
    *("mrs x0, s3_1_c15_c2_1", "isb", "dsb sy", "wfi", "nop", "ret", "udf #0"),
]


def link(folder, source):
    (folder / "kernel.S").write_text(source + "\n")
    options = ["-nostdlib", "-static", "-march=armv8.5-a+memtag+sve", "-Wl,-e0,--build-id=none"]
    place = "-Wl,-Ttext=0xffff800008000000"
    process.output([ARM64.cc, *options, place, folder / "kernel.S", "-o", folder / "vmlinux"])
    return folder / "vmlinux"


@pytest.fixture(scope="module")
def scanner():
    return Scanner()


@pytest.fixture(scope="module")
def encodings(tmp_path_factory):
    lines = [*HARMLESS, *(line for lines in FORBIDDEN.values() for line in lines)]
    program = link(tmp_path_factory.mktemp("encodings"), "\n".join(lines))
    process.output([ARM64.tool("objcopy"), "-O", "binary", program])
    words = [bytes(word) for (word,) in struct.iter_unpack("4s", program.read_bytes())]
    return dict(zip(lines, words, strict=True))


@pytest.mark.parametrize("kind", FORBIDDEN)
def test_forbidden_instructions_are_found(scanner, encodings, kind):
    for line in FORBIDDEN[kind]:
        assert [hit.kind for hit in scanner.scan(encodings[line], "el1")] == [kind], line
        trapped_at_el2 = kind != "vector-base"
        assert any(scanner.scan(encodings[line], "el2")) != trapped_at_el2, line


def test_harmless_instructions_pass(scanner, encodings):
    assert [line for line in HARMLESS if any(scanner.scan(encodings[line], "el1"))] == []


@pytest.mark.parametrize("mode", ["el2", "el1"])
def test_no_position_is_missed_whatever_the_length(scanner, encodings, mode):
    """The scanner takes words in groups of 512 and of 16, and then the rest."""
    nop, write = encodings["nop"], encodings["msr vbar_el1, x21"]
    assert not any(scanner.scan(b"", mode))
    for count in (1, 15, 16, 17, 511, 512, 513, 1100):
        for index in range(count):
            text = nop * index + write + nop * (count - index - 1)
            assert [hit.offset for hit in scanner.scan(text, mode)] == [4 * index]


@pytest.mark.parametrize("mode", ["el2", "el1"])
def test_a_group_hides_nothing_that_is_found_alone(scanner, encodings, mode):
    chance = random.Random(2)
    words = [encodings[line] for lines in FORBIDDEN.values() for line in lines]
    words += [struct.pack("<I", 0xD4000000 | chance.getrandbits(25)) for _ in range(20_000)]
    words += [struct.pack("<I", 0xD558C000)]  # VBAR's 128-bit form
    alone = [word for word in words if any(scanner.scan(word, mode))]
    assert len(alone) >= 4
    for word in alone:
        for group in (16, 512):
            assert any(scanner.scan(word + encodings["nop"] * (group - 1), mode)), word.hex()


def test_whatever_is_found_disassembles_as_a_system_instruction(scanner):
    chance = random.Random(1)
    words = [0xD4000000 | chance.getrandbits(25) for _ in range(200_000)]
    hits = list(scanner.scan(struct.pack(f"<{len(words)}I", *words), "el1"))
    # Older disassemblers do not know the 128-bit forms, which have bit 22 set.
    known = [hit.word for hit in hits if not (hit.word >> 24 == 0xD5 and hit.word & 1 << 22)]
    assert len(known) > 500
    mnemonics = {line.split()[0] for line in disassemble(known)}
    assert mnemonics <= {"msr", "sys", "dc", "hvc", "smc"}


KERNEL = """
    smc #1
_stext:
    nop
    .type switch_root, %function
switch_root:
    nop
inner_label:
    {first}
    ret
    .size switch_root, . - switch_root
"bare label":
    {second}
_etext:
    hvc #1
"""


def test_audit_names_each_function(keel, tmp_path):
    kernel = link(tmp_path, KERNEL.format(first="msr ttbr0_el1, x3", second="msr vbar_el1, x0"))
    result = keel("audit", "kernel", kernel)
    assert result.returncode == 1
    assert [" ".join(line.split()) for line in result.stdout.decode().splitlines()] == [
        "0xffff80000800000c mmu-control msr ttbr0_el1, x3 switch_root+0x4",
        "0xffff800008000014 vector-base msr vbar_el1, x0 bare label+0x0",
        "5 instructions scanned, 2 forbidden in el1 mode",
    ]
    assert b"remedy: " in result.stderr

    result = keel("audit", "kernel", "--mode", "el2", "--json", kernel)
    assert result.returncode == 1
    finding = {"address": "0xffff800008000014", "function": "bare label", "offset": 0}
    finding |= {"word": "0xd518c000", "instruction": "msr vbar_el1, x0", "kind": "vector-base"}
    report = {"version": 1, "ok": False, "mode": "el2", "scanned": 5, "forbidden": 1}
    assert json.loads(result.stdout) == report | {"findings": [finding]}


def test_audit_looks_only_at_the_text(tmp_path, capsys):
    kernel = link(tmp_path, KERNEL.format(first="nop", second="nop"))
    assert cli.main(["audit", "kernel", "--json", str(kernel)]) == 0
    assert json.loads(capsys.readouterr().out)["ok"]


def test_audit_counts_more_than_it_lists(tmp_path, capsys):
    kernel = link(tmp_path, KERNEL.format(first=".rept 1500; smc #0; .endr", second="nop"))
    assert cli.main(["audit", "kernel", "--json", str(kernel)]) == 1
    report = json.loads(capsys.readouterr().out)
    assert (report["forbidden"], len(report["findings"])) == (1500, audit.FINDINGS_MAX)


def test_audit_passes_no_file_that_it_cannot_scan(tmp_path, capsys):
    good = link(tmp_path, KERNEL.format(first="smc #0", second="nop"))
    objcopy = ARM64.tool("objcopy")
    process.output([objcopy, "--strip-all", good, tmp_path / "stripped"])
    process.output([objcopy, "--only-keep-debug", good, tmp_path / "debug"])
    process.output([objcopy, "-O", "binary", good, tmp_path / "Image"])
    (tmp_path / "empty").touch()
    (tmp_path / "short").write_bytes(good.read_bytes()[:70])
    (tmp_path / "half").write_bytes(good.read_bytes()[:1000])
    causes = {
        "absent": "not a file",
        ".": "not a file",
        "empty": "not a little-endian arm64 or ARM ELF",
        "Image": "not a little-endian arm64 or ARM ELF",
        "short": "truncated",
        "half": "nm failed",
        "stripped": "lacks the symbols",
        "debug": "does not hold its text",
    }
    for name, cause in causes.items():
        assert cli.main(["audit", "kernel", str(tmp_path / name)]) == 2
        output = capsys.readouterr()
        assert not output.out
        assert cause in output.err
        assert "remedy: give the unstripped vmlinux" in output.err
