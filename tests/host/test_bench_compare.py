# SPDX-License-Identifier: BSD-3-Clause
from dataclasses import replace

import pytest

from bench_reports import FORK, report, result
from keel.bench import stored
from keel.bench.suite import Row

BEFORE = report(result(stock=1000, el2=1040))


@pytest.fixture
def compare(command, tmp_path):
    def run(before, after, *options):
        (tmp_path / "a").write_text(stored.as_json(before))
        (tmp_path / "b").write_text(stored.as_json(after))
        return command("bench", "compare", tmp_path / "a", tmp_path / "b", *options)

    return run


@pytest.mark.parametrize(
    ("figures", "options", "status", "last_words"),
    [
        ({"el2": 1040}, [], 0, "no row of B is over its budget."),
        ({"el2": 900}, [], 0, "no row of B is over its budget."),
        ({"el2": 1050}, [], 0, "no row of B is over its budget."),
        ({"el2": 1051}, [], 1, "Grown by more than 1%: micro/fork in el2."),
        ({"el2": 1051}, ["--budget=2%"], 0, "no row of B is over its budget."),
        ({"el2": 1041}, ["--budget=0"], 1, "Grown by more than 0%: micro/fork in el2."),
        ({"el2": 1101}, ["--budget=50"], 1, "Over budget in B: micro/fork in el2."),
        ({"el2": 1040, "stock": 900}, [], 1, "Over budget in B: micro/fork in el2."),
        ({"el2": 1040, "stock": 2000}, [], 0, "no row of B is over its budget."),
    ],
)
def test_growth_and_the_later_results_budgets_decide(compare, figures, options, status, last_words):
    after = report(result(**{"stock": 1000} | figures))
    shown = compare(BEFORE, after, *options)
    assert shown.status == status
    assert shown.out.endswith(last_words + "\n")
    assert compare(BEFORE, after, "--json", *options).report["ok"] == (status == 0)


def test_growth_counts_only_when_every_boot_shows_it(compare):
    noisy = report(result(el2=[100, 104, 110]))
    overlapping = compare(noisy, report(result(el2=[108, 109, 112])))
    assert (overlapping.status, overlapping.out.count("within noise")) == (0, 1)
    assert compare(noisy, report(result(el2=[111, 111, 112]))).status == 1


def test_growth_from_nothing_counts(compare):
    assert compare(report(result(el2=0)), report(result(el2=1))).status == 1
    assert compare(report(result(el2=0)), report(result(el2=0))).status == 0


def test_what_only_one_has_is_named_with_the_versions_that_differ(compare):
    before = report(result(el2=5, el1=5))
    after = replace(report(result(el2=5), result(Row("new", "new"), el2=1)), versions={"qemu": "8"})
    shown = compare(before, after).out
    assert "Only in A: micro/fork in el1.\nOnly in B: micro/new in el2." in shown
    assert "Versions that differ: qemu." in shown


@pytest.mark.parametrize(
    ("after", "cause"),
    [
        (replace(BEFORE, emulated=False), "the first is emulated, the second from hardware"),
        (replace(BEFORE, method={"board": "hikey960"}), '"qemu-virt" in the first, "hikey960" in'),
        (replace(BEFORE, method=BEFORE.method | {"test_builds": True}), "test_builds is"),
        (replace(BEFORE, method=BEFORE.method | {"command": "ls"}), "command is"),
        (report(result(replace(FORK, unit="cycles"), el2=1)), "instructions in the first, cycles"),
        (report(result(stock=1000, el1=1040)), "no row was measured in the same mode"),
    ],
)
def test_results_that_are_not_comparable_say_why(compare, after, cause):
    shown = compare(BEFORE, after)
    assert (shown.status, shown.out) == (125, "")
    assert "the results are not comparable" in shown.err
    assert cause in shown.err
