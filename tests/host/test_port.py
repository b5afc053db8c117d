# SPDX-License-Identifier: BSD-3-Clause
"""`keel port new` and `keel port check`, on a made-up board outside the tree."""

import json
import re
import tomllib
from pathlib import Path

import pytest

from keel import cli
from keel.board import Console, Region, load_board
from keel.uart import load_uart, uart_kinds
from trees import compile_tree


@pytest.fixture
def port(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("signal.signal", lambda *_: None)

    def run(*arguments):
        status = cli.main(["port", *arguments])
        return status, "".join(capsys.readouterr())

    return run


def draft(port, more=""):
    Path("in.dtb").write_bytes(compile_tree(more))
    assert port("new", "mine", "--dtb", "in.dtb")[0] == 0
    return Path("mine/board.toml")


def fill_in(path, denied="[]"):
    text = path.read_text()
    for key, value in {"modes": '["el1"]', "denied": denied, "machine": '"virt"'}.items():
        text = text.replace(f'{key} = "?"', f"{key} = {value}")
    path.write_text(text)


def test_a_draft_marks_its_unknowns_and_loads_once_they_are_filled_in(port):
    path = draft(port)
    status, report = port("check", "mine", "--json")
    lines = path.read_text().splitlines()
    marked = [lines[mistake["line"] - 1].split()[0] for mistake in json.loads(report)["mistakes"]]
    assert (status, marked) == (1, ["modes", "denied", "machine"])
    assert '#   { name = "etr@6000000", base = 0x1600_0000, size = 0x1000 },' in lines

    fill_in(path)
    assert port("check", "mine") == (0, "mine/board.toml: no mistake\n")
    board = load_board("mine")
    assert (board.architecture.name, board.cpus) == ("arm64", (0x100, 0x101))
    assert board.console == Console("exynos", 0x14C2_0000, 3)
    assert board.ram == (Region("bank 0", 0x4000_0000, 0x4000_0000),)


def test_a_draft_replaces_nothing(port):
    draft(port).write_text("edited")
    status, said = port("new", "mine", "--dtb", "in.dtb")
    assert (status, Path("mine/board.toml").read_text()) == (1, "edited")
    assert "already holds a board" in said
    assert "cannot name a board" in port("new", "../up", "--dtb", "in.dtb")[1]


def test_a_trees_text_stays_text(port):
    path = draft(port, r'/ { model = "a\"\nstatus = \"x\x1b"; };')
    assert tomllib.loads(path.read_text())["title"] == 'a" status = "x'


@pytest.mark.parametrize(
    ("more", "denied", "message"),
    [
        (
            '&{/cpus/cpu@101} { enable-method = "spin-table"; };',
            "[]",
            "cpu@101' lacks enable-method",
        ),
        ("/delete-node/ &{/psci};", "[]", "no /psci"),
        (
            "",
            '[{ name = "all", base = 0x4100_0000, size = 0x3e00_0000 }]',
            "no 32 MiB in one piece",
        ),
        ("", '[{ name = "io", base = 0x1400_0000, size = 0x100_0000 }]', "overlaps the console"),
    ],
)
def test_what_would_stop_a_boot_is_found(port, more, denied, message):
    fill_in(draft(port, more), denied)
    status, said = port("check", "mine")
    assert status == 1
    assert re.match(rf"mine/board.toml:\d+: .*{message}.*\nremedy: ", said)


def test_a_description_and_its_tree_must_agree(port):
    path = draft(port)
    fill_in(path)
    path.write_text(path.read_text().replace("0x100, ", "0x0, ").replace("0x14c2_", "0x14c3_"))
    said = port("check", "mine")[1]
    assert "lacks the boot CPU, 0x0" in said
    assert "has a CPU 0x100" in said
    assert "no exynos UART at 0x14c30000" in said


def test_the_climb_ends_at_a_faulty_description(port):
    draft(port)
    status, report = port("test", "mine", "--json")
    assert (status, json.loads(report)["failed"]) == (1, "description")


@pytest.mark.parametrize("kind", uart_kinds())
def test_each_uart_can_become_ready(kind):
    uart = load_uart(kind)
    assert uart.mask and uart.ready & ~uart.mask == 0
    assert all(offset % uart.width == 0 for offset in (uart.data, uart.status, uart.control))
