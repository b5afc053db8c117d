# SPDX-License-Identifier: BSD-3-Clause
"""Where a loader puts a boot image, and the U-Boot commands that start it there."""

from pathlib import Path

from keel import uimage
from keel.architecture import ARM64, ARMV7, Architecture
from keel.board import Region
from keel.layout import MIB, Layout, read_image_header

U_BOOT_FAILED = "U-Boot could not start the image"
TREE_ROOM = 4 * MIB


def place_image(
    layout: Layout, arch: Architecture, name: str, image: Path, folder: Path
) -> tuple[Region, Path]:
    """Where the image goes, and the file that a loader takes for it, made in `folder` if new."""
    header = read_image_header(image, arch)
    if arch is ARM64:
        return layout.place(name, header.size, header.text_offset), image
    offset = (header.text_offset - uimage.HEADER_SIZE) % header.alignment
    region = layout.place(name, uimage.HEADER_SIZE + header.size, offset, header.alignment)
    wrapped = folder / f"u{image.name}"
    wrapped.write_bytes(uimage.wrap(image.read_bytes(), region.base + uimage.HEADER_SIZE))
    return region, wrapped


def u_boot_steps(
    layout: Layout, arch: Architecture, image: Region, initramfs: Region | None, tree: int
) -> list[str]:
    """For files that are in RAM."""
    in_place = (1 << arch.bits) - 1
    command, tree_limit = "booti", in_place
    if arch is ARMV7:
        # Firmware may leave the tree below the kernel, where an ARMv7 kernel sees no RAM.
        command, tree_limit = "bootm", layout.place("the device tree", TREE_ROOM).end
    files = f"{initramfs.base:#x}:{initramfs.size:#x}" if initramfs else "-"
    return [
        f"setenv fdt_high {tree_limit:#x}",
        f"setenv initrd_high {in_place:#x}",
        f"{command} {image.base:#x} {files} {tree:#x}",
        f"echo {U_BOOT_FAILED}",
    ]
