# SPDX-License-Identifier: BSD-3-Clause
"""A report as one HTML file, which has no script and loads nothing."""

from collections.abc import Iterable, Mapping
from html import escape

from keel.bench import charts, svg, table
from keel.bench.report import Report

_POLICY = "default-src 'none'; style-src 'unsafe-inline'"
_STYLE = """
:root { color-scheme: light dark }
body { font: 15px/1.5 Helvetica, Arial, "Liberation Sans", sans-serif; max-width: 58rem;
  margin: 2rem auto; padding: 0 1rem; background: #fff; color: #1f2328; overflow-wrap: break-word }
h2 { margin-top: 2.5rem } nav a { margin-right: 1rem } a { color: #0a66c2 }
.wide { overflow-x: auto; margin: 1rem 0 }
.chart { display: block; width: 100%; min-width: 36rem; height: auto; box-sizing: border-box;
  border: 1px solid #8885; border-radius: 6px }
table { border-collapse: collapse; width: 100%; font-size: 14px }
th, td { padding: .1rem .5rem; text-align: left; vertical-align: top }
.figures td, .figures thead th { text-align: right; white-space: nowrap;
  font-variant-numeric: tabular-nums }
.figures tbody, .facts tr { border-top: 1px solid #8885 }
.figures th[scope=rowgroup] { padding-top: .5rem }
.figures th[scope=row] { font-weight: normal; padding-left: 1.2rem }
.figures td.faint { text-align: left; padding-left: 1.2rem; white-space: normal }
.facts th { font-weight: normal } .facts td { overflow-wrap: anywhere }
.faint { color: #59636e; font-weight: normal }
.verdict { padding: .5rem 1rem; border-left: 4px solid #00916e; background: #00916e18 }
.over { border-color: #d1242f; background: #d1242f20 }
@media (prefers-color-scheme: dark) {
  body { background: #0d1117; color: #e6edf3 } a { color: #58a6ff } .faint { color: #9ea7b3 }
  .over { background: #f8514930 }
}
"""


def _list(sentences: Iterable[str]) -> str:
    items = "".join(f"<li>{escape(sentence)}</li>" for sentence in sentences)
    return items and f"<ul>{items}</ul>"


def _chart(canvas: svg.Canvas | None) -> str:
    return f'<div class="wide">{canvas.markup(alone=False)}</div>' if canvas else ""


def _line(line: table.Line) -> str:
    cells = "".join(f"<td>{escape(cell)}</td>" for cell in line.cells)
    start, verdict = ('<tr class="over">', " <b>OVER</b>") if line.over else ("<tr>", "")
    return f'{start}<th scope="row">{escape(line.system)}{verdict}</th>{cells}</tr>'


def _figures(figures: table.Table) -> str:
    headings = "".join(f"<th>{escape(heading)}</th>" for heading in ("", *figures.headings))
    span = f'colspan="{1 + len(figures.headings)}"'
    parts = [f'<div class="wide"><table class="figures"><thead><tr>{headings}</tr></thead>']
    for group in figures.groups:
        parts.append(
            f'<tbody><tr><th {span} scope="rowgroup">{escape(group.title)} '
            f'<span class="faint">({escape(group.detail)})</span></th></tr>'
        )
        parts += map(_line, group.lines)
        if group.published:
            parts.append(f'<tr><td {span} class="faint">{escape(group.published)}</td></tr>')
        parts.append("</tbody>")
    return "\n".join([*parts, "</table></div>"])


def _facts(title: str, facts: Mapping[str, object]) -> str:
    rows = "\n".join(
        f'<tr><th scope="row">{escape(key)}</th><td>{escape(value)}</td></tr>'
        for key, value in table.flatten(facts).items()
    )
    return f'<h3>{title}</h3><table class="facts">{rows}</table>'


def as_html(report: Report) -> str:
    suites = report.suites()
    links = [f'<a href="#s{index}">{escape(name)}</a>' for index, name in enumerate(suites)]
    verdict_style = "verdict over" if report.over_budget() else "verdict"
    parts = [
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">',
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
        '<meta name="viewport" content="width=device-width">',
        f"<title>Keel benchmarks: {escape(', '.join(suites))}</title>",
        f"<style>{_STYLE}{svg.STYLE}</style></head><body>",
        f"<h1>Keel benchmarks</h1><p>{escape(table.origin(report))}</p>",
        f'<p class="{verdict_style}">{escape(table.verdict(report))}</p>',
        _list(table.warnings(report)),
        f'<nav>{" ".join(links)} <a href="#method">method</a></nav>',
        _chart(charts.headline(report)),
    ]
    for index, (name, results) in enumerate(suites.items()):
        parts += [
            f'<h2 id="s{index}">{escape(name)}</h2>',
            _chart(charts.waterfall(report, name)),
            _chart(charts.overheads(report, name)),
            _figures(table.tabulate(report, results)),
        ]
    parts += [
        '<h2 id="method">Method</h2>',
        _list(table.legend(report)),
        _facts("Systems", report.systems),
        _facts("Options", report.method),
        _facts("Versions", report.versions),
        "</body></html>\n",
    ]
    return "\n".join(filter(None, parts))
