# SPDX-License-Identifier: BSD-3-Clause
"""Reads and writes a file that the user has named."""

import os
from pathlib import Path

from keel.errors import KeelError


def read_file(path: Path, limit: int, remedy: str | None = None) -> bytes:
    """A file, pipe or device, unless it is over the limit."""
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise KeelError(
            f"cannot read {path}: {error.strerror}", remedy or "check the path"
        ) from error
    if len(data) > limit:
        size = f"{limit:,} bytes" if limit % (1 << 20) else f"{limit >> 20} MiB"
        raise KeelError(f"{path} is larger than {size}", remedy or "give a smaller file")
    return data


def spare_key(output: Path, key: Path) -> None:
    if output.resolve() == key.resolve():
        raise KeelError(f"{output} is the key", "give the signed file another name")


def write_whole(path: Path, data: bytes) -> None:
    """Leaves the old file or the new one, whatever happens."""
    real = path.resolve()
    partial = real.parent / f".keel-{os.getpid()}.partial"
    try:
        if path.exists() and not path.is_file():
            path.write_bytes(data)
        else:
            partial.write_bytes(data)
            partial.replace(real)
    except OSError as error:
        raise KeelError(
            f"cannot write {path}: {error.strerror}", "give a file in a folder that you can write"
        ) from error
    finally:
        if os.path.exists(partial):
            partial.unlink()
