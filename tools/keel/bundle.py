# SPDX-License-Identifier: BSD-3-Clause
"""A bundle: a folder of one board's images, with a manifest of their hashes and versions."""

import json
import re
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from keel import __version__
from keel.cache import sha256
from keel.errors import KeelError

VERSION = 1
MANIFEST = "bundle.json"
STATUSES = ("built", "booted in QEMU", "booted on hardware")
MAX_MANIFEST_SIZE = 1024 * 1024

FILE_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.+-]{0,99}")


@dataclass(frozen=True)
class Contents:
    """What a bundle says about itself."""

    board: str
    architecture: str
    mode: str
    status: str
    bootable: bool  # false if a closed file is missing or a dummy; it is then never flashed
    options: dict[str, str] = field(default_factory=dict)
    versions: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    qemu: list[str] = field(default_factory=list)  # boots the flashed images, from their folder


@dataclass(frozen=True)
class Part:
    """A file on its way into a bundle."""

    name: str
    about: str
    source: Path


@dataclass(frozen=True)
class Member:
    name: str
    about: str
    size: int
    sha256: str


@dataclass(frozen=True)
class Bundle:
    folder: Path
    contents: Contents
    members: list[Member]

    def holds(self, name: str) -> bool:
        return any(member.name == name for member in self.members)

    def damage(self) -> dict[str, str]:
        """What is wrong with each file that differs from the manifest."""
        found = {member.name: _damage(self.folder / member.name, member) for member in self.members}
        return {name: fault for name, fault in found.items() if fault}

    def verify(self) -> None:
        if damage := self.damage():
            faults = "; ".join(f"{name} {fault}" for name, fault in damage.items())
            raise KeelError(f"{self.folder} is damaged: {faults}", "copy or build it again")


def _damage(path: Path, member: Member) -> str | None:
    if not path.is_file():
        return "is missing"
    if (size := path.stat().st_size) != member.size:
        return f"has {size} bytes, not {member.size}"
    return None if sha256(path) == member.sha256 else "has another SHA-256"


def write_bundle(folder: Path, contents: Contents, parts: Sequence[Part]) -> Bundle:
    """The folder appears whole or not at all. It replaces an earlier bundle, and nothing else."""
    folder = folder.resolve()
    check_replaceable(folder)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".keel-") as scratch:
        staged = Path(scratch, "new")
        staged.mkdir()
        members = []
        for part in parts:
            copy = shutil.copyfile(part.source, staged / part.name)
            members.append(Member(part.name, part.about, copy.stat().st_size, sha256(copy)))
        document = {"version": VERSION, "keel": __version__, **asdict(contents)}
        document["files"] = [asdict(member) for member in members]
        (staged / MANIFEST).write_text(json.dumps(document, indent=2) + "\n")
        read_bundle(staged)
        if folder.exists():
            folder.rename(Path(scratch, "old"))
        staged.rename(folder)
    return Bundle(folder, contents, members)


def check_replaceable(folder: Path) -> None:
    present = {path.name for path in folder.iterdir()} if folder.exists() else set()
    if MANIFEST in present:
        present -= {MANIFEST, *(member.name for member in read_bundle(folder).members)}
    if present:
        raise KeelError(
            f"{folder} holds {min(present)!r}, which is no part of a bundle",
            "name a new or empty folder",
        )


def read_bundle(folder: Path) -> Bundle:
    """Checks the manifest's form. `Bundle.verify` checks the files."""
    if folder.name == MANIFEST and folder.is_file():
        folder = folder.parent
    path = folder / MANIFEST
    if not path.is_file():
        raise KeelError(
            f"{folder} is not a bundle: it has no {MANIFEST}",
            "name a folder that `keel build` made",
        )
    try:
        if path.stat().st_size > MAX_MANIFEST_SIZE:
            raise ValueError(f"it is larger than {MAX_MANIFEST_SIZE} bytes")
        document = json.loads(path.read_bytes())
        if (version := _take(document, "version", int)) != VERSION:
            raise KeelError(
                f"{path} is a bundle of version {version}, and this Keel reads version {VERSION}",
                "use the Keel that built it",
            )
        members = [_member(entry) for entry in _take(document, "files", list)]
        return Bundle(folder.absolute(), _contents(document), members)
    except (ValueError, RecursionError) as error:
        raise KeelError(f"{path}: {error}", "copy or build the bundle again") from error


def _take(table: object, key: str, kind: type) -> Any:
    value = table.get(key) if isinstance(table, dict) else None
    if type(value) is not kind:
        raise ValueError(f"{key!r} is missing, or is not of type {kind.__name__}")
    return value


def _text(table: object, key: str, kind: type = str) -> Any:
    """A string, or a list or table of them, that is safe to show on a terminal."""
    value = _take(table, key, kind)
    items = [value] if kind is str else [*value, *(value.values() if kind is dict else ())]
    if not all(isinstance(item, str) and item.isprintable() for item in items):
        raise ValueError(f"{key!r} holds something other than printable text")
    return value


def _file_name(table: object, key: str) -> str:
    name: str = _take(table, key, str)
    if not FILE_NAME.fullmatch(name):
        raise ValueError(f"{name!r} is not a plain name")
    return name


def _member(entry: object) -> Member:
    name, size = _file_name(entry, "name"), _take(entry, "size", int)
    return Member(name, _text(entry, "about"), size, _text(entry, "sha256"))


def _contents(document: object) -> Contents:
    if (status := _text(document, "status")) not in STATUSES:
        raise ValueError(f"the status {status!r} is none of: {', '.join(STATUSES)}")
    return Contents(
        board=_file_name(document, "board"),
        architecture=_text(document, "architecture"),
        mode=_text(document, "mode"),
        status=status,
        bootable=_take(document, "bootable", bool),
        options=_text(document, "options", dict),
        versions=_text(document, "versions", dict),
        warnings=_text(document, "warnings", list),
        qemu=_text(document, "qemu", list),
    )
