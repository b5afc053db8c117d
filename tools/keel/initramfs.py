# SPDX-License-Identifier: BSD-3-Clause
"""One boot's initramfs: the layers, then the user's files and the command."""

import os
import posixpath
import shutil
import stat
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from keel import cpio
from keel.errors import KeelError
from keel.layout import MIB

MAX_COMMAND_SIZE = 1 * MIB
MAX_ARGUMENT_SIZE = 128 * 1024 - 1  # Linux's MAX_ARG_STRLEN
_MOUNT_POINTS = ("/proc", "/sys", "/dev")
_KERNEL_ALLOWANCE = 96 * MIB


@dataclass(frozen=True)
class GuestFile:
    """A host file or tree to put in the guest. As with cp, a directory receives it by name."""

    source: Path
    destination: str = "/"

    @classmethod
    def parse(cls, text: str) -> "GuestFile":
        """Read FILE[:DEST]. A name that exists is taken whole, colons and all."""
        source, colon, destination = text.rpartition(":")
        if not colon or os.path.exists(text):
            source, destination = text, "/"
        if not os.path.exists(source):
            raise KeelError(f"--add: {source!r} does not exist", "give --add FILE[:DEST]")
        return cls(Path(source), destination)

    def place(self, directories: set[str]) -> str:
        path = posixpath.normpath("/" + self.destination.lstrip("/"))
        if path in directories or self.destination.endswith("/"):
            path = posixpath.join(path, os.path.basename(os.path.abspath(self.source)))
        if any(f"{path}/".startswith(f"{point}/") for point in _MOUNT_POINTS):
            raise KeelError(
                f"--add: {path} would be hidden by a mount",
                f"choose a destination outside {', '.join(_MOUNT_POINTS)}",
            )
        return path


def encode_command(command: Sequence[str]) -> bytes:
    """Each argument and a NUL: no shell reads it, so nothing needs quoting."""
    arguments = [os.fsencode(argument) for argument in command]
    if not arguments or any(b"\0" in argument for argument in arguments):
        raise KeelError("the command is empty or holds a NUL", "give a program and its arguments")
    encoded = b"".join(argument + b"\0" for argument in arguments)
    if len(encoded) > MAX_COMMAND_SIZE or max(map(len, arguments)) > MAX_ARGUMENT_SIZE:
        raise KeelError(
            "the command is too long: the limits are 128 KiB for an argument and 1 MiB in all",
            "put it in a script, and pass that with --add",
        )
    return encoded


def write_initramfs(
    path: Path,
    layers: Sequence[Path],
    files: Sequence[GuestFile],
    command: Sequence[str],
    *,
    shell: bool,
    memory: int,
) -> None:
    top = cpio.Archive()
    if files:
        members = [member for layer in layers for member in cpio.members(layer)]
        directories = {"/"} | {name for name, mode in members if stat.S_ISDIR(mode)}
        for file in files:
            top.add_path(file.place(directories), file.source)
    top.add_bytes("/etc/keel/command", encode_command(command))
    if shell:
        top.add_bytes("/etc/keel/shell", b"")

    # The archive stays in RAM while it is unpacked, into at most half of what is left.
    size = top.content_size + sum(layer.stat().st_size for layer in layers)
    needed = 3 * size + _KERNEL_ALLOWANCE
    if needed > memory:
        raise KeelError(
            f"the guest's files ({size // MIB} MiB) are too large for {memory // MIB} MiB of RAM",
            f"give --memory {needed // MIB + 1} or more, or add fewer files",
        )
    top.write(path)
    last = path.rename(path.with_suffix(".top"))
    with path.open("wb") as whole:
        for layer in (*layers, last):
            with layer.open("rb") as part:
                shutil.copyfileobj(part, whole)
            whole.write(bytes(-whole.tell() % 4))
    last.unlink()
