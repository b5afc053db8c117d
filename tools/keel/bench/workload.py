# SPDX-License-Identifier: BSD-3-Clause
"""Runs a guest program that is built on bench/harness.c, and reads its samples."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from keel import cache, rootfs
from keel.bench import records
from keel.bench.suite import Job, Measurement, Request
from keel.cpio import Archive
from keel.errors import KeelError, quote_tail
from keel.guest import run_guest
from keel.options import BootOptions
from keel.paths import SOURCE_ROOT

SOURCES = SOURCE_ROOT / "bench"
RECORD = (SOURCES / "record.c", SOURCES / "record.h", rootfs.GUEST_SOURCES / "domain.h")
HARNESS = (
    *(SOURCES / name for name in ("harness.c", "harness.h", "cycles.c", "cycles.h")),
    *RECORD,
)
# A user's command writes what it likes, and none of that may steer the terminal.
_CONTROLS = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")


def scripts_layer(name: str, scripts: Sequence[Path]) -> Path:
    """Each goes in /bench/scripts, without its suffix."""

    def make(build: cache.Build) -> None:
        archive = Archive()
        for script in scripts:
            archive.add_bytes(f"/bench/scripts/{script.stem}", script.read_bytes(), 0o755)
        archive.write(build.out / rootfs.LAYER)

    inputs: list[cache.Input] = [*scripts, *(script.name for script in scripts)]
    return cache.entry(f"layer-{name}", inputs, make, title=f"packing {name}") / rootfs.LAYER


def read_run(output: str, options: BootOptions) -> records.Run:
    """The one run in the output of an emulated guest, which has no excuse for a damaged line."""
    log = records.read_log(output)
    if log.warnings or len(log.runs) != 1:
        cause = "; ".join(log.warnings) or f"it holds {len(log.runs)} runs"
        raise KeelError(f"cannot read a workload's output: {cause}", "correct it in bench/")
    (run,) = log.runs
    if run.mode != options.mode:
        raise KeelError(
            f"the guest ran in mode {run.mode}, not in mode {options.mode}",
            f"see why with `keel run --mode {options.mode} --console`",
        )
    run.require_enforcing(policy=options.policy is not None)
    return run


def require_instructions(run: records.Run, waiting: Collection[str] = ()) -> None:
    """Under -icount the clock counts instructions, and leaps ahead when no CPU has any to run."""
    for row, samples in run.samples.items():
        for sample in samples:
            if sample.idle_nanoseconds is None:
                raise KeelError(
                    "the kernel's /proc/timer_list gives no idle time",
                    "measure a kernel that is built with CONFIG_NO_HZ_IDLE",
                )
            if run.cpus == 1 and sample.idle_nanoseconds and row not in waiting:
                raise KeelError(
                    f"the CPU idled during {row}, so its time is not a count of instructions",
                    "keep waits out of what the workload times",
                )


def _run(request: Request, program: str, waiting: Collection[str], remedy: str) -> records.Run:
    options = request.options
    result = run_guest(options, [program, str(request.samples), *request.rows])
    remarks = result.stderr.decode(errors="replace")
    if result.status != 0:
        detail = quote_tail(_CONTROLS.sub("?", result.console + remarks))
        raise KeelError(f"{program} failed in mode {options.mode}:{detail}", remedy)
    run = read_run(result.stdout.decode(errors="replace"), options)
    require_instructions(run, waiting)
    for row in request.rows:
        if row not in run.samples:
            reason = remarks.rpartition(f"{row} is left out: ")[2].partition("\n")[0]
            cache.progress(f"{row} is left out: {reason}")
    return run


def measure(
    request: Request,
    layer: Path,
    program: str,
    waiting: Collection[str] = (),
    remedy: str = "`keel stress --quick` tells whether this mode works at all",
) -> dict[str, Measurement]:
    """Measure the requested rows with `program`, a path within `layer`.

    The `waiting` rows cannot help idling, and that time is left out of them.
    """
    if not request.rows:
        return {}
    options = replace(request.options, layers=(*request.options.layers, layer))
    run = _run(replace(request, options=options), program, waiting, remedy)
    measurements = run.measurements("instructions")
    if request.count_kernel_invalidations and not options.test_kernel:
        # Only a test kernel counts them, and the counting would spoil the other figures.
        counting = replace(request, options=replace(options, test_kernel=True), samples=1)
        counted = _run(counting, program, waiting, remedy).measurements("instructions")
        for row in measurements.keys() & counted.keys():
            invalidations = counted[row].kernel_invalidations
            measurements[row] = replace(measurements[row], kernel_invalidations=invalidations)
    return measurements


def measure_jobs(
    request: Request, jobs: Sequence[Job], waiting: Collection[str] = ()
) -> dict[str, Measurement]:
    """One boot for each job that has a requested row."""
    measurements: dict[str, Measurement] = {}
    for job in jobs:
        *others, last = job.layers
        options = replace(request.options, layers=(*request.options.layers, *others))
        rows = [row for row in request.rows if row in job.rows]
        part = replace(request, options=options, rows=rows)
        measurements |= measure(part, last, job.program, waiting)
    return measurements
