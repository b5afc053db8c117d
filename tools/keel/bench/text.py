# SPDX-License-Identifier: BSD-3-Clause
"""A report for the terminal."""

import textwrap
from collections.abc import Iterable, Sequence

from keel.bench import table
from keel.bench.report import Report

_WIDTH = 100


def align(rows: Sequence[Sequence[str]], *, left: int = 1) -> list[str]:
    """The first `left` columns and the last are words, and the rest are figures."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join(
            cell.rjust(width) if left <= index < len(row) - 1 else cell.ljust(width)
            for index, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in rows
    ]


def wrap(sentences: Iterable[str]) -> list[str]:
    return [
        line
        for sentence in sentences
        for line in textwrap.wrap(sentence, _WIDTH, subsequent_indent="  ", break_on_hyphens=False)
    ]


def _suite(name: str, figures: table.Table) -> list[str]:
    rows = [(name.upper(), *figures.headings, "")]
    rows += [
        (f"  {line.system}", *line.cells, "OVER" if line.over else "")
        for group in figures.groups
        for line in group.lines
    ]
    aligned = iter(align(rows))
    lines = [next(aligned)]
    for group in figures.groups:
        lines.append(f"{group.title} ({group.detail})")
        lines += [next(aligned) for _ in group.lines]
        lines += [f"  {group.published}"] if group.published else []
    return [*lines, ""]


def as_text(report: Report) -> str:
    lines = []
    for name, results in report.suites().items():
        lines += _suite(name, table.tabulate(report, results))
    systems = "; ".join(f"{name}: {title}" for name, title in report.systems.items())
    command = [f"Command: {report.method['command']}"] if report.method.get("command") else []
    lines += wrap([table.origin(report), f"{systems}.", *command, *table.legend(report)])
    lines += ["", *wrap([*table.warnings(report), table.verdict(report)])]
    return "\n".join(lines) + "\n"
