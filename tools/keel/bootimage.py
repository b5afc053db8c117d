# SPDX-License-Identifier: BSD-3-Clause
"""Packs the monitor, its manifest and the kernel into one Image. docs/abi.md has the format."""

import hashlib
import struct
from collections.abc import Sequence
from pathlib import Path

from keel import authority, cache, image, monitor
from keel.architecture import ARMV7
from keel.board import MAX_DENIED, Board, Console
from keel.errors import KeelError
from keel.layout import ARMV7_ALIGNMENT_AT, armv7_alignment

MANIFEST_VERSION = 1
MODES = {"el1": 1, "el2": 2}
NO_LEVEL_AUTHORITY = bytes(136)  # a struct keel_authority
NO_CODE_AUTHORITY = bytes(2120)  # a struct code_authority
CHECKS = {
    "hidden-memory": 1 << 1,
    "stage2": 1 << 2,
    "log": 1 << 3,
    "scan": 1 << 4,
    "rights": 1 << 5,
    "mediator": 1 << 8,
}

_CONSOLE_OFFSET = 24
_ZIMAGE_END = 0x2C
TREE_SIZE = 256 << 10
_KERNEL_ALIGNMENT = 2 << 20
_MONITOR_ALIGNMENT = 64 << 10


def _align_up(value: int, size: int) -> int:
    return -(-value // size) * size


def pack(
    monitor_binary: bytes,
    kernel: bytes,
    mode: str,
    board: Board,
    *,
    kernel_name: str,
    disabled_checks: Sequence[str] = (),
    policy: bytes | None = None,
    policy_key: Path | None = None,
    level_authority: bytes = NO_LEVEL_AUTHORITY,
    code_authority: bytes = NO_CODE_AUTHORITY,
) -> bytes:
    is_armv7 = board.architecture is ARMV7
    if is_armv7:
        image.read_layout(kernel_name, kernel)  # a stock kernel has no header there
    kernel_text_offset, kernel_size = image.read_header(kernel_name, kernel, board.architecture)
    layout = image.read_layout(kernel_name, kernel)
    if len(board.denied) > MAX_DENIED:
        raise KeelError(
            f"{board.name} denies {len(board.denied)} ranges, and the limit is {MAX_DENIED}",
            "merge ranges that are next to each other",
        )

    manifest_offset, monitor_size = struct.unpack_from("<II", monitor_binary, image.HEADER.size)
    kernel_offset = _align_up(monitor_size, _MONITOR_ALIGNMENT)
    if is_armv7:
        kernel_offset += kernel_text_offset  # Linux builds its first tables below its Image
    if board.samsung:
        # S-Boot reads no header, so the kernel is placed to suit where it puts the image.
        slack = kernel_text_offset - board.samsung.text_offset - kernel_offset
        kernel_offset += slack % _KERNEL_ALIGNMENT
    # Linux maps the whole block around the tree, which therefore may hold no read-only data.
    clear = _align_up(kernel_text_offset + layout.rodata_end, _KERNEL_ALIGNMENT)
    tree_offset = kernel_offset + _align_up(
        max(kernel_size, clear - kernel_text_offset), image.PAGE_SIZE
    )
    manifest = b"".join(
        [
            struct.pack("<8sII", b"KEELMFNT", MANIFEST_VERSION, MODES[mode]),
            struct.pack("<I4x", sum({CHECKS[name] for name in disabled_checks})),
            board.console.uart.pack(board.console.base),
            struct.pack("<4Q", kernel_offset, kernel_text_offset, tree_offset, TREE_SIZE),
            layout.pack(),
            hashlib.sha256(kernel).digest(),
            authority.for_manifest(policy, policy_key),
            level_authority,
            struct.pack("<Q", len(board.denied)),
            *(struct.pack("<QQ", item.base, item.base + item.size) for item in board.denied),
            bytes(16 * (MAX_DENIED - len(board.denied))),
            code_authority,
        ]
    )

    packed = bytearray(monitor_binary.ljust(kernel_offset, b"\0") + kernel)
    packed[manifest_offset : manifest_offset + len(manifest)] = manifest
    # The boot loader then puts the kernel just where it must run, and nothing is moved.
    alignment = armv7_alignment(kernel) if is_armv7 else _KERNEL_ALIGNMENT
    text_offset = (kernel_text_offset - kernel_offset) % alignment
    struct.pack_into("<QQ", packed, 8, text_offset, tree_offset + TREE_SIZE)
    if is_armv7:
        struct.pack_into("<I", packed, _ZIMAGE_END, len(packed))
        asked = slice(ARMV7_ALIGNMENT_AT, ARMV7_ALIGNMENT_AT + 4)
        packed[asked] = kernel[asked]
    return bytes(packed)


def with_console(packed: bytes, console: Console) -> bytes:
    """The same boot image, but for the UART on which its monitor says why it stops."""
    start = int.from_bytes(packed[image.HEADER.size : image.HEADER.size + 4], "little")
    if not packed.startswith(struct.pack("<8sI", b"KEELMFNT", MANIFEST_VERSION), start):
        raise KeelError("the image has no manifest of this version", "build it again")
    uart = console.uart.pack(console.base)
    return packed[: start + _CONSOLE_OFFSET] + uart + packed[start + _CONSOLE_OFFSET + len(uart) :]


def build(
    kernel_image: Path,
    mode: str,
    board: Board,
    *,
    testing: bool,
    disabled_checks: Sequence[str] = (),
    policy: bytes | None = None,
    policy_key: Path | None = None,
    level_authority: bytes = NO_LEVEL_AUTHORITY,
    code_authority: bytes = NO_CODE_AUTHORITY,
) -> Path:
    if disabled_checks and not testing:
        raise KeelError("a release monitor has every check on", "leave out --release")
    built = monitor.build(mode, testing=testing, arch=board.architecture)
    packed = pack(
        (built / "monitor.bin").read_bytes(),
        kernel_image.read_bytes(),
        mode,
        board,
        kernel_name=str(kernel_image),
        disabled_checks=disabled_checks,
        policy=policy,
        policy_key=policy_key,
        level_authority=level_authority,
        code_authority=code_authority,
    )

    def make(build: cache.Build) -> None:
        (build.out / "Image").write_bytes(packed)
        build.manifest.update(mode=mode, board=board.name, testing=testing, monitor=built.name)

    return cache.entry("boot-image", [packed], make, title="packing the boot image") / "Image"
