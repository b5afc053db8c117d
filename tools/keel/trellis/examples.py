# SPDX-License-Identifier: BSD-3-Clause
"""The two examples, each built by its own Makefile with keel cc as CC."""

import shlex
import shutil
from pathlib import Path

from keel import cache, debian
from keel.architecture import Architecture
from keel.toolchain import make_jobs
from keel.trellis import programs, toolchain

SOURCES = toolchain.SOURCES / "examples"
LUA_WORKLOAD = SOURCES / "lua" / "workload.lua"
LUA_FLAGS = ("-include", str(SOURCES / "lua" / "levels.h"))
LUA_ORDER = SOURCES / "lua" / "levels"


def lua_sources() -> Path:
    """As Debian has them. LUA_FLAGS adds the annotations."""
    return debian.unpacked("lua") / "root" / "src"


def _make(
    name: str, architecture: Architecture, protected: bool, sources: Path, arguments: list[str]
) -> Path:
    """The program. If it is protected, its report lies beside it as NAME.levels."""
    compiler = [*programs.command(architecture), *([] if protected else ["-fno-trellis"])]

    def make(build: cache.Build) -> None:
        tree = shutil.copytree(sources, build.scratch / name)
        build.run(["make", make_jobs(), f"CC={shlex.join(compiler)}", *arguments], cwd=tree)
        for product in (name, f"{name}.levels") if protected else (name,):
            shutil.move(tree / product, build.out)

    entry = f"example-{name}-{architecture}{'' if protected else '-plain'}"
    inputs = [*programs.inputs(architecture), sources, SOURCES / name]
    return cache.entry(entry, inputs, make, title=f"building {name} for {architecture}") / name


def store(architecture: Architecture, protected: bool = True) -> Path:
    return _make("store", architecture, protected, SOURCES / "store", [])


def lua_arguments(architecture: Architecture, annotated: bool) -> list[str]:
    """For Lua's Makefile, but for CC."""
    return [
        "ALL=lua",
        f"AR={architecture.tool('ar')} rc",
        f"RANLIB={architecture.tool('ranlib')}",
        f"MYCFLAGS={shlex.join([*LUA_FLAGS, f'-ftrellis-order={LUA_ORDER}']) if annotated else ''}",
        "linux",
    ]


def lua(architecture: Architecture, protected: bool = True) -> Path:
    arguments = [*lua_arguments(architecture, True), "MYLDFLAGS=-ftrellis-report=lua.levels"]
    return _make("lua", architecture, protected, lua_sources(), arguments)


EXAMPLES = {"store": store, "lua": lua}
