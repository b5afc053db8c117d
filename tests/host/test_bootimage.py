# SPDX-License-Identifier: BSD-3-Clause
"""The boot image's packer, against the C compiler's view of the manifest."""

import hashlib
import json
import struct
import subprocess
from dataclasses import asdict, replace

import pytest

from keel import authority, board, bootimage, image, levelauthority
from keel.errors import KeelError
from keel.kmod import listing
from keel.paths import SOURCE_ROOT

MIB = 1 << 20
MANIFEST_AT = 0x1000
MONITOR_SIZE = 0x23000  # with its zeroed data, which the file leaves out
KERNEL_SIZE = 0x50123
LAYOUT = image.Layout(
    abi_version=image.ABI_VERSION,
    text_start=0x1000,
    text_end=0x8000,
    rodata_end=0x41000,
    published_start=0x9000,
    published_end=0xB000,
    vectors=0x1800,
    gate=0x3000,
    shared=0xB000,
    empty_root=0xF000,
    normal_memory_index=0,
    device_memory_index=3,
    policy=0x10000,
)
BOARD = board.load_board("qemu-virt")


def header(text_offset, size):
    return image.HEADER.pack(text_offset, size, b"ARM\x64")


MONITOR = (header(0, 0) + struct.pack("<II", MANIFEST_AT, MONITOR_SIZE)).ljust(0x2000, b"\0")


def kernel(layout=LAYOUT, text_offset=0):
    return (header(text_offset, KERNEL_SIZE) + layout.pack()).ljust(0x42000, b"k")


def pack(content=None, on=BOARD, **options):
    content = kernel() if content is None else content
    return bootimage.pack(MONITOR, content, "el1", on, kernel_name="Image", **options)


def as_c_reads(folder, manifest, expressions):
    lines = "".join(f'printf("%llu\\n", (unsigned long long)({text}));' for text in expressions)
    (folder / "read.c").write_text(
        '#include <stdio.h>\n#include "manifest.h"\n'
        f"int main(void) {{ struct manifest m; fread(&m, sizeof(m), 1, stdin); {lines} }}"
    )
    folders = ("include", "core", "services", "code", "selinux", "levels", "arch/host", "arch/arm")
    includes = [f"-I{SOURCE_ROOT / 'monitor' / name}" for name in folders]
    subprocess.run(["gcc", *includes, "read.c", "-o", "read"], cwd=folder, check=True)
    result = subprocess.run(folder / "read", input=manifest, capture_output=True, check=True)
    return dict(zip(expressions, map(int, result.stdout.split()), strict=True))


@pytest.mark.parametrize("check", bootimage.CHECKS)
def test_keelctl_has_a_name_for_each_check_that_can_be_off(check):
    entry = f'{{KEEL_CHECK_{check.upper().replace("-", "_")}, "{check}"}}'
    assert entry in (SOURCE_ROOT / "userspace" / "keelctl" / "status.c").read_text()


def test_the_monitor_reads_the_manifest_as_it_was_meant(tmp_path):
    digest, last = hashlib.sha256(kernel(text_offset=0x80000)).digest(), BOARD.denied[-1]
    key = authority.development_key("module")
    expected = {
        "m.magic == MANIFEST_MAGIC && m.version == MANIFEST_VERSION": 1,
        "sizeof(m) <= 4096": 1,
        "sizeof(m.code)": len(bootimage.NO_CODE_AUTHORITY),
        "CODE_LISTED_MAX": listing.LISTED_MAX,
        "m.code.has_key * 10 + m.code.listed_count": 12,
        "m.code.key.x_and_y[63]": authority.public_key(key)[63],
        "m.code.listed[1].bytes[31]": hashlib.sha256(b"two").digest()[31],
        "m.mode == KEEL_MODE_EL1": 1,
        "m.disabled_checks == (KEEL_CHECK_SCAN | KEEL_CHECK_LOG)": 1,
        "m.console.status": 0x18,
        "m.console.mask": 0x20,
        "m.console.base": BOARD.console.base,
        "m.kernel_offset": 0x30000,
        "m.kernel_text_offset": 0x80000,
        "m.tree_offset": 0x1B0000,  # in the block after the read-only data
        "m.tree_size": 256 << 10,
        "m.kernel.magic == KEEL_KERNEL_MAGIC": 1,
        **{f"m.kernel.{name}": value for name, value in asdict(LAYOUT).items()},
        "m.kernel_sha256[0]": digest[0],
        "m.kernel_sha256[31]": digest[31],
        "m.policy.capacity": authority.CAPACITY_MIN,
        "m.policy.key_is_for_development": 1,
        "m.levels.kind == KEEL_AUTHORITY_DOMAIN && m.levels.domain[4] == 'a'": 1,
        "m.policy.first.bytes[31]": hashlib.sha256(b"a policy").digest()[31],
        "m.policy.key.x_and_y[63]": authority.public_key(authority.development_key())[63],
        "m.denied_count": len(BOARD.denied),
        "m.denied[m.denied_count - 1].start": last.base,
        "m.denied[m.denied_count - 1].end": last.base + last.size,
        "KEEL_ABI_VERSION": image.ABI_VERSION,
        "KEEL_SHARED_SIZE": image.SHARED_SIZE,
        "KEEL_POLICY_SIZE": image.POLICY_SIZE,
        "KEEL_MODE_EL2": bootimage.MODES["el2"],
    }
    checks = ["scan", "log", "scan"]
    packed = pack(
        kernel(text_offset=0x80000),
        disabled_checks=checks,
        policy=b"a policy",
        level_authority=levelauthority.for_manifest("pam"),
        code_authority=listing.for_manifest([b"one", b"two"], key),
    )
    assert as_c_reads(tmp_path, packed[MANIFEST_AT:0x2000], list(expected)) == expected


@pytest.mark.parametrize("text_offset", [0, 0x80000])
def test_a_loader_puts_the_kernel_where_it_must_run(text_offset):
    content = kernel(text_offset=text_offset)
    packed = pack(content)
    kernel_offset = len(packed) - len(content)
    loaded_at, size = image.read_header("the boot image", packed)
    assert packed[kernel_offset:] == content
    assert not any(packed[len(MONITOR) : kernel_offset])
    assert kernel_offset >= MONITOR_SIZE
    assert (loaded_at + kernel_offset) % (2 * MIB) == text_offset
    assert size >= kernel_offset + KERNEL_SIZE + (256 << 10)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not an arm64 Image"),
        (b"\x1f\x8b" + bytes(200), "not an arm64 Image"),
        (header(0, KERNEL_SIZE) + bytes(200), "not built for Keel"),
        (kernel()[:80], "not built for Keel"),
        (kernel()[:0xFFFF], "truncated"),
        (kernel(replace(LAYOUT, abi_version=99)), "built for ABI 99"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_file_is_named(content, cause):
    with pytest.raises(KeelError, match=cause):
        pack(content)


@pytest.mark.parametrize(
    "damage",
    [
        {"gate": 0},
        {"gate": 0x8000},
        {"gate": 0x3800},
        {"vectors": 0x8000},
        {"vectors": 0x1400},
        {"vectors": 0x3000},
        {"shared": 0xA000},
        {"shared": 0xC000},
        {"empty_root": 0x7000},
        {"empty_root": 0x10000},
        {"published_end": 0x8000},
        {"normal_memory_index": 3},
        {"device_memory_index": 8},
    ],
    ids=json.dumps,
)
def test_a_layout_that_would_mislead_the_monitor_is_refused(damage):
    with pytest.raises(KeelError, match="layout is damaged"):
        pack(kernel(replace(LAYOUT, **damage)))


def test_the_denied_ranges_must_fit():
    pack(on=replace(BOARD, denied=BOARD.denied[:1] * 16))
    with pytest.raises(KeelError, match="denies 17 ranges"):
        pack(on=replace(BOARD, denied=BOARD.denied[:1] * 17))


def test_a_release_has_every_check(tmp_path):
    with pytest.raises(KeelError, match="every check on"):
        bootimage.build(tmp_path / "Image", "el2", BOARD, testing=False, disabled_checks=["scan"])
