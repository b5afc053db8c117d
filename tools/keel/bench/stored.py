# SPDX-License-Identifier: BSD-3-Clause
"""A report as JSON, and its reader. docs/benchmarks.md defines the format.

Every release reads every earlier version, so a change of keys or meanings needs a new number.
"""

import json
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn, TypeVar

from keel.bench.report import Figure, Report, Result, Summary, printable
from keel.bench.suite import Measurement, Row
from keel.bench.systems import SYSTEMS
from keel.errors import KeelError
from keel.user_files import read_file

FORMAT = "keel-bench"
VERSION = 1
MAX_FILE_SIZE = 32 << 20
MAX_ROWS = 1000
MAX_SYSTEMS = 16
MAX_TEXT = 4096
MAX_NUMBER = 1e18
MAX_DEPTH = 6  # of `method` and `versions`

_REMEDY = "give a file that `keel bench --json` or `--save` wrote"
# For other programs to read. Keel works them out again from the samples.
_DERIVED = (
    "median",
    "spread_percent",
    "overhead_percent",
    "charged",
    "charged_overhead_percent",
    "monitor_entries",
    "monitor_tlb_invalidations",
    "kernel_tlb_invalidations",
    "over_budget",
)

Value = TypeVar("Value")


def _median(summary: Summary | None) -> float | None:
    return summary.median if summary else None


def _write_boot(boot: Measurement) -> dict[str, object]:
    return {
        "samples": boot.samples,
        "cycles": boot.cycles,
        "wall_ns": boot.wall,
        "monitor_entries": boot.entries,
        "monitor_tlb_invalidations": boot.monitor_invalidations,
        "kernel_tlb_invalidations": boot.kernel_invalidations,
    }


def _write_figure(report: Report, result: Result, system: str) -> dict[str, object]:
    figure = result.figures[system]
    return {
        "median": figure.value.median,
        "spread_percent": figure.value.spread,
        "overhead_percent": report.overhead(result, system),
        "charged": report.charged(result, system),
        "charged_overhead_percent": report.charged_overhead(result, system),
        "monitor_entries": _median(figure.count("entries")),
        "monitor_tlb_invalidations": _median(figure.count("monitor_invalidations")),
        "kernel_tlb_invalidations": _median(figure.count("kernel_invalidations")),
        "over_budget": report.is_over(result, system),
        "boots": [_write_boot(boot) for boot in figure.boots],
    }


def _write_result(report: Report, result: Result) -> dict[str, object]:
    row = result.row
    return {
        "suite": result.suite,
        "name": row.name,
        "title": row.title,
        "unit": row.unit,
        "baseline": row.baseline,
        "budget_percent": dict(row.budget),
        "limit": row.limit,
        "stage": row.stage,
        "kind": row.kind,
        "headline": row.headline,
        "times_host": row.times_host,
        "systems": {system: _write_figure(report, result, system) for system in result.figures},
    }


def as_json(report: Report) -> str:
    document = {
        "format": FORMAT,
        "version": VERSION,
        "emulated": report.emulated,
        "ok": not report.over_budget(),
        "entry_charge": report.entry_charge,
        "method": report.method,
        "versions": report.versions,
        "systems": report.systems,
        "left_out": report.left_out,
        "notes": report.notes,
        "rows": [_write_result(report, result) for result in report.results],
    }
    return json.dumps(document, indent=1, allow_nan=False) + "\n"


@dataclass(frozen=True)
class _Node:
    """A value that knows where it is. A mistake raises ValueError."""

    value: Any
    place: str = ""

    def refuse(self, cause: str) -> NoReturn:
        raise ValueError(f"{printable(self.place[:200]).lstrip('.') or 'it'} {cause}")

    def members(self) -> dict[str, "_Node"]:
        if not isinstance(self.value, dict):
            self.refuse("is not an object")
        return {
            _Node(key, f"a key of {self.place[1:]}").text(): _Node(value, f"{self.place}.{key}")
            for key, value in self.value.items()
        }

    def record(self, keys: str, ignored: Collection[str] = ()) -> dict[str, "_Node"]:
        members, wanted = self.members(), keys.split()
        for key, member in members.items():
            if key not in wanted and key not in ignored:
                member.refuse("is not in the format")
        for key in wanted:
            if key not in members:
                self.refuse(f"has no {key}")
        return members

    def items(self, *, may_be_empty: bool = False) -> list["_Node"]:
        if not isinstance(self.value, list):
            self.refuse("is not an array")
        if not (self.value or may_be_empty):
            self.refuse("is empty")
        return [_Node(item, f"{self.place}[{index}]") for index, item in enumerate(self.value)]

    def text(self) -> str:
        text = self.value
        if not (isinstance(text, str) and text.isprintable() and len(text) <= MAX_TEXT):
            self.refuse(f"is not a line of at most {MAX_TEXT} printable characters")
        return text

    def number(self) -> float:
        number: float = self.value
        if type(number) not in (int, float) or not abs(number) < MAX_NUMBER:
            self.refuse(f"is not a number below {MAX_NUMBER:g}")
        return number

    def numbers(self, *, may_be_empty: bool = False) -> tuple[float, ...]:
        return tuple(item.number() for item in self.items(may_be_empty=may_be_empty))

    def one_of(self, *choices: object) -> Any:
        if not any(type(self.value) is type(choice) and self.value == choice for choice in choices):
            self.refuse(f"is not one of {', '.join(map(json.dumps, choices))}")
        return self.value

    def optional(self, read: Callable[["_Node"], Value]) -> Value | None:
        return None if self.value is None else read(self)

    def facts(self, depth: int = 0) -> dict[str, object]:
        """Free keys, whose values are text, numbers, truths, null or more such objects."""
        if depth == MAX_DEPTH:
            self.refuse(f"is nested more than {MAX_DEPTH} deep")
        for member in self.members().values():
            if isinstance(member.value, dict):
                member.facts(depth + 1)
            elif type(member.value) in (int, float):
                member.number()
            elif not isinstance(member.value, bool | None):
                member.text()
        return dict(self.value)


def _read_boot(node: _Node) -> Measurement:
    boot = node.record(
        "samples cycles wall_ns monitor_entries monitor_tlb_invalidations kernel_tlb_invalidations"
    )
    return Measurement(
        boot["samples"].numbers(),
        boot["monitor_entries"].optional(_Node.number),
        boot["monitor_tlb_invalidations"].optional(_Node.number),
        boot["kernel_tlb_invalidations"].optional(_Node.number),
        boot["cycles"].numbers(may_be_empty=True),
        boot["wall_ns"].numbers(may_be_empty=True),
    )


def _in_usual_order(by_system: dict[str, Value]) -> dict[str, Value]:
    """JSON's keys have no order, and tools sort them."""
    return {name: by_system[name] for name in (*SYSTEMS, *by_system) if name in by_system}


def _read_figures(node: _Node, systems: Collection[str]) -> dict[str, Figure]:
    figures = {}
    for system, figure in node.members().items():
        if system not in systems:
            figure.refuse("is not among the report's systems")
        boots = figure.record("boots", _DERIVED)["boots"].items()
        figures[system] = Figure(tuple(map(_read_boot, boots)))
    if not figures:
        node.refuse("is empty")
    return _in_usual_order(figures)


def _read_result(node: _Node, systems: Collection[str]) -> Result:
    keys = node.record(
        "suite name title unit baseline budget_percent limit stage kind headline times_host systems"
    )
    row = Row(
        keys["name"].text(),
        keys["title"].text(),
        {system: budget.number() for system, budget in keys["budget_percent"].members().items()},
        keys["baseline"].optional(_Node.text),
        unit=keys["unit"].text(),
        limit=keys["limit"].optional(_Node.number),
        stage=keys["stage"].one_of(None, "before", "within", "apart"),
        kind=keys["kind"].one_of(None, "boot", "app-load"),
        headline=keys["headline"].one_of(False, True),
        times_host=keys["times_host"].one_of(False, True),
    )
    return Result(keys["suite"].text(), row, _read_figures(keys["systems"], systems))


def _read_report(node: _Node) -> Report:
    keys = node.record(
        "format version emulated entry_charge method versions systems left_out notes rows", ["ok"]
    )
    systems = {name: title.text() for name, title in keys["systems"].members().items()}
    rows = keys["rows"].items()
    if len(rows) > MAX_ROWS or len(systems) > MAX_SYSTEMS:
        node.refuse(f"has more than {MAX_ROWS} rows or {MAX_SYSTEMS} systems")
    results = [_read_result(row, systems) for row in rows]
    for name, count in Counter(result.name for result in results).items():
        if count > 1:
            keys["rows"].refuse(f"has {name} more than once")
    return Report(
        keys["emulated"].one_of(True, False, None),
        _in_usual_order(systems),
        results,
        keys["method"].facts(),
        keys["versions"].facts(),
        {name: reason.text() for name, reason in keys["left_out"].members().items()},
        keys["entry_charge"].number(),
        tuple(note.text() for note in keys["notes"].items(may_be_empty=True)),
    )


def _without_repeats(pairs: list[tuple[str, object]]) -> Mapping[str, object]:
    members = dict(pairs)
    if len(members) < len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"an object has the key {key[:60]!a} more than once")
    return members


def read(path: Path) -> Report:
    content = read_file(path, MAX_FILE_SIZE, _REMEDY)
    try:
        document = json.loads(content, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        raise KeelError(
            f"{path} is not sound JSON: {error}", f"{_REMEDY}; `keel bench import` reads a log"
        ) from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise KeelError(f"{path} is not a result of `keel bench`", _REMEDY)
    version = document.get("version")
    if type(version) is int and version > VERSION:
        raise KeelError(
            f"{path} is in version {version} of the format, and this Keel reads up to {VERSION}",
            "use the release of Keel that wrote it, or a later one",
        )
    try:
        _Node(version, "version").one_of(VERSION)
        return _read_report(_Node(document))
    except ValueError as error:
        raise KeelError(f"{path} is damaged: {error}", _REMEDY) from None
