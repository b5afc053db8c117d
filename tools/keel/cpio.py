# SPDX-License-Identifier: BSD-3-Clause
"""Archives in the `newc` format that Linux unpacks. Equal contents give equal bytes."""

import os
import stat
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import BinaryIO

from keel.errors import KeelError

_MAGIC = b"070701"
_HEADER_SIZE = len(_MAGIC) + 13 * 8
_TRAILER = "TRAILER!!!"
_MAX_FILE_SIZE = (1 << 32) - 1


@dataclass(frozen=True)
class _Member:
    mode: int
    content: bytes | Path = b""
    device: tuple[int, int] = (0, 0)

    @property
    def size(self) -> int:
        return len(self.content) if isinstance(self.content, bytes) else self.content.stat().st_size


class Archive:
    """Files by their absolute path in the guest. Parents are implied, and root owns everything."""

    def __init__(self) -> None:
        self._members: dict[PurePosixPath, _Member] = {}

    @property
    def content_size(self) -> int:
        return sum(member.size for member in self._members.values())

    def add_directory(self, name: str, mode: int = 0o755) -> None:
        self._add(name, _Member(stat.S_IFDIR | mode))

    def add_bytes(self, name: str, content: bytes, mode: int = 0o644) -> None:
        self._add(name, _Member(stat.S_IFREG | mode, content))

    def add_symlink(self, name: str, target: str) -> None:
        self._add(name, _Member(stat.S_IFLNK | 0o777, os.fsencode(target)))

    def add_character_device(self, name: str, major: int, minor: int) -> None:
        self._add(name, _Member(stat.S_IFCHR | 0o600, device=(major, minor)))

    def add_path(self, name: str, source: Path) -> None:
        """Copy a file or a tree. `source` itself is followed; links within a tree stay links."""
        if source.is_dir():
            self.add_directory(name)
            for child in source.iterdir():
                if child.is_symlink():
                    self.add_symlink(f"{name}/{child.name}", os.readlink(child))
                else:
                    self.add_path(f"{name}/{child.name}", child)
        elif source.is_file() and source.stat().st_size <= _MAX_FILE_SIZE:
            mode = 0o755 if source.stat().st_mode & 0o111 else 0o644
            self._add(name, _Member(stat.S_IFREG | mode, source))
        else:
            raise KeelError(
                f"cannot put {source} in the guest", "name a directory, or a file under 4 GiB"
            )

    def write(self, path: Path) -> None:
        with path.open("wb") as file:
            for inode, (name, member) in enumerate(sorted(self._members.items()), start=1):
                # The leading dot keeps any name from being taken for the trailer.
                _write_member(file, inode, f".{name}", member)
            _write_member(file, 0, _TRAILER, _Member(0))

    def _add(self, name: str, member: _Member) -> None:
        path = PurePosixPath("/", name.lstrip("/"))
        claims = [(parent, _Member(stat.S_IFDIR | 0o755)) for parent in path.parents]
        for place, wanted in [*claims, (path, member)]:
            present = self._members.setdefault(place, wanted)
            if stat.S_ISDIR(present.mode) != stat.S_ISDIR(wanted.mode):
                raise KeelError(
                    f"{place} would be both a file and a directory in the guest",
                    "choose another destination for one of them",
                )
        self._members[path] = member


def _padding(length: int) -> bytes:
    return bytes(-length % 4)


def _write_member(file: BinaryIO, inode: int, name: str, member: _Member) -> None:
    content = member.content if isinstance(member.content, bytes) else member.content.read_bytes()
    path = os.fsencode(name) + b"\0"
    fields = (inode, member.mode, 0, 0, 1, 0, len(content), 0, 0, *member.device, len(path), 0)
    header = _MAGIC + b"".join(b"%08x" % field for field in fields) + path
    file.writelines((header, _padding(len(header)), content, _padding(len(content))))


def members(path: Path) -> Iterator[tuple[str, int]]:
    """The absolute name and the mode of each member of an archive."""
    return ((name, mode) for name, mode, _ in _extents(path))


def without(path: Path, prefixes: tuple[str, ...], result: Path) -> Path:
    """Copy an archive, but for the members whose absolute names start so."""
    return _copy(path, lambda name: not name.startswith(prefixes), result)


def only(path: Path, trees: Sequence[str], result: Path) -> Path:
    """Copy these files and trees of an archive, with the directories above them."""
    inside = tuple(f"{tree}/" for tree in trees)
    above = {str(parent) for tree in trees for parent in PurePosixPath(tree).parents}
    return _copy(path, lambda name: name in above or f"{name}/".startswith(inside), result)


def _copy(path: Path, wanted: Callable[[str], bool], result: Path) -> Path:
    content, end = memoryview(path.read_bytes()), 0
    with result.open("wb") as file:
        for name, _, next_member in _extents(path):
            if wanted(name):
                file.write(content[end:next_member])
            end = next_member
        file.write(content[end:])
    return result


def _extents(path: Path) -> Iterator[tuple[str, int, int]]:
    """Each member's name, its mode and where it ends."""
    with path.open("rb") as file:
        while (header := file.read(_HEADER_SIZE)).startswith(_MAGIC):
            fields = [int(header[at : at + 8], 16) for at in range(len(_MAGIC), _HEADER_SIZE, 8)]
            mode, size, name_size = fields[1], fields[6], fields[11]
            name = os.fsdecode(file.read(name_size)[:-1])
            if name == _TRAILER:
                return
            end = file.seek(-(_HEADER_SIZE + name_size) % 4 + size + -size % 4, os.SEEK_CUR)
            yield str(PurePosixPath("/", name)), mode, end
    raise KeelError(f"{path} is not a whole cpio archive", "make it with `cpio -o -H newc`")
