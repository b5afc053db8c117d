# SPDX-License-Identifier: BSD-3-Clause
"""Holds a later report against an earlier one."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from keel.bench import table, text
from keel.bench.report import KEEL, Figure, Report, Result, percent_over
from keel.errors import KeelError

FORMAT_VERSION = 1
DEFAULT_BUDGET = 1.0  # percent of growth

# Figures mean something else when one of these differs.
_CONDITIONS = ("board", "aslr", "enforcing", "test_builds", "command")
_ORIGINS = {True: "emulated", False: "from hardware", None: "of unknown origin"}


@dataclass(frozen=True)
class Change:
    row: str
    system: str
    unit: str
    before: float
    after: float
    change_percent: float | None
    overhead_before_percent: float | None
    overhead_after_percent: float | None
    grown: bool  # by more than the budget
    within_noise: bool  # past the budget, but the boots of the two overlap


@dataclass(frozen=True)
class Comparison:
    budget: float
    changes: Sequence[Change]
    over_budget: Sequence[str]  # the later report's, by its own budgets
    only_before: Sequence[str]
    only_after: Sequence[str]
    other_versions: Sequence[str]
    origin: str

    @property
    def grown(self) -> list[str]:
        return [f"{change.row} in {change.system}" for change in self.changes if change.grown]

    @property
    def ok(self) -> bool:
        return not (self.grown or self.over_budget)


def _figures(report: Report) -> dict[str, tuple[Result, str]]:
    return {f"{r.name} in {system}": (r, system) for r in report.results for system in r.figures}


def _obstacles(before: Report, after: Report) -> Iterator[str]:
    if before.emulated != after.emulated:
        yield f"the first is {_ORIGINS[before.emulated]}, the second {_ORIGINS[after.emulated]}"
    for key in _CONDITIONS:
        old, new = before.method.get(key), after.method.get(key)
        if old != new:
            yield f"{key} is {json.dumps(old)} in the first, {json.dumps(new)} in the second"
    units = {result.name: result.row.unit for result in before.results}
    others = (r for r in after.results if units.get(r.name, r.row.unit) != r.row.unit)
    if other := next(others, None):
        yield f"{other.name} is in {units[other.name]} in the first, {other.row.unit} in the second"


def _change(
    before: Report, after: Report, old: Result, new: Result, system: str, budget: float
) -> Change:
    was, now = old.figures[system], new.figures[system]
    percent = percent_over(now.value.median, was.value.median)
    grew = now.value.median > was.value.median if percent is None else percent > budget
    past = grew and system in KEEL
    noise = past and _boots_overlap(was, now)
    overheads = before.overhead(old, system), after.overhead(new, system)
    medians = was.value.median, now.value.median
    return Change(
        new.name, system, new.row.unit, *medians, percent, *overheads, past and not noise, noise
    )


def _boots_overlap(was: Figure, now: Figure) -> bool:
    return min(boot.median for boot in now.boots) <= max(boot.median for boot in was.boots)


def _other_versions(before: Mapping[str, object], after: Mapping[str, object]) -> list[str]:
    old, new = table.flatten(before), table.flatten(after)
    return [key for key in old if key in new and old[key] != new[key]]


def compare(before: Report, after: Report, budget: float) -> Comparison:
    if obstacles := list(_obstacles(before, after)):
        raise KeelError(
            f"the results are not comparable: {'; '.join(obstacles)}",
            "measure both on one machine with the same options",
        )
    old, new = _figures(before), _figures(after)
    changes = [
        _change(before, after, old[key][0], result, system, budget)
        for key, (result, system) in new.items()
        if key in old
    ]
    if not any(change.system in KEEL for change in changes):
        raise KeelError(
            "the results are not comparable: no row was measured in the same mode of Keel in both",
            "measure the same suites and systems; to set one system's log beside another's, give "
            "both to `keel bench import`",
        )
    return Comparison(
        budget,
        changes,
        after.over_budget(),
        [key for key in old if key not in new],
        [key for key in new if key not in old],
        _other_versions(before.versions, after.versions),
        table.origin(after),
    )


def as_json(comparison: Comparison) -> str:
    document = {
        "format": "keel-bench-comparison",
        "version": FORMAT_VERSION,
        "ok": comparison.ok,
        "budget_percent": comparison.budget,
        "changes": [vars(change) for change in comparison.changes],
        "over_budget": comparison.over_budget,
        "only_before": comparison.only_before,
        "only_after": comparison.only_after,
        "other_versions": comparison.other_versions,
    }
    return json.dumps(document, indent=1) + "\n"


def _cells(change: Change) -> tuple[str, ...]:
    return (
        change.row,
        change.system,
        change.unit,
        table.number(change.before),
        table.number(change.after),
        table.change(change.change_percent),
        table.change(change.overhead_before_percent),
        table.change(change.overhead_after_percent),
        "GROWN" if change.grown else "within noise" if change.within_noise else "",
    )


def as_text(comparison: Comparison) -> str:
    headings = ("row", "system", "unit", "A", "B", "change", "overhead A", "overhead B", "")
    lists = {
        "Only in A": comparison.only_before,
        "Only in B": comparison.only_after,
        "Versions that differ": comparison.other_versions,
        f"Grown by more than {comparison.budget:g}%": comparison.grown,
        "Over budget in B": comparison.over_budget,
    }
    notes = [comparison.origin]
    notes += [f"{title}: {', '.join(names)}." for title, names in lists.items() if names]
    if comparison.ok:
        notes.append(
            f"No figure of Keel's has clearly grown by more than {comparison.budget:g}%, "
            "and no row of B is over its budget."
        )
    rows = text.align([headings, *map(_cells, comparison.changes)], left=3)
    return "\n".join([*rows, "", *text.wrap(notes)]) + "\n"
