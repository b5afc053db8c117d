# SPDX-License-Identifier: BSD-3-Clause
"""A report's cells and sentences, which the terminal, the page and the charts share."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from keel.bench.report import (
    INSTRUCTIONS,
    MONITORED,
    Counter,
    Figure,
    Report,
    Result,
    Summary,
)
from keel.bench.suite import Kind, Row

ABSENT = "-"
_CLOCKS = {True: "emulated wall", False: "wall time", None: "logged time"}

# The least and the greatest of each kind, in percent.
PUBLISHED_RANGE: dict[Kind, tuple[float, float]] = {"boot": (8.2, 16.5), "app-load": (1.4, 12.8)}
PUBLISHED_LABEL = "SKEE as published, from other hardware"
_PUBLISHED: dict[Kind, str] = {
    "boot": "boot +8.2% (ARMv7), +11.9% (ARMv8), +16.5% with checks",
    "app-load": "app load +1.4% to +12.8%",
}


@dataclass(frozen=True)
class Line:
    system: str
    cells: Sequence[str]
    over: bool


@dataclass(frozen=True)
class Group:
    title: str
    detail: str
    lines: Sequence[Line]
    published: str | None


@dataclass(frozen=True)
class Table:
    headings: Sequence[str]
    groups: Sequence[Group]


def number(value: float) -> str:
    if abs(value) >= 100 or value == int(value):
        return f"{value:,.0f}"
    return f"{value:.{1 if abs(value) >= 10 else 2 if abs(value) >= 1 else 3}f}"


def change(percent: float | None, form: str | None = None) -> str:
    """A large change reads better as a factor."""
    if percent is None:
        return ABSENT
    if -100 < percent <= -50:
        return f"{100 / (100 + percent):,.1f}x less"
    if percent >= 900:
        return f"{(100 + percent) / 100:,.1f}x"
    return f"{percent:{form or ('+z.2f' if abs(percent) < 100 else '+.0f')}}%"


def _duration(nanoseconds: float) -> str:
    for unit, size in (("s", 1e9), ("ms", 1e6), ("us", 1e3)):
        if nanoseconds >= size:
            return f"{number(nanoseconds / size)} {unit}"
    return f"{number(nanoseconds)} ns"


def _with_spread(summary: Summary | None, show: Callable[[float], str] = number) -> str:
    if summary is None:
        return ABSENT
    spread = summary.spread
    varies = spread is not None and spread >= 0.05 and show(summary.least) != show(summary.greatest)
    return show(summary.median) + (f" ({spread:.1f}%)" if varies else "")


def _budget(result: Result, system: str) -> str:
    budget, limit = result.budget(system), result.limit(system)
    parts = [] if budget is None else [change(budget, "g")]
    parts += [] if limit is None else [f"at most {limit:,.10g}"]
    return ", ".join(parts) or ABSENT


def _wall(figure: Figure) -> Summary | None:
    """None where it only repeats the figure, as when an emulated CPU never idles."""
    return None if figure.wall == figure.value else figure.wall


def _cells(report: Report, result: Result, system: str) -> dict[str, str]:
    figure = result.figures[system]
    spread = figure.value.spread if sum(len(boot.samples) for boot in figure.boots) > 1 else None
    charged = report.charged(result, system) if system in MONITORED else None
    charged_overhead = None if charged is None else report.charged_overhead(result, system)

    def of_monitor(counter: Counter) -> str:
        return _with_spread(figure.count(counter) if system in MONITORED else None)

    return {
        "median": number(figure.value.median),
        "spread": ABSENT if spread is None else f"{spread:.1f}%",
        "overhead": change(report.overhead(result, system)),
        "budget": _budget(result, system),
        "charged (model)": (
            change(charged_overhead)
            if charged is None or charged_overhead is not None
            else number(charged)
        ),
        "entries": of_monitor("entries"),
        "TLB monitor": of_monitor("monitor_invalidations"),
        "TLB kernel": _with_spread(figure.count("kernel_invalidations")),
        _CLOCKS[report.emulated]: _with_spread(_wall(figure), _duration),
    }


def _detail(report: Report, row: Row) -> str:
    parts = [row.unit]
    if report.emulated and row.unit in ("nanoseconds", "cycles"):
        parts.append("emulated wall time")
    if row.times_host:
        parts.append("depends on the host")
    if row.baseline:
        parts.append(f"overhead is against {row.baseline}")
    if row.stage:
        places = {"before": "before", "within": "part of", "apart": "left out of"}
        parts.append(f"{places[row.stage]} the headline")
    return "; ".join(parts)


def _published(kind: Kind | None) -> str | None:
    return kind and f"{PUBLISHED_LABEL}: {_PUBLISHED[kind]}"


def tabulate(report: Report, results: Sequence[Result]) -> Table:
    """An empty column is left out. SKEE's figure follows the last row of its kind."""
    cells = [{system: _cells(report, r, system) for system in r.figures} for r in results]
    every = [line for group in cells for line in group.values()]
    headings = [heading for heading in every[0] if any(line[heading] != ABSENT for line in every)]
    next_kinds = [*(result.row.kind for result in results[1:]), None]
    groups = [
        Group(
            f"{result.row.name}: {result.row.title.strip()}",
            _detail(report, result.row),
            [
                Line(system, [line[name] for name in headings], report.is_over(result, system))
                for system, line in lines.items()
            ],
            _published(result.row.kind) if result.row.kind != next_kind else None,
        )
        for result, lines, next_kind in zip(results, cells, next_kinds, strict=True)
    ]
    return Table(headings, groups)


def origin(report: Report) -> str:
    """Where the figures come from."""
    if report.emulated is None:
        return "From a log that does not say whether the machine was emulated."
    if not report.emulated:
        return "Not emulated: the log says that it is from hardware."
    return "Emulated: not from Arm hardware. QEMU sees no cost of caches, TLBs or exceptions."


def legend(report: Report) -> list[str]:
    notes = [
        "Figures are for one operation: the median of each boot's samples, then of the boots.",
        "Spread, also in brackets: the greatest less the least, in percent of the median.",
        "Entries: into the monitor. TLB: invalidations by the monitor, and by the kernel.",
    ]
    if any(result.row.unit == INSTRUCTIONS for result in report.results):
        notes.append(
            f"Charged: a model, which adds {report.entry_charge:g} instructions for each entry."
        )
    if any(_wall(figure) for result in report.results for figure in result.figures.values()):
        clock = _CLOCKS[report.emulated].capitalize()
        notes.append(f"{clock}: the guest's clock, which also runs while the CPU idles.")
    return notes


def caveats(report: Report) -> list[str]:
    """What no chart may be shown without."""
    notes = []
    if {"xen", "pkvm"} & set(report.systems):
        notes.append("Xen and pKVM check no stage-1 table. Entries into them are not counted.")
    if report.method.get("test_builds"):
        notes.append("These are test builds, which do more work than a release.")
    if report.method.get("enforcing") is False:
        notes.append("No policy was loaded, except by a suite that needs one.")
    if report.method.get("imported") and any(
        result.row.budget and result.row.unit != INSTRUCTIONS for result in report.results
    ):
        notes.append("The budgets were set for instructions, and are applied here to other units.")
    return notes


def warnings(report: Report) -> list[str]:
    notes = [f"Left out: {system}, since {why}." for system, why in report.left_out.items()]
    notes += [*(f"Warning: {note}." for note in report.notes), *caveats(report)]
    if unjudged := report.unjudged():
        notes.append(f"Not judged, for want of a figure to compare with: {', '.join(unjudged)}.")
    return notes


def verdict(report: Report) -> str:
    over = report.over_budget()
    return f"Over budget: {', '.join(over)}." if over else "No row is over its budget."


def flatten(facts: Mapping[str, object], prefix: str = "") -> dict[str, str]:
    """A report's method or versions, with dotted keys."""
    flat: dict[str, str] = {}
    for key, value in facts.items():
        if isinstance(value, Mapping):
            flat |= flatten(value, f"{prefix}{key}.")
        else:
            flat[prefix + key] = value if isinstance(value, str) else json.dumps(value)
    return flat
