# SPDX-License-Identifier: BSD-3-Clause
"""Instructions as text."""

import struct
import tempfile
from collections.abc import Sequence

from keel import process
from keel.architecture import ARM64, Architecture


def disassemble(words: Sequence[int], arch: Architecture = ARM64, thumb: bool = False) -> list[str]:
    if not words:
        return []
    with tempfile.NamedTemporaryFile() as file:
        file.write(struct.pack(f"<{len(words)}I", *words))
        file.flush()
        options = ["-D", "-b", "binary", "--no-show-raw-insn", "--no-addresses"]
        options += ["-m", "aarch64" if arch is ARM64 else "arm", *["-Mforce-thumb"] * thumb]
        listing = process.output([arch.tool("objdump"), *options, file.name])
    return [" ".join(line.split()) for line in listing.splitlines() if line.startswith("\t")]
