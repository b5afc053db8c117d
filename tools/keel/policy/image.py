# SPDX-License-Identifier: BSD-3-Clause
"""The header of a policy image, and the sections that only the host reads."""

import struct

from keel.errors import KeelError

# monitor/policy/image_format.h defines these.
MAGIC = b"KEELPOLY"
VERSION = 1
SIZE_MAX = 16 << 20
SECTIONS = (
    *("names", "words", "symbol_buckets", "symbols", "users", "roles", "types", "sensitivities"),
    *("categories", "classes", "constraints", "terms", "rule_buckets", "rules", "ioctls"),
    *("ranges", "initial_sids", "notes", "booleans", "dormant", "binary"),
)
_HEADER = struct.Struct(f"<8sIIQII{2 * len(SECTIONS)}I20H")
_MLS = 0x1

REMEDY = "make an image with `keel policy compile`"


class Image:
    """An image, without the signature that may follow it."""

    def __init__(self, data: bytes, name: str = "the policy") -> None:
        if not data.startswith(MAGIC):
            raise KeelError(f"{name} is not a policy image", REMEDY)
        # First, since another version may have a shorter header.
        stated = data[len(MAGIC) : len(MAGIC) + 4]
        if len(stated) == 4 and (version := int.from_bytes(stated, "little")) != VERSION:
            raise KeelError(
                f"{name} is a policy image of version {version}, "
                f"and this Keel reads version {VERSION}",
                REMEDY,
            )
        if len(data) < _HEADER.size:
            raise KeelError(f"{name} is truncated", REMEDY)
        _, _, size, serial, flags, _, *rest = _HEADER.unpack_from(data)
        if size > len(data):
            raise KeelError(f"{name} is truncated: {len(data):,} of {size:,} bytes", REMEDY)
        self.name = name
        self.data = data[:size]
        self.serial: int = serial
        self.mls = bool(flags & _MLS)
        self.takes_modules = bool(rest[2 * len(SECTIONS)])
        self._spans = {part: rest[2 * i : 2 * i + 2] for i, part in enumerate(SECTIONS)}
        if any(offset + length > size for offset, length in self._spans.values()):
            raise KeelError(f"{name} is malformed: a section lies outside it", REMEDY)

    def with_serial(self, serial: int) -> "Image":
        fields = _HEADER.unpack_from(self.data)
        header = _HEADER.pack(*fields[:3], serial, *fields[4:])
        return Image(header + self.data[_HEADER.size :], self.name)

    def section(self, part: str) -> bytes:
        offset, length = self._spans[part]
        return self.data[offset : offset + length]

    def note(self, offset: int) -> str:
        return self.section("notes")[offset:].partition(b"\0")[0].decode(errors="replace")

    def booleans(self) -> dict[str, bool]:
        records = struct.iter_unpack("<II", self.section("booleans"))
        return dict(sorted((self.note(note), bool(value)) for note, value in records))


def binary_policy(image: bytes) -> bytes:
    """The same policy in Linux's format."""
    return Image(image).section("binary")
