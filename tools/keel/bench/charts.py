# SPDX-License-Identifier: BSD-3-Clause
"""A report's charts: overheads as bars, and a boot as a waterfall."""

from collections.abc import Sequence
from itertools import groupby

from keel.bench import table
from keel.bench.report import KEEL, MONITORED, Report, Result
from keel.bench.suite import Stage
from keel.bench.svg import Axis, Canvas, colour
from keel.bench.systems import STOCK
from keel.errors import KeelError

# In percent. A bar is cut short where it would flatten Keel's.
_LONGEST_BAR = 100
_LEAST_SCALE = 10
_PANELS: dict[Stage, str] = {
    "before": "before the headline",
    "within": "the headline",
    "apart": "left out of the headline",
}


def _overheads(report: Report, result: Result) -> dict[str, tuple[float, float | None]]:
    """For each system that has one: as measured, and as charged."""
    return {
        system: (overhead, report.charged_overhead(result, system) if system in MONITORED else None)
        for system in result.figures
        if (overhead := report.overhead(result, system)) is not None
    }


def _draw_overheads(canvas: Canvas, report: Report, result: Result) -> None:
    row = result.row
    if row.baseline:
        canvas.group(row.title.strip(), f"against {row.baseline}")
    else:
        stock = table.number(result.figures[STOCK].value.median)
        canvas.group(row.title.strip(), f"stock: {stock} {row.unit}")
    for system, (overhead, charged) in _overheads(report, result).items():
        figures = [table.change(overhead), *([] if charged is None else [table.change(charged)])]
        canvas.line(system, figures, strong=report.is_over(result, system))
        if charged is not None:
            canvas.bar(0, charged, f"{colour(system)} pale")
        canvas.bar(0, overhead, colour(system))
        if (budget := result.budget(system)) is not None:
            canvas.mark(budget)


def _overhead_chart(report: Report, title: str, results: Sequence[Result]) -> Canvas | None:
    results = [result for result in results if _overheads(report, result)]
    if not results:
        return None
    bars = [(result, *bar) for result in results for bar in _overheads(report, result).items()]
    charged = [charged for _, _, (_, charged) in bars if charged is not None]
    kinds = {result.row.kind for result in results if result.row.kind}
    published = [table.PUBLISHED_RANGE[kind][1] for kind in kinds]
    keels = [value or 0 for _, system, pair in bars if system in KEEL for value in pair]
    longest = min(_LONGEST_BAR, 2 * max([_LEAST_SCALE, *published, *keels]))
    values = [*published, *charged, *(overhead for _, _, (overhead, _) in bars)]
    axis = Axis.over([min(max(value, -100), longest) for value in values], "%")

    canvas = Canvas(title)
    canvas.note(table.origin(report))
    canvas.axis(axis, ["overhead", *(["charged (model)"] if charged else [])])
    for kind, alike in groupby(results, lambda result: result.row.kind):
        for result in alike:
            _draw_overheads(canvas, report, result)
        if kind:
            least, greatest = table.PUBLISHED_RANGE[kind]
            canvas.group(f"{kind} time: {table.PUBLISHED_LABEL}")
            canvas.line("SKEE", [f"+{least}% to {greatest}%"])
            canvas.bar(least, greatest, "outline")

    shown = {system for _, system, _ in bars}
    key = [(colour(name), f"{name}: {it}") for name, it in report.systems.items() if name in shown]
    if charged:
        key.append(("stock pale", f"charged: {report.entry_charge:g} more for each entry, a model"))
    budgets = (result.budget(system) for result, system, _ in bars)
    if any(budget is not None and axis.holds(budget) for budget in budgets):
        key.append(("mark", "budget"))
    canvas.key(key)
    for caveat in table.caveats(report):
        canvas.note(caveat)
    return canvas


def overheads(report: Report, suite: str) -> Canvas | None:
    """None if the headline and the waterfall already show all that there is."""
    results = [result for result in report.suites()[suite] if not result.row.stage]
    if all(result.row.headline for result in results if _overheads(report, result)):
        return None
    return _overhead_chart(report, f"{suite}: overhead by system", results)


def headline(report: Report) -> Canvas | None:
    results = [result for result in report.results if result.row.headline]
    results.sort(key=lambda result: result.row.kind == "app-load")
    board = report.method.get("board")
    title = "Overhead over the stock kernel" + (f" on {board}" if board else "")
    return _overhead_chart(report, title, results)


def headline_file(report: Report) -> str:
    if not (canvas := headline(report)):
        raise KeelError(
            "--svg: the result has no boot or app-load row with stock's figure and another's",
            "measure them with `keel bench boot app --save FILE`",
        )
    return "<!-- SPDX-License-Identifier: BSD-3-Clause -->\n" + canvas.markup(alone=True)


def _draw_stages(canvas: Canvas, report: Report, stage: Stage, results: Sequence[Result]) -> None:
    """Stages that follow one another start where the last ended."""
    totals: dict[str, float] = {}
    spans = []
    for result in results:
        starts = {system: totals.get(system, 0) for system in result.figures}
        ends = {system: starts[system] + it.value.median for system, it in result.figures.items()}
        spans.append((result.row.title.strip(), starts, ends))
        if stage != "apart":
            totals |= ends
    if totals and len(results) > 1:
        ordered = {system: totals[system] for system in report.systems if system in totals}
        spans.append(("these together", dict.fromkeys(totals, 0), ordered))

    axis = Axis.over([end for _, _, ends in spans for end in ends.values()])
    has_stock = any(STOCK in result.figures for result in report.suites()[results[0].suite])
    canvas.axis(axis, [results[0].row.unit, *(["over stock"] * has_stock)], _PANELS[stage])
    for title, starts, ends in spans:
        canvas.group(title)
        lengths = {system: ends[system] - starts[system] for system in ends}
        for system, length in lengths.items():
            figures = [table.number(length)]
            if system != STOCK and has_stock:
                extra = length - lengths.get(STOCK, 0)
                figures.append(("+" if extra >= 0 else "") + table.number(extra))
            canvas.line(system, figures)
            canvas.bar(starts[system], ends[system], colour(system))


def waterfall(report: Report, suite: str) -> Canvas | None:
    staged = [result for result in report.suites()[suite] if result.row.stage]
    if not staged:
        return None
    canvas = Canvas(f"{suite}: stage by stage")
    canvas.note(f"{table.origin(report)} Each panel has its own scale.")
    for stage in _PANELS:
        panel = [result for result in staged if result.row.stage == stage]
        for _, alike in groupby(panel, lambda result: result.row.unit):
            _draw_stages(canvas, report, stage, list(alike))
    return canvas
