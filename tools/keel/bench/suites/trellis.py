# SPDX-License-Identifier: BSD-3-Clause
"""Trellis programs under Keel, beside the same built with -fno-trellis on the stock kernel."""

import functools
import re
import shlex
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from keel import cache, levelauthority, process, rootfs
from keel.architecture import Architecture
from keel.bench import workload
from keel.bench.suite import Job, Measurement, Request, Row, Suite, both_modes
from keel.bench.workload import HARNESS, SOURCES
from keel.board import load_board
from keel.cpio import Archive
from keel.options import BootOptions
from keel.trellis import examples, programs

_PROGRAM = "/bench/trellis"
_ENROL = b"""#!/bin/sh
[ ! -e /proc/keel ] || echo secret | setsid keelctl enrol workloads 1 >/dev/null || exit
exec /bench/workloads "$@"
"""
_ON_OPTEE = ("ticket-optee", "ticket-check")
_TICKETS = ("ticket-pam", *_ON_OPTEE)
_BUILDS = {"compile-plain": False, "compile": True}  # whether it is by keel cc
_ROOM_FOR_64_MIB = "-ftrellis-heap=256M"  # ARMv7's default is less
_LLVM = Path("/usr/lib/llvm-14/bin")


def _layer(arch: Architecture, protected: bool) -> Path:
    files = [examples.store(arch, protected), examples.lua(arch, protected), examples.LUA_WORKLOAD]
    compiler = [*programs.command(arch), *([] if protected else ["-fno-trellis"])]
    flags = [*rootfs.CFLAGS, *rootfs.GUEST_INCLUDES, _ROOM_FOR_64_MIB]
    source = SOURCES / "trellis.c"
    units = [path for path in HARNESS if path.suffix == ".c"]

    def make(build: cache.Build) -> None:
        program = build.scratch / "workloads"
        build.run([*compiler, *flags, "-o", program, source, *units])
        archive = Archive()
        archive.add_bytes(_PROGRAM, _ENROL, 0o755)
        for file in (program, *files):
            archive.add_path(f"/bench/{file.name}", file)
        archive.write(build.out / rootfs.LAYER)

    inputs = [*programs.inputs(arch), *flags, _ENROL, source, *HARNESS, *files]
    name = f"layer-bench-trellis-{arch}{'' if protected else '-plain'}"
    return cache.entry(name, inputs, make, title="building the Trellis workloads") / rootfs.LAYER


def _compile_lua(arch: Architecture, protected: bool) -> float:
    """The host's CPU time for Lua's own Makefile, in milliseconds."""
    compiler = [_LLVM / "clang", f"--target={arch.triplet}", "-w", f"--ld-path={_LLVM / 'ld.lld'}"]
    arguments = examples.lua_arguments(arch, protected)
    if protected:
        compiler = [*programs.command(arch), "-w"]
    with tempfile.TemporaryDirectory() as folder:
        tree = shutil.copytree(examples.lua_sources(), Path(folder, "lua"))
        make = ["make", "-C", str(tree), f"CC={shlex.join(map(str, compiler))}", *arguments]
        times = process.output(["sh", "-c", '"$@" >&2 && times', "sh", *make])
    spent = re.findall(r"(\d+)m([\d.]+)s", times)
    return 1000 * sum(60 * int(minutes) + float(seconds) for minutes, seconds in spent)


@functools.cache
def _compile_both(arch: Architecture, samples: int, _seed: int) -> dict[str, Measurement]:
    """The two builds run at once, so that a change in the host's speed reaches both.

    No guest takes part, so the modes share each seed's samples.
    """
    with ThreadPoolExecutor(len(_BUILDS)) as pool:
        pairs = [
            list(pool.map(lambda protected: _compile_lua(arch, protected), _BUILDS.values()))
            for _ in range(samples)
        ]
    return dict(zip(_BUILDS, map(Measurement, zip(*pairs, strict=True)), strict=True))


def _jobs(options: BootOptions) -> list[Job]:
    rows = [row.name for row in SUITE.rows if row.name not in (*_BUILDS, *_TICKETS)]
    return [Job(_PROGRAM, rows, (_layer(options.architecture, options.mode != "off"),))]


def _measure(request: Request) -> dict[str, Measurement]:
    options = request.options
    protected = options.mode != "off"
    layer = _layer(options.architecture, protected)
    left_out = (*_BUILDS, *(_ON_OPTEE if protected else _TICKETS))
    rows = [row for row in request.rows if row not in left_out]
    results = workload.measure(replace(request, rows=rows), layer, _PROGRAM, _TICKETS)

    secure = replace(options, firmware="chain")
    if protected and levelauthority.choose(secure, load_board(options.board)) == "optee":
        rows = [row for row in request.rows if row in _ON_OPTEE]
        results |= workload.measure(
            replace(request, options=secure, rows=rows), layer, _PROGRAM, _TICKETS
        )
    if protected and _BUILDS.keys() & request.rows:
        builds = _compile_both(options.architecture, request.samples, options.seed)
        results |= {row: result for row, result in builds.items() if row in request.rows}
    return results


SUITE = Suite(
    "switching levels, allocating, loading, running and compiling with Trellis; a ticket",
    (
        Row("switch-64k", "call up and back, 64 KiB; stock: mprotect", both_modes(0)),
        Row("switch-64m", "the same, 64 MiB", both_modes(100), baseline="switch-64k"),
        Row("allocate", "free and allocate; stock: glibc", both_modes(10)),
        Row("load-store", "load the store", both_modes(10)),
        Row("load-lua", "load Lua", both_modes(10)),
        Row("run-lua", "a whole run of Lua", both_modes(1)),
        Row("compile-plain", "build Lua by Clang", unit="host milliseconds", times_host=True),
        Row(
            "compile",
            "the same by keel cc",
            both_modes(10),
            baseline="compile-plain",
            unit="host milliseconds",
            times_host=True,
        ),
        Row("ticket-pam", "a ticket from PAM"),
        Row("ticket-optee", "a ticket from OP-TEE"),
        Row("ticket-check", "of which the monitor's check"),
    ),
    _measure,
    enforcing=True,
    jobs=_jobs,
)
