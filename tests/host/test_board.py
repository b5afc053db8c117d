# SPDX-License-Identifier: BSD-3-Clause
import random

import pytest

from keel.board import PLATFORMS, Console, Region, board_names, load_board, read_board
from keel.errors import KeelError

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
    ("old", "new", "message"),
    [
        ("version = 1", "version = 2", "version = 1"),
        ("version = 1", "version = true", "version = 1"),
        ("version = 1", "version = 1\ncolour = 1", "unknown key 'colour'"),
        ('kind = "pl011"', 'kind = "pl011"\nbaud = 1', "unknown key 'console.baud'"),
        ('kind = "pl011"', "", "console.kind is missing"),
        ('kind = "pl011"', 'kind = "8250"', "console.kind must be one of: pl011"),
        ("base = 0x0902_0000", 'base = "0x09020000"', r"denied\[1\].base must be an integer"),
        ("base = 0x0902_0000", "base = -4096", r"denied\[1\].base must be an integer"),
        ("base = 0x0902_0000", "base = 0x0902_0010", "fw_cfg.* whole 4 KiB pages"),
        ("base = 0x0902_0000", "base = 0x0904_0000", "fw_cfg .* overlaps secure UART"),
        ("base = 0x0902_0000", "base = 0x0900_0000", "fw_cfg .* overlaps the console"),
        ('"fw_cfg"', "'a\"b'", r"denied\[1\].name must be a string"),
        ("[console]", "[console", "line 8"),
        ("[console]", "#" * 70_000, "larger than"),
    ],
    ids=lambda value: value[:24],
)
def test_a_mistake_is_named(read, old, new, message):
    assert old in TEXT
    with pytest.raises(KeelError, match=message):
        read(TEXT.replace(old, new).encode())


def test_damaged_files_give_a_board_or_an_error(read):
    rng = random.Random(1)
    refused = 0
    for _ in range(300):
        content = bytearray(TEXT.encode())
        at = rng.randrange(len(content))
        content[at : at + rng.randrange(30)] = rng.choice([b"", b"[", b"=", b"\n", b"\xff", b"[]"])
        try:
            read(content)
        except KeelError:
            refused += 1
    assert 0 < refused < 300
