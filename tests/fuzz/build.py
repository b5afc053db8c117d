# SPDX-License-Identifier: BSD-3-Clause
"""Builds a target from parts, each compiled once for all the targets that have it."""

import functools
from dataclasses import dataclass, replace
from pathlib import Path

from keel import cache, monitor, process
from keel.paths import SOURCE_ROOT

HERE = Path(__file__).parent
COMPILER = "clang-14"
FLAGS = ("-std=gnu11", "-D_GNU_SOURCE", "-gline-tables-only")
WARNINGS = ("-Wall", "-Wextra", "-Wshadow", "-Werror")
SANITIZERS = ("-fsanitize=address,undefined", "-fno-sanitize-recover=all")
COVERAGE = ("-fprofile-instr-generate", "-fcoverage-mapping")
# Tracing comparisons finds a parser's magic numbers, and only slows calls that are aimed already.
GUIDED = "-fsanitize-coverage=inline-8bit-counters,pc-table"
GUIDED_BY_COMPARISONS = f"{GUIDED},trace-cmp"


def files(*patterns):
    found = [sorted(SOURCE_ROOT.glob(pattern)) for pattern in patterns]
    assert all(found), patterns
    return tuple(path for paths in found for path in paths)


@dataclass(frozen=True)
class Part:
    name: str
    sources: tuple[Path, ...]
    folders: tuple[Path, ...] = ()  # of headers, before the core's
    flags: tuple[str, ...] = ()
    guide: str | None = None  # None for what is not under test, which runs with no sanitizer
    exports: str | None = None  # if set, the part's only global symbol


@dataclass(frozen=True)
class Fault:
    file: str
    old: str
    new: str

    def applied(self):
        text = (SOURCE_ROOT / self.file).read_text()
        assert text.count(self.old) == 1, f"{self.file} has changed: mend the seeded fault"
        return text.replace(self.old, self.new)


COMMON = files("monitor/include", "monitor/core", "monitor/arch/host")
TESTS = files("tests/monitor", "monitor/testing")
_FIRST = Part("first", (HERE / "edge.c",), flags=("-DFIRST",))
_LAST = Part("last", (HERE / "edge.c",))
# These come after the last edge, so their state outlives an input.
_HARNESS = Part(
    "harness",
    files("tests/fuzz/harness.c", "tests/fuzz/snapshot.c", "tests/monitor/test.c"),
    TESTS,
    ("-Dmain=run_named_test",),
)


@functools.cache
def _version():
    return process.output([COMPILER, "--version"])


@functools.cache
def _plain_tuning():
    """The oracle and the snapshot take most of the time, and both are loops over pages."""
    wide = "avx2" in Path("/proc/cpuinfo").read_text().split()
    return ["-O3", "-fno-builtin-memcpy", *(["-mavx2"] if wide else [])]


def _objects(part, measuring, fault=None):
    tuning = _plain_tuning()
    if part.guide:
        tuning = ["-O1", *COVERAGE] if measuring else ["-O2", *SANITIZERS, part.guide]
    folders = [*part.folders, *COMMON]
    command = [COMPILER, *FLAGS, *WARNINGS, *tuning, *(f"-I{folder}" for folder in folders)]
    command += [f"-isystem{monitor.bearssl_source()}/inc", *part.flags]

    def make(build):
        for number, source in enumerate(part.sources):
            options = [f"-I{source.parent}", "-c", "-o", build.out / f"{number}-{source.stem}.o"]
            if fault:
                (build.scratch / source.name).write_text(fault.applied())
                options += ["-w"]
            build.run([*command, *options, build.scratch / source.name if fault else source])
        if part.exports:
            pieces, whole = sorted(build.out.iterdir()), build.out / "whole.o"
            build.run(["ld", "-r", *pieces, "-o", whole])
            build.run(["objcopy", f"--keep-global-symbol={part.exports}", whole])
            for piece in pieces:
                piece.unlink()

    headers = [header for folder in folders for header in sorted(folder.glob("**/*.h"))]
    headers += files("monitor/arch/*/geometry.h")
    inputs = [_version(), *command, *part.sources, *headers, str(part.exports), repr(fault)]
    if measuring and part.guide:
        inputs.append(bytes(SOURCE_ROOT))  # llvm-cov finds the sources by these objects
    name = f"fuzz-{part.name}" + ("-coverage" if measuring and part.guide else "")
    entry = cache.entry(name, inputs, make, title=f"compiling {name}")
    return sorted(entry.glob("*.o"))


def _with_fault(part, fault):
    objects = _objects(part, False)
    if not fault or SOURCE_ROOT / fault.file not in part.sources:
        return objects
    path = SOURCE_ROOT / fault.file
    sound = f"{part.sources.index(path)}-{path.stem}.o"
    faulty = _objects(replace(part, name="fault", sources=(path,)), False, fault)
    return [*faulty, *(item for item in objects if item.name != sound)]


def program(name, parts, link_flags, *, measuring=False, fault=None):
    """With sanitizers, or else for measuring coverage."""
    objects = [
        item
        for part in (_FIRST, *parts, _LAST, _HARNESS)
        for item in (_objects(part, True) if measuring else _with_fault(part, fault))
    ]
    flags = ["-fuse-ld=lld", "-fsanitize=fuzzer", *(COVERAGE if measuring else SANITIZERS)]

    def make(build):
        build.run([COMPILER, *flags, *link_flags, *objects, "-o", build.out / name])

    entry = f"fuzzer-{name}" + ("-coverage" if measuring else "-fault" if fault else "")
    inputs = [*flags, *link_flags, *map(str, objects)]
    return cache.entry(entry, inputs, make, title=f"linking {entry}") / name
