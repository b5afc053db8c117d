# SPDX-License-Identifier: BSD-3-Clause
"""Where things are loaded in RAM, computed from their sizes."""

import struct
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from keel.architecture import ARM64, ARMV7, Architecture
from keel.board import Region
from keel.errors import KeelError
from keel.image import ARMV7_TEXT_OFFSET, MAGICS

MIB = 1 << 20
IMAGE_ALIGNMENT = 2 * MIB
ARMV7_ALIGNMENT_AT = 24

_HEADER = struct.Struct("<8xQQQ24x4s4x")
_FLAG_ANY_BASE = 1 << 3

_ZIMAGE_MAGIC = struct.pack("<I", 0x016F2818)
_ARMV7_ALIGNMENT = 16 * MIB  # before Linux 5.11
_ARMV7_BSS_ROOM = 16 * MIB


@dataclass(frozen=True)
class ImageHeader:
    """What an image asks of its loader, as in Linux's Documentation/arm64/booting.rst."""

    text_offset: int
    size: int
    alignment: int = IMAGE_ALIGNMENT


def armv7_alignment(image: bytes) -> int:
    """The boundary from which the text_offset of one of Keel's ARMv7 images counts."""
    asked = struct.unpack_from("<I", image, ARMV7_ALIGNMENT_AT)[0]
    return _ARMV7_ALIGNMENT if asked else IMAGE_ALIGNMENT


def read_image_header(path: Path, arch: Architecture = ARM64) -> ImageHeader:
    remedy = f"give the uncompressed arch/{arch.linux}/boot/Image of Linux 4.6 or later"
    if not path.is_file():
        raise KeelError(f"the kernel {path} is not a file", remedy)
    with path.open("rb") as file:
        start = file.read(_HEADER.size).ljust(_HEADER.size, b"\0")
    text_offset, image_size, flags, magic = _HEADER.unpack(start)
    if arch is ARMV7:
        if magic == MAGICS[ARMV7]:  # one of Keel's own
            size = max(image_size, path.stat().st_size)
            return ImageHeader(text_offset, size, armv7_alignment(start))
        # Linux's has no header. Its first instruction is unconditional, in ARM state.
        if magic == MAGICS[ARM64] or start[0x24:0x28] == _ZIMAGE_MAGIC or start[3] >> 4 != 0xE:
            raise KeelError(f"{path} is not an ARMv7 Image", remedy)
        size = path.stat().st_size + _ARMV7_BSS_ROOM
        return ImageHeader(ARMV7_TEXT_OFFSET, size, _ARMV7_ALIGNMENT)
    if magic != MAGICS[ARM64]:
        raise KeelError(f"{path} is not an arm64 Image", remedy)
    if image_size == 0 or not flags & _FLAG_ANY_BASE:
        raise KeelError(f"{path} gives no size, or runs only at the start of RAM", remedy)
    return ImageHeader(text_offset, max(image_size, path.stat().st_size))


class Layout:
    """One bank of RAM and what it holds so far."""

    def __init__(self, ram: Region) -> None:
        self.ram = ram
        self.regions: list[Region] = []

    def reserve(self, region: Region) -> None:
        """Take a range whose address is fixed."""
        if region.base < self.ram.base or region.end > self.ram.end:
            raise KeelError(
                f"{region} lies outside {self.ram}",
                "give the machine more --memory, or use --firmware none",
            )
        for other in self.regions:
            if region.overlaps(other):
                raise KeelError(
                    f"{region} overlaps {other}",
                    "give the machine more --memory, or correct the board's description",
                )
        self.regions.append(region)

    def avoid(self, regions: Iterable[Region]) -> None:
        """Place nothing in these, which may overlap each other or lie outside RAM."""
        self.regions += filter(self.ram.overlaps, regions)

    def place(
        self, name: str, size: int, offset: int = 0, alignment: int = IMAGE_ALIGNMENT
    ) -> Region:
        """Take the lowest free range that starts `offset` bytes past a boundary.

        What is skipped to reach it is taken too: an ARMv7 kernel sees no RAM below itself.
        """
        for start in sorted([self.ram.base, *(region.end for region in self.regions)]):
            first, base = (-(-start // step) * step for step in (IMAGE_ALIGNMENT, alignment))
            span = Region(name, first, base - first + offset + size)
            if span.end <= self.ram.end and not any(map(span.overlaps, self.regions)):
                self.regions.append(span)
                return Region(name, base + offset, size)
        taken = "".join(f"\n  {region}" for region in sorted(self.regions, key=lambda r: r.base))
        raise KeelError(
            f"{name} ({(offset + size) / MIB:.1f} MiB) is too large for any gap in {self.ram}, "
            f"which holds:{taken}",
            "give the machine more --memory, or make it smaller",
        )
