# SPDX-License-Identifier: BSD-3-Clause
"""Makes a report from boards' serial logs."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from keel import __version__
from keel.bench import records, seriallog
from keel.bench.records import Run
from keel.bench.report import INSTRUCTIONS, Figure, Report, Result, gather, printable
from keel.bench.suite import Measurement, Suite
from keel.bench.systems import SYSTEMS
from keel.errors import KeelError
from keel.user_files import read_file

MAX_LOG_SIZE = 32 << 20
MAX_SAMPLES = 100_000  # so that the result can be stored and read again
MAX_NOTES = 20


def _read(path: Path, suites: Mapping[str, Suite], *, policy: bool) -> records.Log:
    content = read_file(path, MAX_LOG_SIZE, "give a serial log, cut down to the benchmark's part")
    try:
        log = records.read_log(seriallog.mend(content))
        for run in log.runs:
            if run.suite not in suites or run.system not in SYSTEMS:
                raise KeelError(
                    f"this Keel does not know {run.suite!r} on {run.system!r}",
                    "read the log with the Keel that built the board's bundle",
                )
            run.require_enforcing(policy=policy or suites[run.suite].enforcing)
    except KeelError as error:
        raise KeelError(f"{path}: {error.cause}", error.remedy) from None
    if not log.runs:
        raise KeelError(
            f"{path} holds no whole run of a benchmark"
            + "".join(f": {w}" for w in log.warnings[:1]),
            "log the board's console as text, from a `keel-bench 1 begin` line to its `end`; "
            "`keel bench show` reads a stored result",
        )
    return log


def _agreed(what: str, values: Iterable[object]) -> None:
    if len(distinct := sorted(set(map(str, values)))) > 1:
        raise KeelError(
            f"the runs cannot stand side by side: they differ in {what} ({', '.join(distinct)})",
            "import the logs of each set-up on their own",
        )


def _emulated(runs: Sequence[Run]) -> bool | None:
    """One run from an emulator marks them all, but each must say that it is from hardware."""
    said = {run.emulated for run in runs}
    _agreed("origin", ("emulated" if emulated else "hardware" for emulated in said - {None}))
    return True if True in said else None if None in said else False


def _in_board_units(result: Result) -> Result:
    """A board counts no instructions: cycles if every run has them, and otherwise time."""
    if result.row.unit != INSTRUCTIONS:
        return result
    cycles = all(boot.cycles for figure in result.figures.values() for boot in figure.boots)

    def convert(boot: Measurement) -> Measurement:
        return replace(boot, samples=boot.cycles) if cycles else boot

    row = replace(result.row, unit="cycles" if cycles else "nanoseconds", limit=None)
    figures = {name: Figure(tuple(map(convert, it.boots))) for name, it in result.figures.items()}
    return Result(result.suite, row, figures)


def _results(name: str, suite: Suite, runs: Sequence[Run], notes: list[str]) -> list[Result]:
    read = suite.read_log or (lambda run: run.measurements("nanoseconds"))
    boots = {system: [read(run) for run in runs if run.system == system] for system in SYSTEMS}
    series = ".".join(re.findall(r"\d+", runs[0].kernel)[:2])
    rows = {row.name: row.for_series(series) for row in (*suite.rows, *suite.own_rows)}
    for row in dict.fromkeys(row for run in runs for row in run.samples):
        if row not in rows:
            notes.append(f"{name} has no row {row}, so its samples are left out")
        else:
            _agreed(f"CPUs for {name}/{row}", (run.cpus for run in runs if row in run.samples))
    return [_in_board_units(result) for result in gather(name, rows.values(), boots)]


def report(paths: Sequence[Path], suites: Mapping[str, Suite], *, policy: bool) -> Report:
    """Each run counts as a boot. One that is in two logs counts once."""
    found: dict[str, Run] = {}
    notes = []
    for path in paths:
        log = _read(path, suites, policy=policy)
        found |= {repr(run): run for run in log.runs}
        notes += [f"{path.name}: {warning}" for warning in log.warnings]
    runs = list(found.values())
    if sum(len(taken) for run in runs for taken in run.samples.values()) > MAX_SAMPLES:
        raise KeelError(f"the logs hold more than {MAX_SAMPLES:,} samples", "import fewer at once")

    # Xen gives its guest a device tree of its own.
    boards = [run.board for run in runs if run.system != "xen"] or [runs[0].board]
    _agreed("board", boards)
    _agreed("architecture", (run.machine for run in runs))
    _agreed("whether a policy is enforced", (run.policy for run in runs))
    kernels = {system: {run.kernel for run in runs if run.system == system} for system in SYSTEMS}
    if len({run.kernel for run in runs}) > 1:
        notes.append("the kernels' releases differ, so an overhead may not be Keel's alone")

    results = [
        result
        for name, suite in suites.items()
        if (its := [run for run in runs if run.suite == name])
        for result in _results(name, suite, its, notes)
    ]
    if not results:
        raise KeelError("the logs hold no sample that this Keel knows", "run the benchmark again")
    if len(notes) > MAX_NOTES:
        notes[MAX_NOTES:] = [f"there are {len(notes) - MAX_NOTES:,} more such warnings"]
    method = {
        "imported": True,
        "board": boards[0],
        "machine": runs[0].machine,
        "enforcing": runs[0].policy,
        "test_builds": any(run.test_build for run in runs),
    }
    builds = {name: {"release": max(releases)} for name, releases in kernels.items() if releases}
    return Report(
        _emulated(runs),
        {name: SYSTEMS[name].title for name in builds},
        results,
        method,
        {"keel": __version__, "builds": builds},
        notes=tuple(map(printable, notes)),
    )
