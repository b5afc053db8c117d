# SPDX-License-Identifier: BSD-3-Clause
"""U-Boot's legacy images: a script, or ARMv7 code for U-Boot or QEMU to run at one address."""

import struct
import zlib

_HEADER = struct.Struct(">7I4B32s")
_MAGIC = 0x27051956
# The system, the architecture, the kind and the compression.
_ARM_KERNEL = (5, 2, 2, 0)
_SCRIPT = (5, 2, 6, 0)

HEADER_SIZE = _HEADER.size


def wrap(code: bytes, address: int) -> bytes:
    """Loaded HEADER_SIZE bytes below `address`, the result runs where it lies."""
    return _image(code, address, _ARM_KERNEL)


def script(commands: str) -> bytes:
    """For U-Boot's `source`, on any architecture."""
    text = commands.encode()
    return _image(struct.pack(">II", len(text), 0) + text, 0, _SCRIPT)


def _image(code: bytes, address: int, kind: tuple[int, ...]) -> bytes:
    def header(checksum: int) -> bytes:
        words = (_MAGIC, checksum, 0, len(code), address, address, zlib.crc32(code))
        return _HEADER.pack(*words, *kind, b"Keel")

    return header(zlib.crc32(header(0))) + code
