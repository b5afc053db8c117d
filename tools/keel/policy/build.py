# SPDX-License-Identifier: BSD-3-Clause
"""The host's builds of the policy compiler and of the monitor's engine."""

import platform
from pathlib import Path

from keel import cache, process, toolchain
from keel.errors import KeelError
from keel.paths import SOURCE_ROOT

NATIVE = Path(__file__).parent / "native"
MONITOR = SOURCE_ROOT / "monitor"
ENGINE = MONITOR / "policy"
INCLUDES = [MONITOR / "include", MONITOR / "core", MONITOR / "arch" / "host", ENGINE]
CFLAGS = [
    *("-std=gnu11", "-D_GNU_SOURCE", "-O2", "-Wall", "-Wextra", "-Wshadow", "-Werror"),
    *toolchain.WIDE_TYPES,
    *(f"-I{folder}" for folder in INCLUDES),
]
HEADERS = [
    *(ENGINE / name for name in ("engine.h", "image_format.h")),
    MONITOR / "include" / "keel" / "module.h",
    MONITOR / "core" / "base.h",
]


def engine_sources() -> list[Path]:
    """The part of the monitor that decides: it has no state and calls nothing else."""
    patterns = ("image.c", "context.c", "engine*.c", "module.c", "module_link.c")
    return sorted(path for pattern in patterns for path in ENGINE.glob(pattern))


def libsepol() -> Path:
    """The static library: the shared one hides a policy's tables."""
    path = Path(process.output(["gcc", "-print-file-name=libsepol.a"]).strip())
    if not path.is_absolute():
        raise KeelError("libsepol is not installed", "run: apt-get install libsepol-dev")
    return path


def program(name: str, sources: list[Path], headers: list[Path], flags: list[str]) -> Path:
    """A host program or library, from the cache."""

    def make(build: cache.Build) -> None:
        build.run(["gcc", *CFLAGS, *flags, "-o", build.out / name, *sources])

    inputs: list[cache.Input] = [Path(__file__), platform.machine(), *flags]
    inputs += [*sources, *HEADERS, *headers]
    return cache.entry(name, inputs, make, title=f"building {name}") / name


def compiler() -> Path:
    sources = [path for path in sorted(NATIVE.glob("*.c")) if path.name != "inspect.c"]
    return program("policy-compiler", [*sources, libsepol()], [NATIVE / "compiler.h"], [])


def engine_headers() -> list[Path]:
    return [ENGINE / name for name in ("image.h", "engine_rules.h", "level.h", "module.h")]


def engine_library() -> Path:
    sources = [*engine_sources(), NATIVE / "inspect.c"]
    flags = ["-shared", "-fPIC", "-Wl,-Bsymbolic"]
    return program("policy-engine", sources, engine_headers(), flags)
