# SPDX-License-Identifier: BSD-3-Clause
"""Builds the plugin for the host's Clang, and the runtime for an architecture."""

import os
import platform
import shutil
from pathlib import Path

from keel import cache, process
from keel.architecture import ARCHITECTURES, Architecture
from keel.errors import KeelError
from keel.paths import SOURCE_ROOT
from keel.trellis.driver import COMPILERS, LINKER

SOURCES = SOURCE_ROOT / "userspace" / "trellis"
PLUGIN = SOURCES / "plugin"
RUNTIME = SOURCES / "runtime"
_AUTHORITY = SOURCE_ROOT / "userspace" / "authority"
_ABI = SOURCE_ROOT / "monitor" / "include"
_LLVM_HEADERS = Path("/usr/lib/llvm-14/include")

_WARNINGS = ("-Wall", "-Wextra", "-Werror")
PLUGIN_FLAGS = (
    *("-std=c++17", "-O1", "-fPIC", "-fno-exceptions", "-fvisibility=hidden", *_WARNINGS),
    *("-isystem", str(_LLVM_HEADERS)),
)
RUNTIME_FLAGS = (
    *("-O2", "-fPIE", "-ffunction-sections", "-D_GNU_SOURCE", "-D__TRELLIS__", *_WARNINGS),
    *(f"-I{folder}" for folder in (SOURCES / "include", _AUTHORITY / "include", _ABI)),
)
# The link step names these itself. The rest are in the archive, and are linked if used.
_LOOSE = ("signals", "jump", "exceptions", "library")

_LINK_STEP = """#!/bin/sh
exec "$KEEL_TRELLIS_PYTHON" -IS -c 'import sys
sys.path.insert(0, sys.argv[1])
from keel.trellis.link import main
sys.exit(main(sys.argv[2:]))' "$KEEL_TRELLIS_PACKAGE" "$@"
"""


def _clang_version() -> str:
    needed = (COMPILERS["cc"], LINKER, _LLVM_HEADERS / "clang", _LLVM_HEADERS / "llvm")
    if missing := [str(path) for path in needed if not os.path.exists(path)]:
        raise KeelError(
            f"keel cc needs {', '.join(missing)}",
            "run: apt-get install clang-14 lld-14 libclang-14-dev llvm-14-dev",
        )
    return f"{process.output([COMPILERS['cc'], '--version'])}{platform.machine()}"


def _plugin_object(source: Path, version: str) -> Path:
    """Each is cached apart, since LLVM's headers take seconds to compile."""

    def make(build: cache.Build) -> None:
        build.run([COMPILERS["c++"], *PLUGIN_FLAGS, "-c", source, "-o", build.out / "part.o"])

    inputs: list[cache.Input] = [version, *PLUGIN_FLAGS, source, *sorted(PLUGIN.glob("*.h"))]
    title = f"building the Trellis plugin ({source.name})"
    return cache.entry(f"trellis-plugin-{source.stem}", inputs, make, title=title) / "part.o"


def _build_runtime(architecture: Architecture, build: cache.Build) -> None:
    sources = [*RUNTIME.glob("*.c"), *RUNTIME.glob("*.cpp"), RUNTIME / f"{architecture}.S"]
    clang = [COMPILERS["cc"], f"--target={architecture.triplet}", *RUNTIME_FLAGS, "-c"]
    build.run(
        [*clang, *sources, _AUTHORITY / "client.c"],
        remedy=f"correct the error above; it needs g++-{architecture.triplet}",
    )
    for name in _LOOSE:
        shutil.move(build.scratch / f"{name}.o", build.out)
    shutil.copy(build.scratch / "metadata.o", build.out)  # for a library
    members = sorted(build.scratch.glob("*.o"))
    build.run([architecture.tool("ar"), "rcsD", build.out / "libtrellis.a", *members])


def inputs() -> list[cache.Input]:
    """What decides the plugin and the runtime."""
    client = (_AUTHORITY / "client.c", _AUTHORITY / "include")
    abi = (_ABI / "keel" / "trellis.h", _ABI / "keel" / "ticket.h")
    return [_clang_version(), Path(__file__), PLUGIN, RUNTIME, SOURCES / "include", *client, *abi]


def tools(architecture: Architecture) -> Path:
    def make(build: cache.Build) -> None:
        _build_runtime(architecture, build)
        version = _clang_version()
        parts = [_plugin_object(source, version) for source in sorted(PLUGIN.glob("*.cpp"))]
        # Clang has loaded all that the plugin calls.
        build.run([COMPILERS["c++"], "-shared", "-o", build.out / "plugin.so", *parts])
        shutil.copytree(SOURCES / "include", build.out / "include")
        (build.out / "ld").write_text(_LINK_STEP)
        (build.out / "ld").chmod(0o755)

    title = f"building keel cc for {architecture}"
    return cache.entry(f"trellis-{architecture}", inputs(), make, title=title)


def make_shortcut(architecture: str, shortcut: str) -> None:
    target = tools(ARCHITECTURES[architecture])
    with cache.lock("shortcuts"):
        for link in cache.directory("shortcuts").iterdir():
            if not link.exists():
                link.unlink()
        if not os.path.exists(shortcut):
            os.symlink(target, shortcut)
