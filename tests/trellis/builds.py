# SPDX-License-Identifier: BSD-3-Clause
"""Builds the test programs, through the cache."""

import shlex
import shutil
from pathlib import Path

from keel import cache
from keel.trellis import programs

HERE = Path(__file__).parent
REALM = "-ftrellis-realm=test"
_FLAGS = ("-Wall", "-Wextra", "-Werror", f"-ftrellis-order={HERE / 'levels'}", REALM)


def program(arch, name, source, *flags):
    language = "c++" if source.endswith(".cpp") else "cc"
    command = [*programs.command(arch, language), *_FLAGS, *flags, HERE / source]

    def make(build):
        build.run([*command, "-o", build.out / name])

    inputs = [*programs.inputs(arch), *flags, HERE / source, HERE / "probe.h", HERE / "levels"]
    return cache.entry(f"test-{name}-{arch}", inputs, make, title=f"building {name}") / name


def _project(arch, name, steps):
    """The folder with the program, its report and any library."""
    compilers = {
        "CC": shlex.join(programs.command(arch)),
        "CXX": shlex.join(programs.command(arch, "c++")),
        "LDFLAGS": REALM,
    }

    def make(build):
        tree = shutil.copytree(HERE / "project", build.scratch / "project")
        for step in steps:
            build.run(shlex.split(step), cwd=tree, env=compilers)
        for product in [tree / "bank", tree / "report.json", *tree.glob("*.so")]:
            shutil.copy(product, build.out)

    inputs = [*programs.inputs(arch), HERE / "project", *steps]
    return cache.entry(f"test-{name}-{arch}", inputs, make, title=f"building with {name}")


def with_cmake(arch):
    """Dynamic, with levels in a shared library too."""
    options = "-DCMAKE_SYSTEM_NAME=Linux -DCMAKE_BUILD_TYPE=Release -DCMAKE_BUILD_RPATH=$ORIGIN"
    return _project(arch, "cmake", [f"cmake {options} .", "cmake --build ."])


def with_autoconf(arch):
    """Static and stripped."""
    configure = f"sh configure --host={arch.triplet} 'LDFLAGS=-static -s {REALM}'"
    return _project(arch, "autoconf", ["autoconf", configure, "make"])
