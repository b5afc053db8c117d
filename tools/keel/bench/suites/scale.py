# SPDX-License-Identifier: BSD-3-Clause
"""The same work at several sizes. Each row is for one unit of it, so its figures should be flat."""

from dataclasses import replace

from keel import cache
from keel.architecture import ARMV7
from keel.bench import workload
from keel.bench.suite import Job, Measurement, Request, Row, Suite
from keel.bench.suites import micro
from keel.bench.workload import HARNESS, SOURCES
from keel.board import load_board
from keel.options import BootOptions
from keel.programs import Program, build_layer

_SCALE = Program("/bench/scale", (SOURCES / "scale.c", *HARNESS), ("-static", "-pthread"))
_EMPTY = Program("/bench/empty", (SOURCES / "empty.c",))
_CPUS = {1: "1 CPU", 2: "2 CPUs", 4: "4 CPUs"}

# At every size, a row has the budget of its operation in the suite `micro`.
_BUDGET = {row.name: row.budget for row in micro.SUITE.rows}
_EXEC, _FAULT, _FORK, _PIPE = (_BUDGET[name] for name in ("exec", "fault", "fork", "pipe"))

_ROWS = (
    *(Row(f"exec-cpus-{n}", f"fork, exec, exit, on {cpus}", _EXEC) for n, cpus in _CPUS.items()),
    *(Row(f"fault-cpus-{n}", f"a thread's fault, on {cpus}", _FAULT) for n, cpus in _CPUS.items()),
    *(Row(f"processes-{n}", f"start and end one of {n:,} processes", _FORK) for n in (100, 1000)),
    *(Row(f"switch-{n}", f"switch among {n:,} processes", _PIPE) for n in (100, 1000)),
    *(Row(f"fault-{n}m", f"a fault, filling {n} MiB", _FAULT) for n in (16, 160)),
    *(Row(f"fork-{n}m", f"fork, for each MiB of {n}", _BUDGET["fork-16m"]) for n in (16, 160)),
)


def _jobs(options: BootOptions) -> list[Job]:
    layer = build_layer(options.architecture, "bench-scale", [_SCALE, _EMPTY])
    return [Job(_SCALE.destination, [row.name for row in _ROWS], (layer,))]


def _cpus_for(row: str) -> int:
    return int(row.partition("-cpus-")[2] or 1)


def _measure_on(cpus: int, request: Request) -> dict[str, Measurement]:
    """With -icount, QEMU before 8.1 gives no time to the CPU that follows a busy one.

    That is harmless on arm64, where Linux yields as it spins. On ARMv7 it would spin for ever, so
    there the CPU after each working one is left offline. Xen would too, and starts every CPU.
    """
    if cpus > 1 and request.options.under == "xen":
        cache.progress(f"the rows for {cpus} CPUs are left out: with -icount, Xen boots only on 1")
        return {}
    options, (job,) = replace(request.options, cpus=cpus), _jobs(request.options)
    if cpus > 1 and options.architecture is ARMV7:
        options = replace(options, cpus=2 * cpus - 1, append=f"{options.append} maxcpus=1")
        script = workload.scripts_layer("bench-even-cpus", [SOURCES / "even-cpus.sh"])
        job = Job("/bench/scripts/even-cpus", job.rows, (*job.layers, script))
    if options.cpus > len(load_board(options.board).cpus):
        cache.progress(f"the rows for {cpus} CPUs are left out: they need {options.cpus} in QEMU")
        return {}
    return workload.measure_jobs(replace(request, options=options), [job])


def _measure(request: Request) -> dict[str, Measurement]:
    results: dict[str, Measurement] = {}
    for cpus in _CPUS:
        if rows := [row for row in request.rows if _cpus_for(row) == cpus]:
            results |= _measure_on(cpus, replace(request, rows=rows))
    return results


SUITE = Suite(
    "1, 2 and 4 CPUs, and ten times the processes and the memory", _ROWS, _measure, jobs=_jobs
)
