# SPDX-License-Identifier: BSD-3-Clause
"""Whole workloads, each from its fork to its end."""

from keel.bench import workload
from keel.bench.suite import Job, Measurement, Request, Row, Suite, both_modes
from keel.bench.workload import HARNESS, SOURCES
from keel.options import BootOptions
from keel.programs import Program, build_layer

_RUNNER = Program("/bench/system", (SOURCES / "system.c", *HARNESS))
_LARGE_PROGRAM = both_modes(3)
_TINY_PROGRAMS = {"el2": 9, "el1": 11}
_ROWS = (
    Row("cpu", "compress and expand", _LARGE_PROGRAM),
    Row("memory", "fill and free Python's heap", _LARGE_PROGRAM),
    Row("files", "archive, unpack and remove a tree", _LARGE_PROGRAM),
    Row("sqlite", "fill, change and query a database", _LARGE_PROGRAM),
    Row("shell", "a script of short pipelines", _TINY_PROGRAMS),
)


def _jobs(options: BootOptions) -> list[Job]:
    layers = (
        workload.scripts_layer("bench-system-scripts", sorted(SOURCES.glob("system/*.*"))),
        build_layer(options.architecture, "bench-system", [_RUNNER]),
    )
    return [Job(_RUNNER.destination, [row.name for row in _ROWS], layers)]


def _measure(request: Request) -> dict[str, Measurement]:
    return workload.measure_jobs(request, _jobs(request.options))


SUITE = Suite("whole CPU, memory, file, SQLite and shell workloads", _ROWS, _measure, jobs=_jobs)
