# SPDX-License-Identifier: BSD-3-Clause
"""Runs a guest program that is built on bench/harness.c, and reads its samples."""

import statistics
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from keel.bench.suite import Measurement, Request, require_clean_run
from keel.errors import KeelError, quote_tail
from keel.guest import run_guest
from keel.options import BootOptions
from keel.paths import SOURCE_ROOT

SOURCES = SOURCE_ROOT / "bench"
HARNESS = (SOURCES / "harness.c", SOURCES / "harness.h")


class Sample(NamedTuple):
    """One line of the harness's output, divided by its number of operations."""

    nanoseconds: float
    idle_nanoseconds: float
    entries: float
    monitor_invalidations: float
    kernel_invalidations: float


def parse_samples(
    output: str, rows: Sequence[str], count: int, waiting: Collection[str] = ()
) -> dict[str, list[Sample]]:
    samples: dict[str, list[Sample]] = {row: [] for row in rows}
    for line in output.splitlines():
        match line.split():
            case ["sample", row, operations, *totals]:
                samples[row].append(Sample(*(int(total) / int(operations) for total in totals)))
    for row, taken in samples.items():
        if len(taken) != count:
            raise KeelError(
                f"{row} gave {len(taken)} samples, not {count}", "correct its workload in bench/"
            )
        if row not in waiting and any(sample.idle_nanoseconds for sample in taken):
            raise KeelError(
                f"the CPU idled during {row}, so its time is not a count of instructions",
                "keep waits out of what the workload times",
            )
    return samples


def _run(
    options: BootOptions, program: str, rows: Sequence[str], count: int, waiting: Collection[str]
) -> dict[str, list[Sample]]:
    result = run_guest(options, [program, str(count), *rows])
    if result.status != 0:
        detail = quote_tail(result.console + result.stderr.decode(errors="replace"))
        raise KeelError(
            f"{program} failed in mode {options.mode}:{detail}",
            "`keel stress --quick` tells whether this mode works at all",
        )
    output = result.stdout.decode(errors="replace")
    require_clean_run(output, options.mode)
    return parse_samples(output, rows, count, waiting)


def measure(
    request: Request, layer: Path, program: str, waiting: Collection[str] = ()
) -> dict[str, Measurement]:
    """Measure the requested rows with `program`, a path within `layer`.

    The `waiting` rows cannot help idling, and that time is left out of them.
    """
    if not request.rows:
        return {}
    options = replace(request.options, layers=(*request.options.layers, layer))
    measurements = {
        row: Measurement(
            tuple(sample.nanoseconds - sample.idle_nanoseconds for sample in samples),
            statistics.median(sample.entries for sample in samples),
            statistics.median(sample.monitor_invalidations for sample in samples),
        )
        for row, samples in _run(options, program, request.rows, request.samples, waiting).items()
    }
    if request.count_kernel_invalidations:
        # Only a test kernel counts them, and the counting would spoil the other figures.
        counted = _run(replace(options, test_kernel=True), program, request.rows, 1, waiting)
        for row, (sample,) in counted.items():
            invalidations = sample.kernel_invalidations
            measurements[row] = replace(measurements[row], kernel_invalidations=invalidations)
    return measurements
