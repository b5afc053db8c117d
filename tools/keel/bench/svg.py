# SPDX-License-Identifier: BSD-3-Clause
"""Draws horizontal bars with an axis and columns of figures, from the top of an SVG downwards."""

import math
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

WIDTH = 800
_MARGIN = 16
_PLOT_LEFT = 76
_PLOT_RIGHT = 570
_COLUMNS = (680, WIDTH - _MARGIN)  # their right edges
_LINE = 16
_BAR = 11
_TITLE_LETTERS = 62
_NOTE_LETTERS = 120
_MOST_TICKS = 7

# A fill on white and one on black, told apart by the colour-blind too.
_COLOURS = {
    "stock": ("#7d8590", "#8b949e"),
    "el2": ("#0a66c2", "#58a6ff"),
    "el1": ("#00916e", "#3fcf9e"),
    "skee": ("#d1500f", "#ff8a50"),
    "xen": ("#a4569d", "#d9a0dd"),
    "pkvm": ("#b98900", "#e8c547"),
}


def _theme(dark: bool) -> str:
    paper, ink, faint, grid = (
        ("#0d1117", "#e6edf3", "#9ea7b3", "#30363d")
        if dark
        else ("#ffffff", "#1f2328", "#59636e", "#dde1e6")
    )
    fills = " ".join(f".chart .{name} {{ fill: {pair[dark]} }}" for name, pair in _COLOURS.items())
    return (
        f".chart .paper {{ fill: {paper} }} .chart text {{ fill: {ink} }} "
        f".chart .faint {{ fill: {faint} }} .chart .grid {{ stroke: {grid} }} "
        f".chart .mark {{ stroke: {ink} }} .chart .outline {{ stroke: {faint} }} {fills}"
    )


STYLE = f"""
.chart text {{ font-family: Helvetica, Arial, "Liberation Sans", sans-serif; font-size: 12px }}
.chart .title {{ font-size: 16px; font-weight: 600 }} .chart .strong {{ font-weight: 600 }}
.chart .pale {{ opacity: .4 }} .chart .outline {{ fill: none; stroke-dasharray: 3 2 }}
{_theme(dark=False)}
@media (prefers-color-scheme: dark) {{ {_theme(dark=True)} }}
"""


def colour(system: str) -> str:
    return system if system in _COLOURS else "stock"


def _shortened(text: str, letters: int) -> str:
    return text if len(text) <= letters else text[: letters - 1] + "…"


def _tick_label(value: float) -> str:
    for size, prefix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if abs(value) >= size:
            return f"{value / size:g}{prefix}"
    return f"{value:g}"


@dataclass(frozen=True)
class Axis:
    ticks: Sequence[float]
    suffix: str

    @classmethod
    def over(cls, values: Sequence[float], suffix: str = "") -> "Axis":
        """Round ticks that take in zero and every value."""
        low, high = min(0, *values), max(0, *values)
        if high - low < 1e-6:
            low, high = 0, 1
        rough = (high - low) / _MOST_TICKS
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10, 20) if power * factor >= rough)
        first, last = math.floor(low / step), math.ceil(high / step)
        return cls([index * step for index in range(first, last + 1)], suffix)

    def holds(self, value: float) -> bool:
        return self.ticks[0] <= value <= self.ticks[-1]

    def x(self, value: float) -> float:
        share = (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return _PLOT_LEFT + min(max(share, 0), 1) * (_PLOT_RIGHT - _PLOT_LEFT)


class Canvas:
    """All text is escaped here. A `style` is class names, and never comes from a report."""

    def __init__(self, title: str) -> None:
        self._title = title
        self._parts: list[str] = []
        self._y = _MARGIN + 14  # the baseline of the line being drawn
        self._axis = Axis.over([1])
        self._text(_MARGIN, _shortened(title, 85), "title")

    def _text(self, x: float, text: str, style: str = "", anchor: str = "start") -> None:
        self._parts.append(
            f'<text x="{x:.1f}" y="{self._y}" class="{style}" text-anchor="{anchor}">'
            f"{escape(text)}</text>"
        )

    def _rule(self, x: float, top: float, bottom: float, style: str, width: int = 1) -> None:
        self._parts.append(
            f'<path d="M{x:.1f} {top}V{bottom}" class="{style}" stroke-width="{width}"/>'
        )

    def _box(self, left: float, right: float, style: str) -> None:
        self._parts.append(
            f'<rect x="{left:.1f}" y="{self._y - _BAR + 1}" width="{max(right - left, 1):.1f}" '
            f'height="{_BAR}" class="{style}"/>'
        )

    def note(self, text: str) -> None:
        self._y += 4
        for line in textwrap.wrap(text, _NOTE_LETTERS):
            self._y += _LINE
            self._text(_MARGIN, line, "faint")

    def key(self, entries: Sequence[tuple[str, str]]) -> None:
        """Swatches, each a style and its meaning, two to a line."""
        self._y += 8
        for index, (style, meaning) in enumerate(entries):
            self._y += 0 if index % 2 else _LINE + 1
            x = _MARGIN + index % 2 * WIDTH // 2
            if style == "mark":
                self._rule(x + 8, self._y - _BAR - 1, self._y + 3, "mark", 2)
            else:
                self._box(x, x + 16, style)
            self._text(x + 22, _shortened(meaning, 60), "faint")

    def axis(self, axis: Axis, headings: Sequence[str], title: str = "") -> None:
        """The scale of the bars that follow, and the headings of their figures."""
        self._axis = axis
        self._y += 8
        if title:
            self._y += _LINE + 8
            self._text(_MARGIN, title.upper(), "strong faint")
        self._y += _LINE + 2
        for tick in axis.ticks:
            self._text(axis.x(tick), _tick_label(tick) + axis.suffix, "faint", "middle")
        for x, heading in zip(_COLUMNS, headings, strict=False):
            self._text(x, _shortened(heading, 15), "faint", "end")

    def group(self, title: str, aside: str = "") -> None:
        self._y += _LINE + 6
        self._text(_MARGIN, _shortened(title, _TITLE_LETTERS), "strong")
        if aside:
            self._text(_COLUMNS[-1], _shortened(aside, 48), "faint", "end")
        self._y += 2

    def line(self, label: str, figures: Sequence[str], *, strong: bool = False) -> None:
        """Starts a line, on which bars and marks are then drawn."""
        self._y += _LINE
        for tick in self._axis.ticks:
            self._rule(self._axis.x(tick), self._y - 12, self._y + 4, "grid" if tick else "mark")
        self._text(_PLOT_LEFT - 10, _shortened(label, 8), anchor="end")
        for x, figure in zip(_COLUMNS, figures, strict=False):
            self._text(x, figure, "strong" if strong else "", "end")

    def bar(self, start: float, end: float, style: str) -> None:
        """One that leaves the axis ends in an arrowhead."""
        self._box(self._axis.x(min(start, end)), self._axis.x(max(start, end)), style)
        if not self._axis.holds(end):
            tip = 8 if end > start else -8
            self._parts.append(
                f'<path d="M{self._axis.x(end):.1f} {self._y - 12}l{tip} 7.5l{-tip} 7.5z" '
                f'class="{style}"/>'
            )

    def mark(self, value: float) -> None:
        if self._axis.holds(value):
            self._rule(self._axis.x(value), self._y - _BAR - 1, self._y + 3, "mark", 2)

    def markup(self, *, alone: bool) -> str:
        """`alone` is for a file of its own. A page brings the namespace and `STYLE`."""
        height = self._y + _MARGIN
        namespace = ' xmlns="http://www.w3.org/2000/svg"' if alone else ""
        return "\n".join(
            [
                f'<svg{namespace} class="chart" role="img" width="{WIDTH}" height="{height}" '
                f'viewBox="0 0 {WIDTH} {height}"><title>{escape(self._title)}</title>',
                *([f"<style>{STYLE}</style>"] if alone else []),
                f'<rect width="{WIDTH}" height="{height}" rx="6" class="paper"/>',
                *self._parts,
                "</svg>\n",
            ]
        )
