# SPDX-License-Identifier: BSD-3-Clause
import random
import re

import pytest

from keel.board import PLATFORMS, Console, Region, board_names, load_board, read_board
from keel.errors import KeelError
from keel.schema import MistakesError
from keel.toml_lines import key_lines

TEXT = (PLATFORMS / "qemu-virt/board.toml").read_text()


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "board.toml").write_bytes(content)
        return read_board(tmp_path / "board.toml")

    return read


@pytest.mark.parametrize("name", board_names())
def test_each_board_is_named_after_its_folder(name):
    assert load_board(name).name == name


def test_qemu_virt():
    board = load_board("qemu-virt")
    assert board.console == Console("pl011", 0x0900_0000)
    assert Region("secure RAM", 0x0E00_0000, 0x100_0000) in board.denied


def test_a_file_saved_on_windows_reads_the_same(read):
    assert read(TEXT.replace("\n", "\r\n").encode("utf-8-sig")) == load_board("qemu-virt")


@pytest.mark.parametrize(
    ("old", "new", "cause", "remedy"),
    [
        ("version = 1", "version = 2", "version is 2", "version = 1"),
        ("version = 1", "version = true", "version is True", "version = 1"),
        ("modes =", "colour = 1 #", "unknown key colour", "choose from: name, title"),
        ('kind = "pl011"', 'kidn = "pl011"', "unknown key console.kidn$", "did you mean kind"),
        ('kind = "pl011"', 'kind = "pl01"', "console.kind cannot be 'pl01'", "mean pl011"),
        ('kind = "pl011"', 'kind = "?"', "console.kind is still unknown", "fill it in"),
        ("[console]\nkind", "[console]\n#", "console.kind is missing", "add `kind`"),
        ('"booted in QEMU"', '"works"', "status cannot be 'works'", "booted on hardware"),
        ('"el2", "el1"', '"el2", "el2"', "modes lists one twice", "once"),
        ("6, 7]", "6, 7, 8]", "cpus lists 9", "1 to 8"),
        ("base = 0x0902_0000", 'base = "0x09020000"', r"denied\[1\].base cannot", "without quotes"),
        ("base = 0x0902_0000", "base = -4096", r"denied\[1\].base cannot", "integer from 0"),
        ("base = 0x0902_0000", "base = 0x0902_000g", "not TOML", "correct the TOML"),
        ('"fw_cfg"', '"a\\u001b"', r"denied\[1\].name cannot be 'a.x1b'", "one line"),
        ('"PLAT=qemu"', '"PLAT=$(shell id)"', r"firmware.tf_a\[0\] cannot", "NAME=value"),
        ("[console]", "[console", "not TOML", "correct the TOML"),
        ("[qemu]", '[qemu]\nfirmware = "absent.S"', "qemu.firmware cannot", "beside this one"),
    ],
    ids=lambda value: value[:24],
)
def test_a_mistake_is_named_with_its_line(read, tmp_path, old, new, cause, remedy):
    line = TEXT[: TEXT.index(old)].count("\n") + 1 + new.count("\n") - old.count("\n")
    with pytest.raises(MistakesError) as raised:
        read(TEXT.replace(old, new).encode())
    assert re.match(f"{tmp_path}/board.toml:{line}: .*{cause}", raised.value.cause)
    assert remedy in raised.value.remedy


@pytest.mark.parametrize(
    ("table", "base", "size", "cause"),
    [
        ("denied", 0x0902_1010, 0x1000, "whole 4 KiB pages"),
        ("denied", 0x0902_1000, 0, "whole 4 KiB pages"),
        ("denied", 0x0903_0000, 0x2_0000, r"overlaps secure UART .*, of line \d+"),
        ("denied", 0x0900_0000, 0x1000, "overlaps the console"),
        ("denied", 0xFF_FFFF_F000, 0x2000, "above 1 TiB"),
        ("kept", 0x4200_0000, 0x1000, "overlaps OP-TEE"),
        ("kept", 0x3000_0000, 0x1000, "not within a bank of RAM"),
        ("ram", 0x8000_0000, 0x1000, "overlaps RAM"),
    ],
)
def test_a_misplaced_region_is_named_with_its_line(read, table, base, size, cause):
    line = TEXT.count("\n") + 1
    with pytest.raises(MistakesError, match=f":{line}: new .*{cause}"):
        read(f'{TEXT}[[{table}]]\nname = "new"\nbase = {base}\nsize = {size}\n'.encode())


def test_a_large_file_is_refused(read):
    with pytest.raises(MistakesError, match="larger than"):
        read(b"#" * 70_000)


OPTIONS = """
[option.uart.first]
[option.uart.second]
console.base = 0x0905_0000
firmware = false
"""


def test_an_option_changes_and_removes_keys(tmp_path):
    (tmp_path / "board.toml").write_text(TEXT + OPTIONS)
    first, second = load_board(str(tmp_path)), load_board(str(tmp_path), {"uart": "SECOND"})
    assert (first.options, first.console.base) == ({"uart": "first"}, 0x0900_0000)
    assert (second.console, second.firmware) == (Console("pl011", 0x0905_0000), None)
    for options, message in ({"uart": "third"}, "first, second"), ({"urt": "x"}, "mean uart"):
        with pytest.raises(KeelError, match=message):
            load_board(str(tmp_path), options)


def test_a_mistake_under_an_option_that_is_not_chosen_is_found(read):
    line = TEXT.count("\n") + 4
    with pytest.raises(MistakesError, match=f":{line}: unknown key console.bass"):
        read((TEXT + OPTIONS.replace("base", "bass")).encode())


def test_lines_of_every_form_of_key():
    text = 'a = """\n[b]\n"""\n"c.d" . e = [ # ]\n  1,\n  { f = \'}\' },\n]\n'
    text += "[[g]]\n[[g]]\n[g.h]\ni = 1"
    assert key_lines(text) == {
        ("a",): 1,
        **dict.fromkeys([("c.d",), ("c.d", "e")], 4),
        ("c.d", "e", 0): 5,
        **dict.fromkeys([("c.d", "e", 1), ("c.d", "e", 1, "f")], 6),
        **dict.fromkeys([("g",), ("g", 0)], 8),
        ("g", 1): 9,
        ("g", 1, "h"): 10,
        ("g", 1, "h", "i"): 11,
    }


def test_damaged_files_give_a_board_or_an_error(read):
    rng = random.Random(1)
    refused = 0
    for _ in range(100):
        content = bytearray(TEXT.encode())
        at = rng.randrange(len(content))
        content[at : at + rng.randrange(30)] = rng.choice([b"", b"[", b"=", b"\n", b"\xff", b"[]"])
        try:
            read(content)
        except KeelError:
            refused += 1
    assert 0 < refused < 100
