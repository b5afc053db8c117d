# SPDX-License-Identifier: BSD-3-Clause
"""U-Boot's legacy image: how both U-Boot and QEMU are told to run ARMv7 code at one address."""

import struct
import zlib

_HEADER = struct.Struct(">7I4B32s")
_MAGIC = 0x27051956
_LINUX_ARM_KERNEL_UNCOMPRESSED = (5, 2, 2, 0)

HEADER_SIZE = _HEADER.size


def wrap(code: bytes, address: int) -> bytes:
    """Loaded HEADER_SIZE bytes below `address`, the result runs where it lies."""

    def header(checksum: int) -> bytes:
        words = (_MAGIC, checksum, 0, len(code), address, address, zlib.crc32(code))
        return _HEADER.pack(*words, *_LINUX_ARM_KERNEL_UNCOMPRESSED, b"Keel")

    return header(zlib.crc32(header(0))) + code
