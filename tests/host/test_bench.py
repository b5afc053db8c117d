# SPDX-License-Identifier: BSD-3-Clause
import pytest

from keel.bench.report import Report
from keel.bench.suite import Measurement, Row, across_boots, require_clean_run
from keel.errors import KeelError

CLEAN = "mode el2\nlocked 1\ndisabled_checks 0\nrefusals 0\n"


def report(**modes):
    results = {mode: {"fork": Measurement((count,))} for mode, count in modes.items()}
    rows = [Row("fork", "fork, exit", {"el2": 10, "el1": 12})]
    return Report("micro", rows, {"off": {}} | results, {"test_builds": False}, {})


@pytest.mark.parametrize(
    ("output", "mode"),
    [(CLEAN, "el1"), (CLEAN, "off"), ("", "el2"), (CLEAN.replace("als 0", "als 1"), "el2")],
)
def test_figures_are_void_unless_the_mode_ran_cleanly(output, mode):
    require_clean_run(CLEAN, "el2")
    with pytest.raises(KeelError, match="void"):
        require_clean_run(output, mode)


def test_a_figure_is_the_median_of_the_boots():
    boots = [Measurement((1, 2, 90), 5, 0, 7), Measurement((3,), 6, 0), Measurement((50,), 9, 0)]
    assert across_boots(boots) == Measurement((2, 3, 50), 6, 0, 7)
    assert across_boots(boots).median == 3


def test_each_mode_has_its_own_budget():
    both = report(off=1000, el2=1110, el1=1110)
    assert both.over_budget() == ["fork in el2"]
    assert both.as_text().count("+11.0%") == 2
    assert both.as_text().count("OVER") == 1
    assert not both.as_json()["ok"]
    assert both.as_json()["rows"][0]["modes"]["el1"]["overhead_percent"] == pytest.approx(11)


def test_a_row_may_be_held_against_another_or_have_to_be_faster():
    rows = [Row("first", "first", {"el2": -95}), Row("last", "last", {"el2": 10}, "first")]
    results = {
        "off": {"first": Measurement((1000,))},
        "el2": {"first": Measurement((100,)), "last": Measurement((105,))},
    }
    both = Report("policy", rows, results, {"test_builds": False}, {})
    assert both.over_budget() == ["first in el2"]
    assert both.overhead(rows[1], "el2") == pytest.approx(5)
    assert "10.0x less  20.0x less" in both.as_text()


def test_a_row_that_stock_cannot_do_has_no_overhead():
    (row,) = report(el2=500).as_json()["rows"]
    assert list(row["modes"]) == ["el2"]
    assert row["modes"]["el2"]["overhead_percent"] is None


@pytest.mark.parametrize(
    ("arguments", "status", "text"),
    [(["--only", "frok"], 125, b"use one of syscall"), (["--boots", "0"], 2, b"from 1 to 100")],
)
def test_bad_options_are_named(keel, arguments, status, text):
    result = keel("bench", *arguments)
    assert (result.returncode, result.stdout) == (status, b"")
    assert text in result.stderr
