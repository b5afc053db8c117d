# SPDX-License-Identifier: BSD-3-Clause
"""Reads an Image's header, and the layout that a kernel built for Keel puts after it."""

import struct
from dataclasses import astuple, dataclass

from keel.architecture import ARM64, ARMV7, Architecture
from keel.errors import KeelError

ABI_VERSION = 1
PAGE_SIZE = 4096
SHARED_SIZE = 0x4000
POLICY_SIZE = 0x31000

HEADER = struct.Struct("<8xQQ32x4s4x")
_LAYOUT = struct.Struct("<8s14I")
_LAYOUT_MAGIC = b"KEELKRNL"
BRANCH_REACH = 128 << 20
_BRANCH_REACH_ARMV7 = 32 << 20
# A kernel built for Keel has arm64's header on ARMv7 too.
MAGICS = {ARM64: b"ARM\x64", ARMV7: b"ARM\x32"}
ARMV7_TEXT_OFFSET = 0x8000


@dataclass(frozen=True)
class Layout:
    """struct keel_kernel_layout, after its magic number."""

    abi_version: int
    text_start: int
    text_end: int
    rodata_end: int
    published_start: int
    published_end: int
    vectors: int
    gate: int
    shared: int
    empty_root: int
    normal_memory_index: int
    device_memory_index: int
    policy: int
    split: int = 0  # ARMv7 only

    def pack(self) -> bytes:
        return _LAYOUT.pack(_LAYOUT_MAGIC, *astuple(self))

    def is_sound(self, file_size: int) -> bool:
        """The monitor relies on all of this."""
        text = [(self.gate, PAGE_SIZE)]
        rodata = [
            (self.published_start, self.published_end - self.published_start),
            (self.shared, SHARED_SIZE),
            (self.policy, POLICY_SIZE),
            (self.empty_root, PAGE_SIZE),
        ]
        edges = [self.text_start]
        edges += [edge for start, size in text for edge in (start, start + size)]
        edges += [self.text_end]
        edges += [edge for start, size in sorted(rodata) for edge in (start, start + size)]
        edges += [self.rodata_end]
        return (
            edges == sorted(edges)
            and all(edge % PAGE_SIZE == 0 for edge in edges)
            and self.rodata_end <= min(file_size, BRANCH_REACH)
            and (not self.split or self.text_end <= _BRANCH_REACH_ARMV7)
            and self.text_start <= self.vectors < self.text_end
            and self.vectors % (32 if self.split else 0x800) == 0
            and not self.gate <= self.vectors < self.gate + PAGE_SIZE
            and self.normal_memory_index != self.device_memory_index
            and max(self.normal_memory_index, self.device_memory_index) < 8
        )


def read_header(name: str, image: bytes, arch: Architecture = ARM64) -> tuple[int, int]:
    """An Image's text_offset, and the memory that it needs."""
    text_offset, size, magic = HEADER.unpack(image[: HEADER.size].ljust(HEADER.size, b"\0"))
    if magic != MAGICS[arch] or (arch is ARMV7 and text_offset != ARMV7_TEXT_OFFSET):
        raise KeelError(
            f"{name} is not an {arch} Image",
            f"give the uncompressed arch/{arch.linux}/boot/Image from the kernel's build",
        )
    return text_offset, max(size, len(image))


def find_layout(image: bytes) -> Layout | None:
    """None for a kernel that was not built for Keel."""
    described = image[HEADER.size : HEADER.size + _LAYOUT.size]
    if len(described) < _LAYOUT.size or not described.startswith(_LAYOUT_MAGIC):
        return None
    return Layout(*_LAYOUT.unpack(described)[1:])


def read_layout(name: str, image: bytes) -> Layout:
    layout = find_layout(image)
    remedy = "run `keel hooks install` on its tree, and build it with CONFIG_KEEL=y"
    if layout is None:
        raise KeelError(f"{name} was not built for Keel", remedy)
    if layout.abi_version != ABI_VERSION:
        raise KeelError(
            f"{name} was built for ABI {layout.abi_version}, and this Keel has {ABI_VERSION}",
            remedy,
        )
    if not layout.is_sound(len(image)):
        raise KeelError(f"{name} is truncated, or its layout is damaged: {layout}", remedy)
    return layout
