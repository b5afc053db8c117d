# SPDX-License-Identifier: BSD-3-Clause
"""What a suite is, and what measuring it gives."""

import importlib
import pkgutil
import statistics
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from keel import status
from keel.bench import suites
from keel.errors import KeelError
from keel.options import BootOptions

if TYPE_CHECKING:
    from keel.bench.records import Run

# Keel fixes the Spectre-v4 mitigation, which shortens every exception. So must the stock kernel.
_KERNEL_ARGUMENTS = "quiet ssbd=force-on"


# A stage comes before the headline, is a part of it, or falls within its time and is left out.
Stage = Literal["before", "within", "apart"]
# What SKEE's authors measured.
Kind = Literal["boot", "app-load"]


@dataclass(frozen=True)
class Row:
    name: str
    title: str
    budget: Mapping[str, float] = field(default_factory=dict)  # percent over stock, by mode
    baseline: str | None = None  # a row of the same mode, to compare with in place of stock
    budget_by_series: Mapping[str, Mapping[str, float]] = field(default_factory=dict)  # of Linux
    unit: str = "instructions"
    limit: float | None = None  # the most that Keel allows the figure itself, in `unit`
    stage: Stage | None = None  # its place in a boot's waterfall
    kind: Kind | None = None  # puts SKEE's published figure beside it
    headline: bool = False  # is in the headline chart
    large: tuple[float, Mapping[str, float]] | None = None  # the budget if stock's is over so many
    times_host: bool = False  # depends on the host's speed, so nothing may run beside it

    def for_series(self, series: str) -> "Row":
        budget = self.budget_by_series.get(series, self.budget)
        return replace(self, budget=budget, budget_by_series={})


def both_modes(percent: float) -> dict[str, float]:
    return {"el2": percent, "el1": percent}


@dataclass(frozen=True)
class Measurement:
    """One boot's figures, each per operation. A count that was not taken is None."""

    samples: tuple[float, ...]  # in the row's unit; a board gives nanoseconds for instructions
    entries: float | None = None
    monitor_invalidations: float | None = None
    kernel_invalidations: float | None = None
    cycles: tuple[float, ...] = ()  # the PMU's, for each sample
    wall: tuple[float, ...] = ()  # for each sample, nanoseconds of the guest's clock, idle included

    @property
    def median(self) -> float:
        return statistics.median(self.samples)


@dataclass(frozen=True)
class Request:
    """What to measure on one system, with one seed."""

    options: BootOptions  # one CPU, counting instructions
    rows: Sequence[str]
    samples: int  # of each row
    count_kernel_invalidations: bool
    command: Sequence[str] = ()  # the user's own, for `own_rows`; its files are in `options`


@dataclass(frozen=True)
class Job:
    """A guest program on bench/harness.c, with the rows that it measures and all that it needs."""

    program: str
    rows: Sequence[str]
    layers: Sequence[Path]


@dataclass(frozen=True)
class Suite:
    summary: str
    rows: Sequence[Row]
    measure: Callable[[Request], Mapping[str, Measurement]]  # omits what the mode cannot do
    enforcing: bool = False  # always needs the guest's policy
    # A run in a board's log, if its rows are not all in nanoseconds.
    read_log: Callable[["Run"], Mapping[str, Measurement]] | None = None
    own_rows: Sequence[Row] = ()  # measured in place of `rows` when the user gives a command
    jobs: Callable[[BootOptions], Sequence[Job]] | None = None  # what a real board can run of it


def all_suites() -> dict[str, Suite]:
    return {
        module.name: importlib.import_module(f"{suites.__name__}.{module.name}").SUITE
        for module in pkgutil.iter_modules(suites.__path__)
    }


def counting_options(board: str, mode: str, *, aslr: bool, testing: bool) -> BootOptions:
    return BootOptions(
        board=board,
        mode=mode,
        cpus=1,
        firmware="none",
        icount=True,
        append=_KERNEL_ARGUMENTS if aslr else f"{_KERNEL_ARGUMENTS} norandmaps",
        policy=None,
        test_kernel=testing,
        test_monitor=testing,
    )


def require_clean_run(output: str, mode: str) -> None:
    """`output` holds the guest's /proc/keel/status, if it has one."""
    if faults := status.faults(status.parse(output), mode):
        raise KeelError(
            f"the figures for mode {mode} are void: {'; '.join(faults)}",
            f"run the workload with `keel run --mode {mode}`, then read `keelctl log`",
        )
