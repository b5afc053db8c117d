# SPDX-License-Identifier: BSD-3-Clause
"""The C files of each program that handles apps."""

from pathlib import Path

from keel import libkeel
from keel.paths import SOURCE_ROOT
from keel.policy import build

USERSPACE = SOURCE_ROOT / "userspace"
MODULE = USERSPACE / "module"
MANAGER = USERSPACE / "package-manager"
CONTEXT_MANAGER = USERSPACE / "context-manager"
SERVICE = USERSPACE / "service"
HOST_LIBRARIES = ("-lexpat", "-lpcre2-8")


def _all(folder: Path) -> list[Path]:
    return sorted(folder.glob("*.c"))


def headers() -> list[Path]:
    folders: tuple[Path, ...] = (MODULE, MANAGER, CONTEXT_MANAGER, SERVICE)
    folders += (USERSPACE / "zygote", USERSPACE / "app-checker")
    ours = [path for folder in folders for path in sorted(folder.glob("*.h"))]
    return [*ours, *build.HEADERS, *build.engine_headers()]


def readers() -> list[Path]:
    """Everything that reads an app's files. It changes nothing, so the host runs it too."""
    names = (
        "attribute",
        "manifest",
        "package",
        "plan",
        "program",
        "protection",
        "record",
        "wishes",
    )
    manager = (MANAGER / f"{name}.c" for name in names)
    return [*_all(MODULE), *manager, *build.engine_sources()]


def checker() -> list[Path]:
    rights = (CONTEXT_MANAGER / name for name in ("entitlement.c", "table.c"))
    return [*_all(USERSPACE / "app-checker"), *readers(), *rights]


def library() -> list[Path]:
    return [path for path in libkeel.SOURCES if path.suffix == ".c"]


def table_reader() -> list[Path]:
    """What reads the table of services, with its headers."""
    stems = (CONTEXT_MANAGER / "table", MODULE / "memory", MODULE / "source")
    return [stem.with_suffix(suffix) for stem in stems for suffix in (".c", ".h")]


def guest_programs() -> dict[str, list[Path]]:
    text = [MODULE / "memory.c", MODULE / "source.c"]
    client = [*text, *_all(SERVICE)]
    records = [MANAGER / f"{name}.c" for name in ("record", "store", "uids")]
    return {
        "context-manager": [*_all(CONTEXT_MANAGER), *records, *text, *library()],
        "pm": sorted({*_all(MANAGER), *readers(), *client, *library()}),
        "pm-label": [*_all(USERSPACE / "pm-label"), *client],
        "zygote": [*_all(USERSPACE / "zygote"), MANAGER / "record.c", MANAGER / "store.c", *client],
    }
