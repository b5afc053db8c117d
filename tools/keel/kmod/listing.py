# SPDX-License-Identifier: BSD-3-Clause
"""The modules that a boot allows: in its manifest, and in the guest."""

import hashlib
import struct
from collections.abc import Collection
from pathlib import Path

from keel import authority, cpio
from keel.errors import KeelError
from keel.kmod import files
from keel.options import BootOptions
from keel.user_files import read_file

LISTED_MAX = 64
GUEST_FOLDER = "/lib/modules"

_AUTHORITY = struct.Struct(f"<II64s{32 * LISTED_MAX}s")


def key(options: BootOptions) -> Path | None:
    """Only a test build trusts the development key unasked."""
    if options.module_key or not options.test_monitor:
        return options.module_key
    return authority.development_key("module")


def listed(options: BootOptions, image: Path) -> dict[str, bytes]:
    """By the file's name. The stock kernel takes each as it is."""
    if not options.modules:
        return {}
    if len(options.modules) > LISTED_MAX:
        raise KeelError(
            f"a manifest lists at most {LISTED_MAX} modules", "sign them with `keel kmod sign`"
        )
    kernel, modules = files.Kernel(image, options.architecture), {}
    for path in options.modules:
        if path.name in modules:
            raise KeelError(f"two modules are named {path.name}", "give each --module once")
        if options.mode == "off":
            modules[path.name] = read_file(path, files.SIZE_MAX)
        else:
            modules[path.name] = kernel.prepare(path)
    return modules


def for_manifest(modules: Collection[bytes], trusted: Path | None) -> bytes:
    """struct code_authority."""
    hashes = b"".join(hashlib.sha256(module).digest() for module in modules)
    public = authority.public_key(trusted) if trusted else b""
    return _AUTHORITY.pack(bool(trusted), len(modules), public, hashes)


def write_layer(path: Path, options: BootOptions, image: Path) -> Path:
    archive = cpio.Archive()
    for name, module in listed(options, image).items():
        archive.add_bytes(f"{GUEST_FOLDER}/{name}", module)
    archive.write(path)
    return path
