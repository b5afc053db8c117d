# SPDX-License-Identifier: BSD-3-Clause
"""Debian trixie's CBMC, started through that suite's loader so that it runs on Debian 12."""

import dataclasses
import functools
import shlex
from pathlib import Path

from keel import debian, process
from keel.architecture import ARM64


@functools.cache
def package() -> Path:
    host = process.output(["dpkg", "--print-architecture"]).strip()
    return debian.unpacked("cbmc", dataclasses.replace(ARM64, debian=host))


def command(program: str) -> list[str]:
    usr = package() / "root" / "usr"
    loader = next(usr.glob("lib/*-linux-gnu/ld-linux-*.so.*"))
    libraries = f"{loader.parent}:{usr / 'lib'}"
    return [str(loader), "--library-path", libraries, str(usr / "bin" / program)]


def solver_options(solver: str, scratch: Path) -> list[str]:
    """MiniSat is built in and incremental. CaDiCaL and Kissat are programs, and stronger."""
    if solver == "minisat":
        return []
    # Debian builds Kissat to check each of its own steps, which takes most of its time.
    argv = command(solver) + ["--check=0"] * (solver == "kissat")
    script = scratch / solver
    script.write_text(f'#!/bin/sh\nexec {shlex.join(argv)} "$@"\n')
    script.chmod(0o755)
    return ["--external-sat-solver", str(script)]
