# SPDX-License-Identifier: BSD-3-Clause
"""A .kapp file: an app's files, a certificate and a signature. docs/apps.md has the format."""

import os
import re
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from keel.apps import checker
from keel.apps.signer import Signer
from keel.errors import KeelError

MAGIC = b"KAPP"
VERSION = 1
SUFFIX = ".kapp"
CONTENT_SIZE_MAX = 224 << 20  # leaves room for every path within pm's 256 MiB
FILES_MAX = 16384
PATH_LENGTH_MAX = 1023
PATH_DEPTH_MAX = 32
_UNRUNNABLE_SCRIPT = re.compile(rb"\xef\xbb\xbf#!|#![^\n]*\r")


@dataclass(frozen=True)
class Member:
    path: bytes
    content: bytes
    executable: bool = False


def _number(value: int) -> bytes:
    return struct.pack("<I", value)


def _sized(data: bytes) -> bytes:
    return _number(len(data)) + data


def assemble(members: Sequence[Member], signer: Signer) -> bytes:
    """The signed package of exactly these files, unchecked."""
    parts = [MAGIC, _number(VERSION), _number(signer.is_development), _sized(signer.certificate)]
    parts.append(_number(len(members)))
    for member in members:
        parts += [_number(member.executable), _sized(member.path), _sized(member.content)]
    body = b"".join(parts)
    return body + signer.sign(body)


def _files(folder: Path, depth: int = 1) -> Iterator[Path]:
    """Links are followed. Hidden files and earlier packages are left out."""
    for path in folder.iterdir():
        if path.name.startswith(".") or path.suffix == SUFFIX:
            continue
        if path.is_file():
            yield path
        elif not path.is_dir():
            raise KeelError(f"{path} is neither a file nor a folder", "remove it")
        elif depth < PATH_DEPTH_MAX:
            yield from _files(path, depth + 1)
        else:
            raise KeelError(
                f"{path} is nested deeper than the limit of {PATH_DEPTH_MAX}",
                "flatten the folders, or remove a link that loops",
            )


def members(folder: Path) -> list[Member]:
    found: list[Member] = []
    size = 0
    for path in _files(folder):
        name, status = os.fsencode(path.relative_to(folder)), path.stat()
        size += status.st_size
        if len(name) > PATH_LENGTH_MAX:
            raise KeelError(f"{path} is over the limit of {PATH_LENGTH_MAX} bytes", "shorten it")
        if size > CONTENT_SIZE_MAX or len(found) == FILES_MAX:
            raise KeelError(
                f"{folder} has more than {FILES_MAX:,} files or {CONTENT_SIZE_MAX >> 20} MiB",
                "keep only the app's own files in it",
            )
        found.append(Member(name, path.read_bytes(), bool(status.st_mode & 0o100)))
    return sorted(found, key=lambda member: member.path)


def pack(folder: Path, signer: Signer) -> bytes:
    """Check, pack and sign an app. The same files and key give the same bytes."""
    checker.check_app(folder)
    files, key = members(folder), signer.key.read_bytes()
    for member in files:
        path = folder / os.fsdecode(member.path)
        if member.content == key:
            raise KeelError(f"{path} is the signing key", "move it out of the app's folder")
        if member.executable and _UNRUNNABLE_SCRIPT.match(member.content):
            raise KeelError(
                f"Linux cannot run {path}: it has a BOM or CRLF", "save it with LF and no BOM"
            )
    return assemble(files, signer)
