# SPDX-License-Identifier: BSD-3-Clause
"""Plans for kernel modules: the monitor's linker must make of them what GNU ld makes."""

import base64
import ctypes
import random
import struct
import zlib
from dataclasses import dataclass

import pytest

from keel import authority, process
from keel.architecture import ARCHITECTURES, ARM64, ARMV7
from keel.errors import KeelError
from keel.kmod import elf, files, listing, plan
from keel.kmod.linker import signed
from keel.options import BootOptions
from keel.paths import SOURCE_ROOT
from keel.policy import build

FOLLOW = SOURCE_ROOT / "tests/code/follow"
KERNEL_ID = b"twelve bytes"
EXPORTS = {"kernel_code": 0x1234, "kernel_data": 0x456780, "alt_cb_patch_nops": 0x100}
HALF = 32 * 4096  # of follow.c's text
MISPLACED = 0x40A

each_architecture = pytest.mark.parametrize("arch", ARCHITECTURES.values(), ids=str)


@pytest.fixture(scope="module")
def linker():
    folders = [build.MONITOR / name for name in ("code", "core", "services", "arch/host")]
    sources = [FOLLOW / "follow.c", build.MONITOR / "code/link.c"]
    flags = ["-shared", "-fPIC", *(f"-I{folder}" for folder in folders)]
    return ctypes.CDLL(str(build.program("follow.so", sources, folders, flags)))


def assemble(folder, arch, text=None, *options):
    source = FOLLOW / f"{arch}.S"
    if text:
        source = folder / "module.S"
        source.write_text(f"{text}\n")
    process.output([arch.cc, "-c", *options, source, "-o", folder / "module.ko"])
    return (folder / "module.ko").read_bytes()


@dataclass
class Placed:
    """A prepared module where Linux might put it."""

    file: bytes
    arch: object
    kernel: int
    core: int
    init: int

    def __post_init__(self):
        self.module = elf.Object(self.file, self.arch)
        self.others = {"other_code": self.core + 0x123450, "other_data": self.core - 0x54320}
        self.sections = {".data": self.core + HALF + 0x7F0}
        cursors = {False: self.core, True: self.init}
        for section in self.module.sections:
            if section.is_code:
                is_init = section.name.startswith(".init")
                self.sections[section.name] = cursors[is_init]
                cursors[is_init] += -(-len(section.content) // 16) * 16 or 512

    def follow(self, linker, *, features=False, patched=None):
        start = int.from_bytes(self.file[-12:-8], "little") + 16
        records, bases = self.file[start:-16], [0, self.kernel]
        for kind, source, _, index, offset, _ in struct.iter_unpack("<BBH3I", records):
            if kind == 2 and source == plan.Source.SECTION:
                bases.append(self.sections[self.module.sections[index].name])
            elif kind == 2 and source == plan.Source.SYMBOL:
                bases.append(self.others[self.module.symbols[index].name])
            elif kind == 2 and source == plan.Source.FEATURE:
                bases.append(features)
            elif kind == 2:
                bases.append(struct.unpack_from("<I", patched, offset)[0])
        self.text = (ctypes.c_uint8 * (2 * HALF)).in_dll(linker, "text")
        return linker.follow(
            records,
            ctypes.c_size_t(len(records) // 16),
            struct.pack(f"<{len(bases)}Q", *bases),
            ctypes.c_size_t(len(bases)),
            struct.pack("<2Q", self.core, self.init),
        )

    def read(self, address, size):
        start = (
            address - self.core if 0 <= address - self.core < HALF else address - self.init + HALF
        )
        return bytes(self.text[start : start + size])

    def words(self, address, count):
        return struct.unpack(f"<{count}I", self.read(address, 4 * count))

    def by_ld(self, folder, name):
        """One section of the module that was last assembled in the folder."""
        symbols = {key: self.kernel + offset for key, offset in EXPORTS.items()} | self.others
        script = "".join(f"{key} = {value:#x};\n" for key, value in symbols.items())
        places = "".join(f"{key} {at:#x} : {{ *({key}) }}\n" for key, at in self.sections.items())
        (folder / "script").write_text(f"{script} SECTIONS {{ {places} /DISCARD/ : {{ *(*) }} }}")
        made, binary = folder / "linked", folder / "section"
        process.output(
            [self.arch.tool("ld"), "-T", folder / "script", folder / "module.ko", "-o", made]
        )
        process.output([self.arch.tool("objcopy"), "-O", "binary", "-j", name, made, binary])
        return binary.read_bytes()


def place(module, arch, distance=16 << 20, init_distance=1 << 20):
    kernel = 0xFFFF800008010000 if arch is ARM64 else 0xC0200000
    file = files.link(module, arch, EXPORTS, KERNEL_ID)
    return Placed(file, arch, kernel, kernel + distance, kernel + distance + init_distance)


@each_architecture
@pytest.mark.parametrize("seed", range(4))
def test_the_monitor_links_as_ld_does(linker, tmp_path, arch, seed):
    rng, features = random.Random(seed), seed % 2
    distances = (rng.choice((-1, 1)) * rng.randrange(low, 2048) << 12 for low in (1500, 64))
    placed = place(assemble(tmp_path, arch), arch, *distances)
    assemble(tmp_path, arch, None, *(["-DPATCHED"] if features else []))
    assert placed.follow(linker, features=features, patched=placed.by_ld(tmp_path, ".text")) == 0
    for name in (".text", ".text.unlikely", ".init.text"):
        expected = placed.by_ld(tmp_path, name)
        assert any(expected)
        assert placed.read(placed.sections[name], len(expected)) == expected


def branch_target(arch, address, word):
    return address + (4 * signed(word, 26) if arch is ARM64 else 4 * signed(word, 24) + 8)


@each_architecture
def test_a_call_that_is_out_of_reach_goes_through_a_veneer(linker, tmp_path, arch):
    placed = place(assemble(tmp_path, arch), arch, 512 << 20, 256 << 20)
    assert placed.follow(linker, patched=bytes(4096)) == 0
    for at, wanted in ((0, placed.kernel + EXPORTS["kernel_code"]), (4, placed.core)):
        veneer = branch_target(arch, placed.init + at, *placed.words(placed.init + at, 1))
        if arch is ARM64:
            moves = "".join(
                f"mov{'k' if part else 'z'} x16, {wanted >> part & 0xFFFF}, lsl {part};"
                for part in (0, 16, 32, 48)
            )
            code = assemble(tmp_path, arch, f"{moves} br x16")
        else:
            code = assemble(tmp_path, arch, f"ldr pc, [pc, #-4]; .long {wanted}")
        expected = elf.Object(code, arch).find(".text").content
        assert placed.read(veneer, len(expected)) == expected


def test_an_address_that_is_out_of_reach_is_refused(linker, tmp_path):
    assert place(assemble(tmp_path, ARM64), ARM64, 8 << 30).follow(linker) == MISPLACED


@each_architecture
def test_a_jump_label_flips_between_a_nop_and_its_branch(linker, tmp_path, arch):
    placed = place(assemble(tmp_path, arch), arch)
    assert placed.follow(linker, patched=bytes(4096)) == 0
    flips = (ctypes.c_uint32 * (HALF // 2)).in_dll(linker, "flips")
    sites = {placed.core + 4 * index: flip for index, flip in enumerate(flips) if flip}
    cold = placed.sections[".text.unlikely"]
    nop, branch = placed.words(cold, 2)
    assert sites.keys() == {cold, cold + 4}
    assert branch_target(arch, cold, nop ^ sites[cold]) == placed.core
    assert branch ^ sites[cold + 4] == nop


@pytest.mark.parametrize("offset", [0xFF8, 0xFFC])
def test_no_adrp_ends_a_page(linker, tmp_path, offset):
    placed = place(assemble(tmp_path, ARM64, f".skip {offset}; adrp x5, kernel_data; ret"), ARM64)
    assert placed.follow(linker) == 0
    site = placed.core + offset
    veneer = branch_target(ARM64, site, *placed.words(site, 1))
    adrp, back = placed.words(veneer, 2)
    pages = signed(adrp >> 5, 19) << 2 | adrp >> 29 & 3
    assert (veneer % 16, adrp & 0x9F00001F) == (0, 0x90000005)
    assert (veneer >> 12) + pages == placed.kernel + EXPORTS["kernel_data"] >> 12
    assert branch_target(ARM64, veneer + 4, back) == site + 4


@pytest.mark.parametrize(
    ("arch", "text", "count"),
    [
        (ARM64, "adrp x0, other_data; bl other_code; .quad kernel_data", 0),
        (ARM64, ".quad other_data, 1f; .data; 1:", 4),
        (ARMV7, "movw r0, #:lower16:other_data; bl kernel_code", 0),
        (ARMV7, "bl other_code; .long .", 2),
    ],
)
def test_the_words_that_the_kernel_chooses_are_counted(tmp_path, arch, text, count):
    assert plan.chosen_words(place(assemble(tmp_path, arch, text), arch).file) == count


ALTERNATIVE = (
    '1: nop; .section .altinstructions, "a"; .long 1b - ., fix - .; .short 0x8001; .byte 4, 0'
)


@pytest.mark.parametrize(
    ("arch", "text", "cause"),
    [
        (ARM64, "adrp x0, :got:thing", "relocation of type 311"),
        (ARMV7, ".thumb; bl thing", "relocation of type 10"),
        (ARM64, ALTERNATIVE, "has 'fix' patch its text"),
        (ARM64, f".skip {plan.TEXT_MAX + 4}", "limit of 4 MiB"),
        (ARM64, ";".join(f"adrp x0, thing{n}" for n in range(1024)), "over 1,024"),
        (ARM64, ".data; 1: .section __jump_table; .quad 1b, 1b, 1b", "not its own text"),
    ],
    ids=range(6),
)
def test_what_cannot_be_planned_is_refused_by_name(tmp_path, arch, text, cause):
    with pytest.raises(ValueError, match=cause):
        files.link(assemble(tmp_path, arch, text), arch, EXPORTS, KERNEL_ID)


@each_architecture
def test_a_damaged_module_is_planned_or_refused_by_name(tmp_path, arch):
    module, rng, refused = assemble(tmp_path, arch), random.Random(1), 0
    used = [index for index, byte in enumerate(module) if byte]
    for _ in range(3000):
        damaged = bytearray(module)
        for _ in range(rng.randint(1, 3)):
            index = min(rng.choice(used) + rng.randrange(4), len(module) - 1)
            damaged[index] = rng.choice((0, 1, 0x80, 0xFF, rng.randrange(256)))
        try:
            files.link(bytes(damaged), arch, EXPORTS, KERNEL_ID)
        except ValueError:
            refused += 1
    assert 300 < refused < 2700


@pytest.fixture
def kernel(tmp_path):
    (tmp_path / "Image").write_bytes(b"a kernel")
    return files.Kernel(tmp_path / "Image", ARM64)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda file: file, "there is no vmlinux"),
        (lambda file: files.link(file, ARM64, EXPORTS, KERNEL_ID), "for another kernel"),
        (
            lambda file: files.link(file, ARM64, EXPORTS, KERNEL_ID).replace(
                b"\1\1\0\0" + KERNEL_ID, b"\1\2\0\0" + KERNEL_ID
            ),
            "format version 2, and this Keel reads 1",
        ),
        (lambda file: file + plan.MAGIC, "plan is damaged"),
    ],
    ids=range(4),
)
def test_a_file_that_does_not_suit_the_kernel_is_refused_by_name(kernel, tmp_path, change, cause):
    (tmp_path / "given.ko").write_bytes(change(assemble(tmp_path, ARM64)))
    with pytest.raises(KeelError, match=cause):
        kernel.prepare(tmp_path / "given.ko")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda _: b"", "not an ELF file"),
        (lambda _: b"\xfd7zXZ\0", "compressed"),
        (lambda file: file[:100], "cut short"),
        (lambda file: file[:18] + b"\x3e" + file[19:], "not a module for arm64"),
        (lambda file: file + b"~Module signature appended~\n", "signature of Linux's own"),
    ],
    ids=range(5),
)
def test_what_is_no_plain_module_is_refused_by_name(tmp_path, change, cause):
    with pytest.raises(ValueError, match=cause):
        files.link(change(assemble(tmp_path, ARM64)), ARM64, EXPORTS, KERNEL_ID)


def test_signing_keeps_a_plan_and_replaces_a_signature(keel, kernel, tmp_path):
    prepared, out = files.link(assemble(tmp_path, ARM64), ARM64, EXPORTS, kernel.id), tmp_path / "m"
    out.write_bytes(prepared)
    for action, size in (("sign", 72), ("sign", 72), ("prepare", 0)):
        result = keel("kmod", action, out, "-o", out, "--kernel", tmp_path / "Image")
        assert (b"DEVELOPMENT" in result.stdout) == bool(size)
        assert (out.read_bytes()[: len(prepared)], out.stat().st_size) == (
            prepared,
            len(prepared) + size,
        )


def test_signing_never_writes_over_its_key(keel, kernel, tmp_path):
    module, key, pem = tmp_path / "m", tmp_path / "key.pem", authority.new_key()
    module.write_bytes(files.link(assemble(tmp_path, ARM64), ARM64, EXPORTS, kernel.id))
    key.write_bytes(pem)
    result = keel("kmod", "sign", module, "--key", key, "-o", key, "--kernel", tmp_path / "Image")
    assert (result.returncode, key.read_bytes()) == (1, pem)
    assert b"is the key" in result.stderr


def test_only_a_test_build_trusts_the_development_key_unasked(tmp_path):
    assert listing.key(BootOptions()).name == "development-module.pem"
    assert listing.key(BootOptions(test_monitor=False)) is None
    assert listing.key(BootOptions(test_monitor=False, module_key=tmp_path)) == tmp_path


@pytest.mark.parametrize(("count", "cause"), [(2, "two modules are named"), (65, "at most 64")])
def test_a_list_has_few_modules_and_each_once(tmp_path, count, cause):
    (tmp_path / "Image").write_bytes(b"a kernel")
    with pytest.raises(KeelError, match=cause):
        listing.listed(
            BootOptions(mode="off", modules=(tmp_path / "Image",) * count), tmp_path / "Image"
        )


def test_a_stored_plan_of_version_1_makes_the_same_text(linker):
    encoded = (SOURCE_ROOT / "tests/stored/1/kmod.b64").read_text().split("\n", 1)[1]
    file = zlib.decompress(base64.b64decode(encoded))
    placed = Placed(file, ARM64, 0xFFFF800008010000, 0xFFFF800001000000, 0xFFFF800001100000)
    assert plan.kernel_of(file) == KERNEL_ID
    assert placed.follow(linker, features=True) == 0
    assert zlib.crc32(bytes(placed.text)) == 0x2F460852
