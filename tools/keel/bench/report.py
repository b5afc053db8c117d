# SPDX-License-Identifier: BSD-3-Clause
"""Holds a suite's measurements against its budgets, as text or as JSON."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from keel.bench.suite import Measurement, Row

FORMAT_VERSION = 1
STOCK = "off"

_HEADINGS = ("", "instructions", "spread", "overhead", "budget", "entries", "TLB mon", "TLB kernel")
_LEGEND = """\
Emulated: QEMU counts instructions on one CPU, and sees no cost of caches, TLBs or exceptions.
Figures are per operation, medians of boots. Spread: greatest less least. Entries: into the monitor.
TLB: invalidations by the monitor, and by the kernel."""


def _cell(value: float | None, form: str, unit: str = "") -> str:
    return "-" if value is None else f"{value:{form}}{unit}"


def _change(percent: float | None, form: str) -> str:
    """A large saving reads better as a factor."""
    if percent is not None and percent <= -50:
        return f"{100 / (100 + percent):.1f}x less"
    return _cell(percent, form, "%")


@dataclass(frozen=True)
class Report:
    suite: str
    rows: Sequence[Row]
    results: Mapping[str, Mapping[str, Measurement]]  # by mode, STOCK first, then by row
    method: Mapping[str, object]
    versions: Mapping[str, object]

    def overhead(self, row: Row, mode: str) -> float | None:
        """In percent. None for the stock kernel, and where there is nothing to compare with."""
        base = self.results[mode if row.baseline else STOCK].get(row.baseline or row.name)
        if mode == STOCK or base is None:
            return None
        return 100 * (self.results[mode][row.name].median / base.median - 1)

    def is_over_budget(self, row: Row, mode: str) -> bool:
        overhead = self.overhead(row, mode)
        return overhead is not None and mode in row.budget and overhead > row.budget[mode]

    def over_budget(self) -> list[str]:
        return [
            f"{row.name} in {mode}"
            for row in self.rows
            for mode in self._modes(row)
            if self.is_over_budget(row, mode)
        ]

    def _modes(self, row: Row) -> list[str]:
        return [mode for mode, results in self.results.items() if row.name in results]

    def _figures(self, row: Row, mode: str) -> dict[str, object]:
        result = self.results[mode][row.name]
        return {
            "instructions": result.median,
            "boots": list(result.samples),
            "spread_percent": result.spread,
            "overhead_percent": self.overhead(row, mode),
            "budget_percent": row.budget.get(mode),
            "over_budget": self.is_over_budget(row, mode),
            "monitor_entries": result.entries,
            "monitor_tlb_invalidations": result.monitor_invalidations,
            "kernel_tlb_invalidations": result.kernel_invalidations,
        }

    def as_json(self) -> dict[str, object]:
        return {
            "version": FORMAT_VERSION,
            "suite": self.suite,
            "emulated": True,
            "ok": not self.over_budget(),
            "method": self.method,
            "versions": self.versions,
            "rows": [
                {
                    "name": row.name,
                    "title": row.title,
                    "baseline": row.baseline,
                    "unit": row.unit,
                    "modes": {mode: self._figures(row, mode) for mode in self._modes(row)},
                }
                for row in self.rows
            ],
        }

    def _cells(self, row: Row, mode: str) -> tuple[str, ...]:
        result = self.results[mode][row.name]
        monitored = mode != STOCK
        return (
            mode if monitored else "stock",
            _cell(result.median, ",.0f"),
            _cell(result.spread if len(result.samples) > 1 else None, ".1f", "%"),
            _change(self.overhead(row, mode), "+.1f"),
            _change(row.budget.get(mode), "g"),
            _cell(result.entries if monitored else None, ",.1f"),
            _cell(result.monitor_invalidations if monitored else None, ",.1f"),
            _cell(result.kernel_invalidations, ",.1f"),
        )

    def as_text(self) -> str:
        table: list[tuple[str, Sequence[str], str]] = [("", _HEADINGS, "")]
        for row in self.rows:
            for index, mode in enumerate(self._modes(row)):
                verdict = "OVER" if self.is_over_budget(row, mode) else ""
                table.append(("" if index else row.title, self._cells(row, mode), verdict))
        title_width = max(len(row.title) for row in self.rows)
        widths = [max(len(cells[i]) for _, cells, _ in table) for i in range(len(_HEADINGS))]
        lines = [
            "  ".join([title.ljust(title_width), *map(str.rjust, cells, widths), verdict]).rstrip()
            for title, cells, verdict in table
        ]
        over = self.over_budget()
        summary = f"Over budget: {', '.join(over)}." if over else "Every row is within its budget."
        if self.method["test_builds"]:
            summary += "\nThese are test builds, which do more work than a release."
        return "\n".join([*lines, "", _LEGEND, summary])
