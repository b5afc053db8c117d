# SPDX-License-Identifier: BSD-3-Clause
"""The stored form of a benchmark's result."""

import json
import random
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest

from bench_reports import report, result
from keel.bench import charts, compare, page, stored, text
from keel.bench.report import Figure, Result
from keel.bench.suite import Measurement, Row
from keel.bench.systems import SYSTEMS
from keel.errors import KeelError
from keel.paths import SOURCE_ROOT

# A real run's. Every release must open it, so it is never written again.
VERSION_1 = SOURCE_ROOT / "tests" / "stored" / "1" / "bench-result.json"
SMALL = stored.as_json(report(result(stock=1000, el2=1040)))
ODD_VALUES = [None, True, 0, -1, 1e-300, 1e17, 10**30, "", "x", "\x1b", "\ud800", [], [0], {}]


def random_report(chance):
    def number():
        return chance.choice([0, chance.randrange(10**9), chance.uniform(-1, 100)])

    def maybe(value):
        return chance.choice([None, value])

    def boot():
        samples, cycles, wall = (
            tuple(number() for _ in range(chance.randint(least, 3))) for least in (1, 0, 0)
        )
        return Measurement(samples, maybe(number()), maybe(number()), maybe(number()), cycles, wall)

    def row(index):
        return Row(
            f"row{index}",
            chance.choice(["plain", "é <&> 漢"]),
            {system: number() for system in chance.sample(["el2", "el1"], chance.randint(0, 2))},
            maybe("row0"),
            unit=chance.choice(["instructions", "bytes"]),
            limit=maybe(number()),
            stage=maybe(chance.choice(["before", "within", "apart"])),
            kind=maybe(chance.choice(["boot", "app-load"])),
            headline=chance.random() < 0.5,
            times_host=chance.random() < 0.5,
        )

    def figures():
        systems = chance.sample(list(SYSTEMS), chance.randint(1, len(SYSTEMS)))
        return {
            name: Figure(tuple(boot() for _ in range(chance.randint(1, 3)))) for name in systems
        }

    results = [Result(chance.choice("ab"), row(n), figures()) for n in range(chance.randint(1, 6))]
    return replace(report(*results), emulated=chance.choice([True, False, None]), notes=("lost",))


def show_every_way(loaded):
    assert text.as_text(loaded)
    assert page.as_html(loaded).encode()
    assert stored.as_json(loaded)
    with suppress(KeelError):
        charts.headline_file(loaded)
    with suppress(KeelError):
        assert not compare.compare(loaded, loaded, 0).grown


def places(value):
    keys = value if isinstance(value, dict) else range(len(value) if type(value) is list else 0)
    for key in keys:
        yield value, key
        yield from places(value[key])


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "r.json").write_bytes(content.encode() if type(content) is str else content)
        return stored.read(tmp_path / "r.json")

    return read


def test_version_1_opens_and_gives_the_figures_that_it_was_written_with():
    loaded = stored.read(VERSION_1)
    assert loaded.over_budget() == ["boot/boot in el2", "boot/boot in el1"]
    for found, row in zip(loaded.results, json.loads(VERSION_1.read_text())["rows"], strict=True):
        for system, figure in row["systems"].items():
            assert found.figures[system].value.median == figure["median"]
            assert loaded.overhead(found, system) == pytest.approx(figure["overhead_percent"])
            assert loaded.charged(found, system) == pytest.approx(figure["charged"])
    assert "boot: stage by stage" in page.as_html(loaded)
    assert "+4.78%" in charts.headline_file(loaded)


def test_a_report_comes_back_as_it_was(read):
    for seed in range(40):
        original = random_report(random.Random(seed))
        assert read(stored.as_json(original)) == original, seed
        show_every_way(original)


def test_a_damaged_result_is_refused_or_can_be_shown(read):
    refused = 0
    for seed in range(200):
        chance = random.Random(seed)
        document = json.loads(stored.as_json(random_report(chance)))
        holder, key = chance.choice(list(places(document)))
        holder[key] = chance.choice(ODD_VALUES)
        if chance.random() < 0.2:
            del holder[key]
        try:
            loaded = read(json.dumps(document))
        except KeelError:
            refused += 1
        else:
            show_every_way(loaded)
    assert 50 < refused < 190


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_result_may_be_saved_as_windows_does(read, encoding):
    assert read(SMALL.replace("\n", "\r\n").encode(encoding)) == read(SMALL)


def test_the_order_of_keys_changes_nothing(read):
    assert text.as_text(read(json.dumps(json.loads(SMALL), sort_keys=True))) == text.as_text(
        read(SMALL)
    )


def test_a_terminal_that_has_only_ascii_gets_escapes(keel, tmp_path):
    (tmp_path / "r.json").write_text(SMALL.replace("fork, exit", "f\\u00f6rk"))
    shown = keel("bench", "show", tmp_path / "r.json", PYTHONIOENCODING="ascii")
    assert b"fork: f\\xf6rk" in shown.stdout


def test_figures_come_from_the_samples_alone(read):
    assert read(SMALL.replace('"median": 1040', '"median": 1')) == read(SMALL)
    assert '"median": 1040' in SMALL


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"version": 1', '"version": 2', "version 2 of the format, and this Keel reads up to 1"),
        ('"version": 1', '"version": true', "version is not one of 1"),
        ("keel-bench", "other", "not a result of `keel bench`"),
        ('"ok"', '"okay"', "okay is not in the format"),
        ('"ok": true', '"ok": true, "ok": true', "the key 'ok' more than once"),
        ('"limit": null,', "", r"rows\[0\] has no limit"),
        ("1040\n", "NaN\n", r"rows\[0\].systems.el2.boots\[0\].samples\[0\] is not a number"),
        ("1040\n", '"1040"\n', "is not a number"),
        ("1040\n", "\n", "samples is empty"),
        ("fork, exit", "\\u001b[2J", r"rows\[0\].title is not a line"),
        ('"el2": "el2"', '"el3": "el3"', "el2 is not among the report's systems"),
        ('"7.2"', '{"a":' * 9 + "1" + "}" * 9, "nested more than 6 deep"),
        pytest.param('"7.2"', "[" * 100_000, "not sound JSON", id="deep"),
        pytest.param("1040\n", "9" * 100_000, "not sound JSON", id="long"),
    ],
)
def test_a_mistake_is_named_with_its_place(read, old, new, cause):
    assert old in SMALL
    with pytest.raises(KeelError, match=cause):
        read(SMALL.replace(old, new))


def test_a_row_may_not_appear_twice(read):
    with pytest.raises(KeelError, match="micro/fork more than once"):
        read(stored.as_json(report(result(el2=1), result(el2=2))))


def test_an_endless_file_is_refused():
    with pytest.raises(KeelError, match="larger than 32 MiB"):
        stored.read(Path("/dev/zero"))


def test_show_overwrites_neither_its_input_nor_another_output(command, tmp_path):
    (saved := tmp_path / "r.json").write_text(SMALL)
    for options in (["--html", saved], ["--html", tmp_path / "x", "--save", tmp_path / "x"]):
        assert "would overwrite" in command("bench", "show", saved, *options).err
    assert saved.read_text() == SMALL
