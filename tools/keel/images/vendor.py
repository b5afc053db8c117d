# SPDX-License-Identifier: BSD-3-Clause
"""The closed files that a board needs. The user brings them; they only work as one set."""

from pathlib import Path

from keel.board import Board, VendorFile
from keel.cache import sha256
from keel.errors import KeelError

DUMMY_SUFFIX = ".dummy"


def find_vendor_files(board: Board, folder: Path | None) -> dict[VendorFile, Path]:
    if folder is None:
        names = ", ".join(file.name for file in board.vendor)
        if names:
            raise KeelError(
                f"{board.name} cannot boot without closed files that Keel may not ship: {names}",
                "put them in a folder and give --vendor DIR; docs/boards.md says where they are",
            )
        return {}
    if not board.vendor:
        raise KeelError(f"{board.name} takes no closed files", "leave out --vendor")
    found = {file: folder / file.name for file in board.vendor}
    if faults := [f"{f.name} {fault}" for f, path in found.items() if (fault := _fault(f, path))]:
        raise KeelError(
            f"in {folder}: {'; '.join(faults)}",
            "take the very files that docs/boards.md names: they only work as a set",
        )
    return found


def make_dummies(board: Board, folder: Path) -> dict[VendorFile, Path]:
    """Of the right sizes, and saying what they are from end to end."""
    if not board.vendor:
        raise KeelError(f"{board.name} takes no closed files", "leave out --dummies")
    made = {file: folder / f"{file.name}{DUMMY_SUFFIX}" for file in board.vendor}
    for file, path in made.items():
        label = f"DUMMY in place of {file.name}. It cannot boot.\n".encode()
        path.write_bytes((label * (file.size // len(label) + 1))[: file.size])
    return made


def _fault(file: VendorFile, path: Path) -> str | None:
    if not path.is_file():
        return "is missing"
    if (size := path.stat().st_size) != file.size:
        return f"has {size} bytes, not {file.size}"
    digest = sha256(path)
    return None if digest == file.sha256 else f"has SHA-256 {digest}, not {file.sha256}"
