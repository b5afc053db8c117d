# SPDX-License-Identifier: BSD-3-Clause
"""The C files of each program that handles apps."""

from pathlib import Path

from keel.paths import SOURCE_ROOT
from keel.policy import build

USERSPACE = SOURCE_ROOT / "userspace"
MODULE = USERSPACE / "module"
MANAGER = USERSPACE / "package-manager"
SERVICE = USERSPACE / "service"
HOST_LIBRARIES = ("-lexpat", "-lpcre2-8")


def _all(folder: Path) -> list[Path]:
    return sorted(folder.glob("*.c"))


def headers() -> list[Path]:
    folders = (MODULE, MANAGER, SERVICE, USERSPACE / "zygote")
    ours = [path for folder in folders for path in sorted(folder.glob("*.h"))]
    return [*ours, *build.HEADERS, *build.engine_headers()]


def readers() -> list[Path]:
    """Everything that reads an app's files. It changes nothing, so the host runs it too."""
    manager = (MANAGER / f"{name}.c" for name in ("manifest", "package", "plan", "record"))
    return [*_all(MODULE), *manager, *build.engine_sources()]


def checker() -> list[Path]:
    return [*_all(USERSPACE / "app-checker"), *readers()]


def guest_programs() -> dict[str, list[Path]]:
    client = [MODULE / "memory.c", MODULE / "source.c", *_all(SERVICE)]
    return {
        "pm": sorted({*_all(MANAGER), *readers(), *client}),
        "pm-label": [*_all(USERSPACE / "pm-label"), *client],
        "zygote": [*_all(USERSPACE / "zygote"), MANAGER / "record.c", MANAGER / "store.c", *client],
    }
