# SPDX-License-Identifier: BSD-3-Clause
"""Bundles, tables and images. The images are random bytes."""

import random
import struct
import zlib

from keel.board import PLATFORMS
from keel.bundle import Contents, Part, write_bundle

MIB = 1024 * 1024
IMAGES = {
    "hikey960": ("l-loader.bin", "fip.bin", "hisi-sec_xloader.img"),
    "exynos7420": ("boot.img", "probe.img"),
    "qemu-virt": ("flash.img", "disk.img"),
}


def image(name, seed=0, size=20_000):
    return b"ANDROID!" + random.Random(f"{name} {seed}").randbytes(size - 8)


def bundle(folder, board, *, seed=0, plan=None, **contents):
    sources = folder.with_name(f"{folder.name}-sources")
    sources.mkdir(exist_ok=True)
    for name in IMAGES[board]:
        (sources / name).write_bytes(image(name, seed))
    (sources / "flash.toml").write_text(plan or (PLATFORMS / board / "flash.toml").read_text())
    fields = {"architecture": "arm64", "mode": "el2", "status": "built", "bootable": True}
    parts = [Part(path.name, "made up", path) for path in sorted(sources.iterdir())]
    return write_bundle(folder, Contents(board, **(fields | contents)), parts).folder


def gpt(sizes, block_size):
    entries, start = b"", 256
    for name, size in sizes.items():
        last = start + size // block_size - 1
        entries += struct.pack("<16s16xQQ8x72s", b"\1" * 16, start, last, name.encode("utf-16-le"))
        start = last + 1
    entries = entries.ljust(128 * 128, b"\0")
    header = struct.pack(
        "<8sII4x4x48xQIII", b"EFI PART", 0x10000, 92, 2, 128, 128, zlib.crc32(entries)
    )
    header = header[:16] + struct.pack("<I", zlib.crc32(header)) + header[20:]
    return bytes(block_size) + header.ljust(block_size, b"\0") + entries


def pit(sizes, chip="LSI7420"):
    """For UFS, whose blocks are 4 KiB."""
    table = struct.pack("<II8s8sI", 0x12349876, len(sizes), b"COM_TAR2", chip.encode(), 4)
    for number, (name, size) in enumerate(sizes.items()):
        table += struct.pack("<9I32s64x", 0, 8, number, 5, 1, 0, size // 4096, 0, 0, name.encode())
    return table.ljust(4096, b"\0")
