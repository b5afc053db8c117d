# SPDX-License-Identifier: BSD-3-Clause
"""The kernel operations that the monitor takes part in, and loading a program."""

from keel.bench import workload
from keel.bench.suite import Job, Measurement, Request, Row, Suite, both_modes
from keel.bench.workload import HARNESS, SOURCES
from keel.options import BootOptions
from keel.programs import Program, build_layer

_PROGRAMS = (
    Program("/bench/micro", (SOURCES / "micro.c", *HARNESS)),
    Program("/bench/empty-static", (SOURCES / "empty.c",)),
    Program("/bench/empty-dynamic", (SOURCES / "empty.c",), flags=()),
)


def _jobs(options: BootOptions) -> list[Job]:
    layer = build_layer(options.architecture, "bench-micro", _PROGRAMS)
    return [Job("/bench/micro", [row.name for row in SUITE.rows], (layer,))]


def _measure(request: Request) -> dict[str, Measurement]:
    return workload.measure_jobs(request, _jobs(request.options))


SUITE = Suite(
    "system calls, faults, forks and loading a program",
    (
        Row("syscall", "system call", both_modes(1)),
        Row("pipe", "pipe round trip", {"el2": 3, "el1": 4}),
        Row("fault", "anonymous page fault", {"el2": 8, "el1": 11}),
        Row("fork", "fork, exit", {"el2": 10, "el1": 12}),
        Row("exec", "fork, exec, exit", {"el2": 7, "el1": 9}),
        Row("fork-16m", "fork, 16 MiB resident", both_modes(15)),
        Row(
            "mprotect-16m",
            "mprotect of 16 MiB",
            both_modes(15),
            budget_by_series={"4.9": both_modes(40)},
        ),
        Row("load-dynamic", "load an empty program", {"el2": 9, "el1": 11}),
        Row("load-shell", "load sh -c true", {"el2": 9, "el1": 11}),
        Row("load-python", "load python3 -c pass", both_modes(3)),
    ),
    _measure,
    jobs=_jobs,
)
