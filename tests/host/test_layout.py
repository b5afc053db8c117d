# SPDX-License-Identifier: BSD-3-Clause
import contextlib
import itertools
import random
import struct

import pytest

from keel.architecture import ARMV7
from keel.board import Region, load_board
from keel.errors import KeelError
from keel.firmware import pack_flash
from keel.layout import MIB, ImageHeader, Layout, read_image_header


def virt(size=1024 * MIB):
    board = load_board("qemu-virt")
    layout = Layout(Region("RAM", board.ram_base, size))
    for region in board.reserved:
        layout.reserve(region)
    return layout


def test_an_image_that_grows_moves_past_the_secure_worlds_shared_memory():
    assert virt().place("image", 29 * MIB, offset=MIB).base == 0x4030_0000
    assert virt().place("image", 29 * MIB + 1, offset=MIB).base == 0x4230_0000


def test_an_overlap_names_both_parts():
    with pytest.raises(KeelError, match=r"loader \(0x41ff0000-0x42010000\) overlaps OP-TEE's"):
        virt().reserve(Region("loader", 0x41FF_0000, 0x2_0000))


def test_a_fixed_part_outside_ram_is_named():
    with pytest.raises(KeelError, match=r"(?s)U-Boot .* outside RAM.*--memory"):
        virt(512 * MIB).reserve(Region("U-Boot", 0x6000_0000, MIB))


def test_an_oversize_part_is_named_with_what_is_in_its_way():
    with pytest.raises(KeelError, match=r"(?s)initramfs \(991.0 MiB\) is too large.*OP-TEE"):
        virt().place("initramfs", 991 * MIB)


def test_placed_parts_are_aligned_in_ram_and_apart():
    rng = random.Random(2)
    for _ in range(100):
        layout = virt(256 * MIB)
        parts = list(layout.regions)
        for _ in range(8):
            size, offset = rng.randrange(1, 70 * MIB), rng.randrange(512) * 4096
            with contextlib.suppress(KeelError):
                parts.append(layout.place("part", size, offset))
                assert (parts[-1].base % (2 * MIB), parts[-1].size) == (offset, size)
                assert layout.ram.base <= parts[-1].base < parts[-1].end <= layout.ram.end
        assert len(parts) >= 4
        assert not any(a.overlaps(b) for a, b in itertools.combinations(parts, 2))


def header(text_offset, size, flags=0b1010, magic=b"ARM\x64"):
    return struct.pack("<8xQQQ24x4s4x", text_offset, size, flags, magic)


def test_the_header_gives_offset_and_size(tmp_path):
    (tmp_path / "Image").write_bytes(header(0x8_0000, 9 * MIB))
    assert read_image_header(tmp_path / "Image") == ImageHeader(0x8_0000, 9 * MIB)


@pytest.mark.parametrize("content", [b"", b"\x7fELF" * 99, header(0, 0), header(0, MIB, flags=0)])
def test_other_files_are_not_images(tmp_path, content):
    (tmp_path / "Image").write_bytes(content)
    with pytest.raises(KeelError, match="uncompressed"):
        read_image_header(tmp_path / "Image")


BRANCH = struct.pack("<I", 0xEA00_0010)


def test_keels_armv7_image_has_a_header(tmp_path):
    (tmp_path / "Image").write_bytes(header(0x1_8000, 9 * MIB, 0, b"ARM\x32"))
    assert read_image_header(tmp_path / "Image", ARMV7) == ImageHeader(0x1_8000, 9 * MIB)


def test_nothing_is_placed_below_a_stock_armv7_kernel(tmp_path):
    (tmp_path / "Image").write_bytes(BRANCH * 100)
    wanted = read_image_header(tmp_path / "Image", ARMV7)
    layout = Layout(Region("RAM", 0x4000_0000, 256 * MIB))
    layout.reserve(Region("firmware", 0x4000_0000, 2 * MIB))
    image = layout.place("image", wanted.size, wanted.text_offset, wanted.alignment)
    assert image.base == 0x4100_8000
    assert layout.place("initramfs", MIB).base > image.base


@pytest.mark.parametrize(
    "content",
    [b"", BRANCH + header(0, MIB)[4:], BRANCH * 9 + struct.pack("<I", 0x016F_2818)],
    ids=["empty", "arm64", "zImage"],
)
def test_other_files_are_not_armv7_images(tmp_path, content):
    (tmp_path / "Image").write_bytes(content)
    with pytest.raises(KeelError, match="uncompressed arch/arm/boot/Image"):
        read_image_header(tmp_path / "Image", ARMV7)


def test_the_flash_holds_bl1_then_the_package():
    settings = load_board("qemu-virt").firmware
    assert pack_flash(b"bl1", b"fip", settings).index(b"fip") == settings.fip_offset
    with pytest.raises(KeelError, match="BL1 is 262145 bytes"):
        pack_flash(bytes(settings.fip_offset + 1), b"", settings)
    with pytest.raises(KeelError, match="firmware package"):
        pack_flash(b"", bytes(settings.flash_size), settings)
