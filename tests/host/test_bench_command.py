# SPDX-License-Identifier: BSD-3-Clause
"""What `keel bench` asks of its suites, with suites that boot nothing."""

import json
import threading
from dataclasses import astuple

import pytest

from keel.bench import run
from keel.bench.suite import Measurement, Row, Suite
from keel.bench.systems import System
from keel.commands import bench
from keel.errors import KeelError

pytestmark = pytest.mark.usefixtures("empty_cache")

COSTS = {"off": 1000, "el2": 1050, "el1": 1080}


class Suites(dict):
    """Two suites, which note their requests and call `during` in each."""

    def __init__(self):
        self.requests = []
        self.during = lambda request: None
        ops = [Row("fork", "fork", {"el2": 10, "el1": 12}), Row("big", "big", baseline="fork")]
        ops.append(Row("compile", "compile", unit="host milliseconds", times_host=True))
        self["micro"] = Suite("operations", ops, self.measure)
        self["app"] = Suite(
            "programs", [Row("fork", "also fork")], self.measure, own_rows=[Row("own", "yours")]
        )

    def measure(self, request):
        self.requests.append(request)
        self.during(request)
        cost = COSTS[request.options.mode] + request.options.seed
        return {row: Measurement((cost, cost + 1, cost + 9), 2) for row in request.rows}


@pytest.fixture
def suites(monkeypatch):
    suites = Suites()
    monkeypatch.setattr(bench, "all_suites", lambda: suites)
    monkeypatch.setattr(run, "_versions", lambda plan: {})
    monkeypatch.setattr(System, "confirm", lambda *_: None)
    return suites


def rows(result):
    return [f"{row['suite']}/{row['name']}" for row in result.report["rows"]]


@pytest.mark.parametrize(
    ("arguments", "systems"),
    [
        ("", "stock el2 el1"),
        ("--mode el1", "stock el1"),
        ("--system stock", "stock"),
        ("--system xen --mode el2 --system el2", "stock el2 xen"),
        ("--system all", "stock el2 el1 skee xen pkvm"),
    ],
)
def test_the_systems_are_chosen(command, suites, arguments, systems):
    report = command("bench", "micro", "--json", *arguments.split()).report
    assert list(report["systems"]) == list(report["rows"][0]["systems"]) == systems.split()


def test_each_system_boots_with_its_own_options(command, suites):
    command("bench", "app", "--system=all", "--boots=1", "--jobs=1")
    assert [(r.options.mode, r.options.under, r.options.unbatched) for r in suites.requests] == [
        ("off", None, False),
        ("el2", None, False),
        ("el1", None, False),
        ("el1", None, True),
        ("off", "xen", False),
        ("off", "pkvm", False),
    ]
    assert all(request.options.policy and request.options.icount for request in suites.requests)


def test_a_system_that_cannot_join_is_named_with_the_reason(command, suites):
    board = ("bench", "micro", "--board=qemu-virt-armv7")
    everything = command(*board, "--system=all")
    assert everything.status == 0
    assert "Left out: xen, since Xen runs only on arm64." in everything.out
    named = command(*board, "--system=pkvm")
    assert (named.status, named.out) == (125, "")
    assert "pkvm cannot join this run: pKVM runs only on arm64" in named.err


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("app --boots 1 micro", "app/fork micro/fork micro/big micro/compile"),
        ("all --only fork", "micro/fork app/fork"),
        ("all --only app/fork", "app/fork"),
        ("all --only big", "micro/fork micro/big"),
    ],
)
def test_several_suites_make_one_report(command, suites, arguments, expected):
    assert rows(command("bench", "--json", *arguments.split())) == expected.split()


def test_every_boots_samples_are_kept_in_the_order_of_their_seeds(command, suites):
    figure = command("bench", "app", "--json", "--jobs=4").report["rows"][0]["systems"]["el2"]
    assert [boot["samples"] for boot in figure["boots"]] == [
        [1051, 1052, 1060],
        [1052, 1053, 1061],
        [1053, 1054, 1062],
    ]
    assert figure["median"] == 1053


def test_the_users_command_arrives_word_for_word(command, suites, tmp_path):
    (program := tmp_path / "a b").touch()
    words = ("/a b", "--json", "--", "$(x)", "\x1b[2J")
    result = command("bench", "--add", program, "--", *words)
    assert {(request.command, request.rows) for request in suites.requests} == {(words, ("own",))}
    assert suites.requests[0].options.files[0].source == program
    assert "Command: '/a b' --json -- '$(x)' '\\x1b[2J'" in result.out


def test_counts_go_in_parallel_and_the_hosts_times_alone(command, suites):
    together, threads = threading.Barrier(3, timeout=60), []

    def during(request):
        if "compile" not in request.rows:
            together.wait()
        threads.append((request.rows, threading.current_thread() is threading.main_thread()))

    suites.during = during
    assert command("bench", "micro", "--boots=1", "--jobs=3").status == 0
    assert threads == [(("fork", "big"), False)] * 3 + [(("compile",), True)] * 3


@pytest.mark.parametrize("jobs", [1, 3])
def test_a_failure_names_its_suite_and_system(command, suites, jobs):
    def during(request):
        if request.options.unbatched:
            raise KeelError("the figures are void", "look")

    suites.during = during
    result = command("bench", "app", "--system=all", f"--jobs={jobs}")
    assert (result.status, result.out) == (125, "")
    assert "error: app on skee: the figures are void" in result.err


def test_a_row_over_its_budget_fails_and_is_still_saved(command, suites, monkeypatch, tmp_path):
    monkeypatch.setitem(COSTS, "el1", 1200)
    result = command("bench", "micro", "--save", tmp_path / "r.json")
    assert result.status == 1
    assert result.out.endswith("Over budget: micro/fork in el1.\n")
    assert json.loads((tmp_path / "r.json").read_text())["ok"] is False
    again = command("bench", "show", tmp_path / "r.json")
    assert (again.status, again.out) == (1, result.out)


@pytest.mark.parametrize(
    ("arguments", "status", "text"),
    [
        ("micro --only frok", 125, "use one of syscall"),
        ("--boots 0", 2, "from 1 to 100"),
        ("--jobs 0", 2, "from 1 to 64"),
        ("mirco", 2, "there is no suite 'mirco'"),
        ("--system kvm", 2, "invalid choice: 'kvm'"),
        ("--add /bin/sh", 2, "follows `--`"),
        ("micro -- true", 125, "keel bench app --add FILE -- COMMAND"),
        ("--save /absent/r.json", 125, "cannot write /absent/r.json"),
        ("micro --svg chart.svg", 2, "needs the suite boot or app"),
        ("--board absent", 125, "no board"),
        ("show absent.json", 125, "cannot read absent.json"),
        ("compare a.json", 2, "keel bench compare --help"),
        ("compare a b --budget nan", 2, "not a percentage"),
    ],
)
def test_bad_options_are_named_before_any_build(
    command, capsys, empty_cache, arguments, status, text
):
    try:
        result = astuple(command("bench", *arguments.split()))
    except SystemExit as stop:
        result = (stop.code, *capsys.readouterr())
    assert result[:2] == (status, "")
    assert text in result[2]
    assert not empty_cache.exists()
