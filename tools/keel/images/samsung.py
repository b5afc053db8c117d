# SPDX-License-Identifier: BSD-3-Clause
"""Samsung's boot.img: Android's first header, with a DTBH table of device trees at the end."""

import hashlib
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from keel import fdt
from keel.board import Samsung
from keel.errors import KeelError
from keel.fdt import Fdt
from keel.user_files import read_file

MAX_ARGUMENTS = 511

_HEADER = struct.Struct("<8s10I16s512s32s")
_MAGIC = b"ANDROID!"
_TRAILER = b"SEANDROIDENFORCE"
_TABLE = struct.Struct("<4sII")
_TABLE_MAGIC, _TABLE_VERSION = b"DTBH", 2
_ENTRY = struct.Struct("<8I")
_ENTRY_END = 0x20
_MAX_TREES = 64
_MAX_FILE_SIZE = 64 << 20


@dataclass(frozen=True)
class Addresses:
    """S-Boot does not load at these, but they are kept as its own images have them."""

    kernel: int = 0x1000_8000
    ramdisk: int = 0x1100_0000
    second: int = 0x10F0_0000
    tags: int = 0x1000_0100
    name: bytes = b""


@dataclass(frozen=True)
class Entry:
    tree: Fdt
    first_revision: int
    last_revision: int


def read_boot_image(path: Path, settings: Samsung) -> tuple[Addresses, list[Entry]]:
    image = read_file(path, _MAX_FILE_SIZE, "name the right file")
    remedy = "give boot.img, unpacked, from this phone's stock firmware"
    if not image.startswith(_MAGIC) or len(image) < _HEADER.size:
        raise KeelError(f"{path} is not an Android boot image", remedy)
    _, *words, name, _, _ = _HEADER.unpack_from(image)
    kernel_size, kernel, ramdisk_size, ramdisk, second_size, second, tags, page, size, _ = words
    if page != settings.page_size:
        raise KeelError(f"{path} has pages of {page} bytes, not {settings.page_size}", remedy)
    start = sum(part + -part % page for part in (page, kernel_size, ramdisk_size, second_size))
    if start + size > len(image):
        raise KeelError(f"{path} is cut short", remedy)
    entries = _read_table(image[start : start + size], str(path), settings)
    return Addresses(kernel, ramdisk, second, tags, name), entries


def read_trees(path: Path, settings: Samsung) -> list[Entry]:
    """A DTBH table, or one tree: for the revisions that it names, or else for all."""
    content = read_file(path, _MAX_FILE_SIZE, "name the right file")
    if content.startswith(_TABLE_MAGIC):
        return _read_table(content, str(path), settings)
    return [entry_for(Fdt(content, str(path)))]


def entry_for(tree: Fdt) -> Entry:
    first, last = (tree.number("/", f"model_info-hw_rev{end}") for end in ("", "_end"))
    return Entry(tree, (first or 0) & 0xFFFF_FFFF, 255 if last is None else last & 0xFFFF_FFFF)


def pack_table(entries: Sequence[Entry], settings: Samsung) -> bytes:
    page = settings.page_size
    table = _TABLE.pack(_TABLE_MAGIC, _TABLE_VERSION, len(entries))
    offset = len(_padded(bytes(_TABLE.size + _ENTRY.size * len(entries) + 4), page))
    trees = [_padded(entry.tree.blob(), page) for entry in entries]
    for entry, tree in zip(entries, trees, strict=True):
        model = settings.chip, settings.platform, settings.subtype
        revisions = entry.first_revision, entry.last_revision
        table += _ENTRY.pack(*model, *revisions, offset, len(tree), _ENTRY_END)
        offset += len(tree)
    return _padded(table + bytes(4), page) + b"".join(trees)


def pack_boot_image(
    kernel: bytes, ramdisk: bytes, table: bytes, arguments: str, at: Addresses, settings: Samsung
) -> bytes:
    parts = kernel, ramdisk, b"", table
    identity = hashlib.sha1(usedforsecurity=False)
    for part in parts:
        identity.update(part + struct.pack("<I", len(part)))
    words = len(kernel), at.kernel, len(ramdisk), at.ramdisk, 0, at.second, at.tags
    texts = at.name, arguments.encode(), identity.digest()
    header = _HEADER.pack(_MAGIC, *words, settings.page_size, len(table), 0, *texts)
    image = b"".join(_padded(part, settings.page_size) for part in (header, *parts)) + _TRAILER
    if len(image) > settings.max_size:
        raise KeelError(
            f"boot.img would have {len(image)} bytes (kernel {len(kernel)}, ramdisk "
            f"{len(ramdisk)}, trees {len(table)}), and its partition has {settings.max_size}",
            "give a smaller --kernel or --initrd, or --add less",
        )
    return image


def _read_table(table: bytes, name: str, settings: Samsung) -> list[Entry]:
    remedy = "give this phone's own stock boot.img, or its tree with --dtb"
    magic, version, count = _TABLE.unpack(table[: _TABLE.size].ljust(_TABLE.size, b"\0"))
    if magic != _TABLE_MAGIC:
        raise KeelError(f"{name} has no DTBH table", remedy)
    if version != _TABLE_VERSION:
        raise KeelError(f"{name} has a DTBH table of version {version}, not 2", remedy)
    rows = table[_TABLE.size :][: count * _ENTRY.size]
    if not 0 < count <= _MAX_TREES or len(rows) < count * _ENTRY.size:
        raise KeelError(f"the DTBH table of {name} is damaged: it counts {count} trees", remedy)
    entries = []
    for *model, first, last, offset, size, _ in _ENTRY.iter_unpack(rows):
        if model != [settings.chip, settings.platform, settings.subtype]:
            found = "chip {}, platform {:#x}, subtype {:#x}".format(*model)
            raise KeelError(f"{name} is for another device: {found}", remedy)
        blob = table[offset : offset + min(size, fdt.MAX_SIZE)]
        entries.append(Entry(Fdt(blob, f"for revision {first} in {name}"), first, last))
    return entries


def _padded(part: bytes, page: int) -> bytes:
    return part + bytes(-len(part) % page)
