# SPDX-License-Identifier: BSD-3-Clause
"""A benchmark's arithmetic, and its table, page and charts."""

import re
from dataclasses import replace
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

from bench_reports import FORK, report, result
from keel.bench import charts, page, text
from keel.bench.report import Figure, Result, gather
from keel.bench.suite import Measurement, Row, both_modes
from keel.bench.svg import WIDTH, Axis
from keel.errors import KeelError

BOOT = Row("boot", "the boot", both_modes(3), kind="boot", headline=True)
LOAD = Row("sh", "load a shell", kind="app-load", headline=True)


def line_of(output, system):
    return next(line for line in output.splitlines() if line.startswith(f"  {system} ")).split()


def bars(canvas, style):
    """The left and right of each, the key's swatch last."""
    root = ElementTree.fromstring(canvas.markup(alone=False))
    boxes = [box.attrib for box in root.iter("rect") if box.get("class") == style]
    return [(float(box["x"]), float(box["x"]) + float(box["width"])) for box in boxes]


def test_a_figure_is_the_median_of_the_boots_medians():
    boots = (Measurement((1, 2, 90), 5, 0, 7), Measurement((3,), 6), Measurement((50, 50), 9))
    figure = Figure(boots)
    assert figure.value == (3, 1, 90)
    assert figure.count("entries") == (6, 5, 9)
    assert figure.count("kernel_invalidations") == (7, 7, 7)
    shown = text.as_text(report(Result("micro", FORK, {"el2": figure})))
    assert line_of(shown, "el2") == [
        "el2",
        "3",
        "2966.7%",
        "10%",
        "2,403",
        "6",
        "(66.7%)",
        "0",
        "7",
    ]


def test_each_mode_has_its_own_budget_and_other_systems_none():
    measured = report(result(stock=1000, el2=1110, el1=1110, skee=2000, xen=2000))
    assert measured.over_budget() == ["micro/fork in el2"]
    assert text.as_text(measured).count("+11.00%") == 2
    assert text.as_text(measured).count("OVER") == 1
    assert not report(result(stock=1000, el2=1100)).over_budget()


def test_a_row_may_be_held_against_another_or_have_to_be_faster():
    first = result(Row("first", "first", {"el2": -95}), stock=1000, el2=100)
    last = result(Row("last", "last", {"el2": 10}, "first"), el2=105)
    both = report(first, last)
    assert both.over_budget() == ["micro/first in el2"]
    assert both.overhead(last, "el2") == pytest.approx(5)
    assert "10.0x less  20.0x less" in text.as_text(both)


def test_a_budget_with_nothing_to_hold_it_against_is_named():
    assert "compare with: micro/fork." in text.as_text(report(result(el2=500)))
    assert "compare with: micro/fork." in text.as_text(report(result(stock=0, el2=500)))
    assert "Not judged" not in text.as_text(report(result(stock=500, el2=500)))


def test_a_large_program_has_its_own_budget():
    row = Row("own", "own", both_modes(9), large=(20e6, both_modes(3)))
    for stock, budget in ((19e6, 9), (21e6, 3)):
        boots = {"stock": [{"own": Measurement((stock,))}], "el2": [{"own": Measurement((22e6,))}]}
        assert gather("app", [row], boots)[0].budget("el2") == budget


def test_a_limit_binds_keels_figure_in_its_own_unit():
    row = Row("memory", "memory", unit="percent of RAM", limit=0.5)
    measured = report(result(row, entries=3, el2=0.5, el1=0.51, skee=0.9))
    assert measured.over_budget() == ["micro/memory in el1"]
    shown = text.as_text(measured)
    assert "(percent of RAM)" in shown
    assert line_of(shown, "el1") == ["el1", "0.510", "at", "most", "0.5", "3", "OVER"]
    assert "harged" not in shown


def test_the_model_charges_each_entry_and_no_hypervisor():
    fork = result(entries=2, stock=10_000, el2=10_100, skee=11_000, xen=10_500)
    measured = report(fork)
    charged = [measured.charged_overhead(fork, system) for system in fork.figures]
    assert charged == [None, pytest.approx(9), pytest.approx(18), None]
    assert "charged (model)" in text.as_text(measured)
    assert "Entries into them are not counted" in text.as_text(measured)


def test_the_model_charges_a_baseline_row_too():
    first = result(Row("first", "first"), entries=1, el2=600)
    last = result(Row("last", "last", baseline="first"), entries=2, el2=700)
    assert report(first, last).charged_overhead(last, "el2") == pytest.approx(50)


@pytest.mark.parametrize(
    ("emulated", "clock", "origin"),
    [
        (True, "emulated wall", "Emulated: "),
        (False, "wall time", "Not emulated: "),
        (None, "logged time", "does not say whether"),
    ],
)
def test_every_form_says_where_its_figures_come_from(emulated, clock, origin):
    figures = {system: Figure((Measurement((5,), wall=(2.5e6,)),)) for system in ("stock", "el2")}
    measured = replace(report(Result("boot", BOOT, figures)), emulated=emulated)
    for shown in (text.as_text(measured), page.as_html(measured)):
        assert clock in shown
        assert "2.50 ms" in shown
        assert origin in shown
    assert origin in charts.headline_file(measured)


def test_published_figures_stand_only_beside_boot_and_app_load():
    measured = report(result(BOOT, stock=100, el2=101), result(LOAD, stock=100, el2=101))
    for shown in (text.as_text(measured), page.as_html(measured)):
        assert "from other hardware: boot +8.2% (ARMv7), +11.9% (ARMv8), +16.5% with" in shown
        assert "from other hardware: app load +1.4% to +12.8%" in shown
    assert charts.headline_file(measured).count("from other hardware") == 2
    assert "SKEE" not in page.as_html(report(result(stock=100, el2=101)))


def test_a_bars_length_is_its_overhead():
    measured = report(
        result(LOAD, entries=1, stock=10_000, el2=10_200, el1=9_900),
        result(BOOT, stock=100, el2=110),
        result(stock=1, el2=5),
    )
    canvas = charts.headline(measured)
    (zero, boot), (_, load), _ = bars(canvas, "el2")
    percent = (boot - zero) / 10
    assert load == pytest.approx(zero + 2 * percent, abs=0.2)
    assert bars(canvas, "el2 pale") == [pytest.approx((zero, zero + 6 * percent), abs=0.2)]
    assert bars(canvas, "el1")[0] == pytest.approx((zero - percent, zero), abs=0.2)
    published = (zero + 8.2 * percent, zero + 16.5 * percent)
    assert bars(canvas, "outline")[0] == pytest.approx(published, abs=0.3)


def test_a_huge_overhead_stays_in_the_chart_and_keeps_its_figure():
    canvas = charts.overheads(report(result(stock=1, el2=5000)), "micro")
    assert bars(canvas, "el2")[0][1] < WIDTH
    assert "5,000.0x" in canvas.markup(alone=False)


def test_another_systems_overhead_does_not_flatten_keels():
    (left, right), _ = bars(
        charts.headline(report(result(BOOT, stock=100, el2=101, xen=309))), "el2"
    )
    assert right - left > 10


def test_the_waterfall_adds_up_only_the_headlines_stages():
    stages = {"firmware": "before", "monitor": "within", "hash": "apart", "kernel": "within"}
    rows = [Row(name, name, stage=stage) for name, stage in stages.items()]
    figures = [{"stock": 70, "el2": 70}, {"el2": 10}, {"el2": 500}, {"stock": 30, "el2": 33}]
    measured = report(*(result(row, **its) for row, its in zip(rows, figures, strict=True)))
    canvas = charts.waterfall(measured, "micro")
    _, monitor, kernel, together, apart = bars(canvas, "el2")
    assert kernel[0] == pytest.approx(monitor[1], abs=0.2)
    assert together == pytest.approx((monitor[0], kernel[1]), abs=0.2)
    assert apart[0] == bars(canvas, "stock")[1][0] == monitor[0]
    assert re.search(r">43</text>\n.*>\+13</text>", canvas.markup(alone=False))
    assert canvas.markup(alone=False) in page.as_html(measured)


@pytest.mark.parametrize("values", [[0], [0.03, 0.7], [-99, 4], [-3], [1e17], [1e-12], [16.5]])
def test_an_axis_takes_in_zero_and_every_value(values):
    axis = Axis.over(values)
    assert all(map(axis.holds, (0, *values)))
    assert 2 <= len(axis.ticks) <= 10


def test_there_is_no_headline_chart_without_a_headline():
    for measured in (report(result(stock=1, el2=2)), report(result(BOOT, el2=2))):
        with pytest.raises(KeelError, match="keel bench boot app"):
            charts.headline_file(measured)


class Page(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(markup)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(attributes)

    def handle_data(self, data):
        self.text += data


def everywhere(word):
    """A report with `word` in every place that takes text."""
    row = Row(word, word, {word: 1}, unit=word, kind="boot", headline=True)
    rows = [row, replace(row, name="a", stage="within"), replace(row, name="b", baseline=word)]
    rows.append(replace(row, name="c", headline=False))
    results = [replace(result(row, stock=1, **{word: 2}), suite=word) for row in rows]
    facts = {"board": word, "command": word, word: {word: word}}
    return replace(
        report(*results), method=facts, versions=facts, left_out={word: word}, notes=[word]
    )


def test_text_stays_text_and_the_page_loads_nothing():
    word = "\"'><i x=&lt;"
    plain, marked = (Page(page.as_html(everywhere(it))) for it in ("word", word))
    assert marked.tags == plain.tags
    assert {name for name, _ in marked.attributes} == {name for name, _ in plain.attributes}
    assert word in marked.text
    assert not marked.tags & {"script", "link", "img", "iframe", "object"}
    assert all(value.startswith("#") for name, value in marked.attributes if name == "href")
    assert not re.search(r"url\(|@import|//", page.as_html(everywhere("word")))

    chart = ElementTree.fromstring(charts.headline_file(everywhere(word)))
    names = {element.tag.partition("}")[2] for element in chart.iter()}
    assert names == {"svg", "title", "style", "rect", "text", "path"}
    assert word in [element.text for element in chart.iter()]
