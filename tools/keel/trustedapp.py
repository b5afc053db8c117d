# SPDX-License-Identifier: BSD-3-Clause
"""The trusted application, built with OP-TEE's kit around the development key for tickets."""

import re
import shutil
from pathlib import Path

from keel import authority, cache, debian, rootfs, toolchain
from keel.errors import KeelError
from keel.paths import SOURCE_ROOT

UUID = "317d5f14-f551-419b-ba08-d7f34801332f"  # KEEL_TA_UUID
SOURCES = SOURCE_ROOT / "capability-vault" / "authority"
INCLUDES = (
    rootfs.MONITOR_INCLUDE,
    SOURCE_ROOT / "monitor" / "policy",
    rootfs.AUTHORITY_SOURCES,
    rootfs.AUTHORITY_SOURCES / "include",
)

_HEADERS = (
    *(rootfs.MONITOR_INCLUDE / "keel" / name for name in ("counter.h", "ticket.h")),
    SOURCE_ROOT / "monitor" / "policy" / "image_format.h",
    rootfs.AUTHORITY_SOURCES / "request.h",
    rootfs.AUTHORITY_SOURCES / "include",
)
# How DER begins a P-256 private key. The number follows.
_PRIVATE_KEY = re.compile(rb"\x30\x77\x02\x01\x01\x04\x20(.{32})", re.DOTALL)


def ticket_key() -> Path:
    return authority.development_key("ticket")


def key_header(key: Path) -> str:
    """ticket_key.h"""
    private = _PRIVATE_KEY.match(authority.openssl("ec", "-in", key, "-outform", "DER"))
    if not private:
        raise KeelError(f"{key} is not a P-256 private key", "delete it, and another is made")
    halves = {"PUBLIC": authority.public_key(key), "PRIVATE": private[1]}
    return "".join(
        f"#define TICKET_KEY_{half} {', '.join(map(hex, number))}\n"
        for half, number in halves.items()
    )


def kit(platform: str) -> Path:
    packages = debian.unpacked("optee-kit", rootfs.OPTEE_ARCHITECTURE)
    return packages / "root/usr/lib/optee-os-dev" / platform


def build(platform: str) -> Path:
    """The signed application for Debian's OP-TEE on that platform."""
    arch, key, folder = rootfs.OPTEE_ARCHITECTURE, ticket_key(), kit(platform)
    packages = debian.unpacked("optee-kit", arch)

    def make(made: cache.Build) -> None:
        (made.scratch / "ticket_key.h").write_text(key_header(key))
        variables = {
            "BINARY": UUID,
            "O": made.scratch,
            "CROSS_COMPILE": arch.cross_compile,
            "TA_DEV_KIT_DIR": folder,
            "TA_SIGN_KEY": folder / "keys" / "default.pem",
            "PYTHON3": "/usr/bin/python3",  # the one that has Debian's python3-cryptography
            "INCLUDES": " ".join(f"-I{path}" for path in (made.scratch, *INCLUDES)),
        }
        made.run(["make", *(f"{name}={value}" for name, value in variables.items())], cwd=SOURCES)
        shutil.copy(made.scratch / f"{UUID}.ta", made.out)
        made.manifest["packages"] = debian.packages(packages)

    inputs: list[cache.Input] = [Path(__file__), platform, packages / cache.MANIFEST, key]
    inputs += [toolchain.version(arch.cross_compile), SOURCES, *_HEADERS]
    title = "building the trusted application"
    return cache.entry("trusted-application", inputs, make, title=title) / f"{UUID}.ta"
