# SPDX-License-Identifier: BSD-3-Clause
"""A benchmark's results: the raw samples, and what follows from them and the budgets."""

import statistics
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple

from keel.bench.suite import Measurement, Row
from keel.bench.systems import STOCK

INSTRUCTIONS = "instructions"
ENTRY_CHARGE = 400  # instructions, in the model
KEEL = ("el2", "el1")  # the systems that budgets bind
MONITORED = (*KEEL, "skee")

Counter = Literal["entries", "monitor_invalidations", "kernel_invalidations"]

_NEXT_TO_NOTHING = 1e-9


def percent_over(value: float | None, base: float | None) -> float | None:
    if value is None or base is None or base < _NEXT_TO_NOTHING:
        return None
    return 100 * (value - base) / base


class Summary(NamedTuple):
    median: float
    least: float
    greatest: float

    @property
    def spread(self) -> float | None:
        """From the least to the greatest, in percent of the median."""
        return percent_over(self.median + (self.greatest - self.least), self.median)


def _summarise(boots: Iterable[Sequence[float]]) -> Summary | None:
    """The median of the boots' medians, and the extremes of all their samples."""
    taken = [samples for samples in boots if samples]
    if not taken:
        return None
    median = statistics.median(map(statistics.median, taken))
    return Summary(median, min(map(min, taken)), max(map(max, taken)))


@dataclass(frozen=True)
class Figure:
    """One row on one system."""

    boots: tuple[Measurement, ...]

    @cached_property
    def value(self) -> Summary:
        summary = _summarise(boot.samples for boot in self.boots)
        assert summary
        return summary

    @cached_property
    def wall(self) -> Summary | None:
        return _summarise(boot.wall for boot in self.boots)

    def count(self, counter: Counter) -> Summary | None:
        counts = (getattr(boot, counter) for boot in self.boots)
        return _summarise([count] for count in counts if count is not None)


@dataclass(frozen=True)
class Result:
    """One row on every system that can do it."""

    suite: str
    row: Row
    figures: Mapping[str, Figure]

    @property
    def name(self) -> str:
        return f"{self.suite}/{self.row.name}"

    def budget(self, system: str) -> float | None:
        return self.row.budget.get(system)

    def limit(self, system: str) -> float | None:
        return self.row.limit if system in KEEL else None


@dataclass(frozen=True)
class Report:
    emulated: bool | None  # None if a log does not say
    systems: Mapping[str, str]  # their titles
    results: Sequence[Result]
    method: Mapping[str, object]
    versions: Mapping[str, object]
    left_out: Mapping[str, str] = field(default_factory=dict)  # systems, and why
    entry_charge: float = ENTRY_CHARGE
    notes: Sequence[str] = ()  # such as what a log has lost

    def suites(self) -> dict[str, list[Result]]:
        suites: dict[str, list[Result]] = {}
        for result in self.results:
            suites.setdefault(result.suite, []).append(result)
        return suites

    @cached_property
    def _by_name(self) -> dict[str, Result]:
        return {result.name: result for result in self.results}

    def _reference(self, result: Result, system: str) -> tuple[Result, str] | None:
        """What a figure is held against: stock's, or its own system's in the baseline row."""
        if not result.row.baseline:
            return (result, STOCK) if system != STOCK and STOCK in result.figures else None
        base = self._by_name.get(f"{result.suite}/{result.row.baseline}")
        return (base, system) if base and system in base.figures else None

    def overhead(self, result: Result, system: str) -> float | None:
        """In percent. None where there is nothing to compare with."""
        if not (reference := self._reference(result, system)):
            return None
        base, base_system = reference
        return percent_over(
            result.figures[system].value.median, base.figures[base_system].value.median
        )

    def charged(self, result: Result, system: str) -> float | None:
        """The model's count. Nothing counts a hypervisor's entries, so it has none."""
        figure = result.figures[system]
        if result.row.unit != INSTRUCTIONS:
            return None
        if system == STOCK:
            return figure.value.median
        if system in MONITORED and (entries := figure.count("entries")):
            return figure.value.median + self.entry_charge * entries.median
        return None

    def charged_overhead(self, result: Result, system: str) -> float | None:
        reference = self._reference(result, system)
        return reference and percent_over(self.charged(result, system), self.charged(*reference))

    def is_over(self, result: Result, system: str) -> bool:
        overhead, budget = self.overhead(result, system), result.budget(system)
        limit = result.limit(system)
        if limit is not None and result.figures[system].value.median > limit:
            return True
        return overhead is not None and budget is not None and overhead > budget

    def over_budget(self) -> list[str]:
        return [
            f"{result.name} in {system}"
            for result in self.results
            for system in result.figures
            if self.is_over(result, system)
        ]

    def unjudged(self) -> list[str]:
        """The rows that have a budget, and no figure to be held against."""
        return [
            result.name
            for result in self.results
            if any(
                result.budget(system) is not None and self.overhead(result, system) is None
                for system in result.figures
            )
        ]


def gather(
    suite: str, rows: Iterable[Row], boots: Mapping[str, Sequence[Mapping[str, Measurement]]]
) -> list[Result]:
    """`boots` is by system, then by boot, then by row. A row that nothing measured is left out."""
    results = []
    for row in rows:
        figures = {
            system: Figure(taken)
            for system, measured in boots.items()
            if (taken := tuple(boot[row.name] for boot in measured if row.name in boot))
        }
        large = row.large and STOCK in figures and figures[STOCK].value.median > row.large[0]
        budget = row.large[1] if row.large and large else row.budget
        if figures:
            results.append(Result(suite, replace(row, budget=budget, large=None), figures))
    return results


def printable(text: str) -> str:
    """A user's text, as one line that cannot drive a terminal."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)
