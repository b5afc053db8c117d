# SPDX-License-Identifier: BSD-3-Clause
"""A report made of tables, for the terminal or as one HTML file that needs nothing else."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

Cell = str | int | Sequence[str]

_STYLE = """
:root { color-scheme: light dark }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 72rem; margin: 2rem auto; padding: 0 1rem }
h2 { margin-top: 2.2rem } nav a { margin-right: 1rem }
table { border-collapse: collapse; display: block; overflow-x: auto }
th, td { text-align: left; vertical-align: top; padding: .2rem 1.2rem .2rem 0 }
tr { border-bottom: 1px solid #8884 }
.number { text-align: right; font-variant-numeric: tabular-nums }
"""


@dataclass(frozen=True)
class Section:
    """A cell that is a list is shown whole in HTML, and as its length in the terminal."""

    title: str
    note: str
    headings: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    in_terminal: bool = True


def _brief(cell: Cell) -> str:
    return cell if isinstance(cell, str) else f"{cell if isinstance(cell, int) else len(cell):,}"


def _table_as_text(section: Section) -> list[str]:
    table = [section.headings, *([_brief(cell) for cell in row] for row in section.rows)]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    aligners = [str.ljust if isinstance(cell, str) else str.rjust for cell in section.rows[0]]
    columns = list(zip(aligners, widths, strict=True))
    return [
        "  ".join(
            align(cell, width) for cell, (align, width) in zip(row, columns, strict=True)
        ).rstrip()
        for row in table
    ]


def as_text(title: str, sections: Sequence[Section]) -> str:
    lines = [title]
    for section in sections:
        if section.in_terminal:
            lines += ["", section.title.upper(), *textwrap.wrap(section.note, 100)]
            lines += [f"  {line}" for line in _table_as_text(section)] if section.rows else []
    return "\n".join(lines)


def _cell_as_html(cell: Cell) -> str:
    if isinstance(cell, int):
        return f'<td class="number">{cell:,}</td>'
    lines = [cell] if isinstance(cell, str) else cell or ["none"]
    return f"<td>{'<br>'.join(map(escape, lines))}</td>"


def as_html(title: str, sections: Sequence[Section]) -> str:
    links = (f'<a href="#s{i}">{escape(section.title)}</a>' for i, section in enumerate(sections))
    parts = [
        '<!DOCTYPE html>\n<html lang="en"><meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width">',
        f"<title>{escape(title)}</title><style>{_STYLE}</style>",
        f"<h1>{escape(title)}</h1><nav>{' '.join(links)}</nav>",
    ]
    for index, section in enumerate(sections):
        parts.append(f'<h2 id="s{index}">{escape(section.title)}</h2><p>{escape(section.note)}</p>')
        if section.rows:
            headings = "".join(f"<th>{escape(heading)}</th>" for heading in section.headings)
            rows = (f"<tr>{''.join(map(_cell_as_html, row))}</tr>" for row in section.rows)
            parts += [f"<table><tr>{headings}</tr>", *rows, "</table>"]
    return "\n".join([*parts, "</html>\n"])
