# SPDX-License-Identifier: BSD-3-Clause
import os
import random
import stat
import subprocess

import pytest

from keel import cpio
from keel.errors import KeelError
from keel.initramfs import GuestFile, encode_command, write_initramfs
from keel.layout import MIB


def test_gnu_cpio_unpacks_what_was_packed(tmp_path):
    rng = random.Random(4)
    files = {f"d{n % 3}/{'é ' * n}f": rng.randbytes(n) for n in range(12)} | {"TRAILER!!!": b"x"}
    archive = cpio.Archive()
    for name, content in files.items():
        archive.add_bytes(name, content, 0o750)
    archive.add_symlink("/link", "d0/f")
    archive.write(tmp_path / "a.cpio")
    out = tmp_path / "out"
    out.mkdir()
    subprocess.run(["cpio", "--quiet", "-i", "-F", tmp_path / "a.cpio"], cwd=out, check=True)
    assert {name: (out / name).read_bytes() for name in files} == files
    assert os.readlink(out / "link") == "d0/f"
    assert stat.S_IMODE((out / "d0/f").stat().st_mode) == 0o750
    assert {name for name, _ in cpio.members(tmp_path / "a.cpio")} > {f"/{name}" for name in files}


def test_order_and_times_do_not_change_an_archive(tmp_path):
    (tmp_path / "file").write_text("content")
    for order in ("ab", "ba"):
        os.utime(tmp_path / "file", (ord(order[0]),) * 2)
        archive = cpio.Archive()
        for name in order:
            archive.add_path(name, tmp_path / "file")
        archive.write(tmp_path / order)
    assert (tmp_path / "ab").read_bytes() == (tmp_path / "ba").read_bytes()


def test_what_cannot_be_packed_is_refused(tmp_path):
    archive = cpio.Archive()
    archive.add_bytes("/a", b"")
    with pytest.raises(KeelError, match="/a would be both"):
        archive.add_bytes("/a/b", b"")
    os.mkfifo(tmp_path / "fifo")
    with pytest.raises(KeelError, match="fifo"):
        archive.add_path("/fifo", tmp_path / "fifo")


@pytest.mark.parametrize(
    ("suffix", "place"),
    [
        ("", "/a:b"),
        (":/tmp", "/tmp/a:b"),
        (":/new/", "/new/a:b"),
        (":new", "/new"),
        (":../x", "/x"),
    ],
)
def test_destinations(tmp_path, suffix, place):
    (tmp_path / "a:b").touch()
    assert GuestFile.parse(f"{tmp_path}/a:b{suffix}").place({"/", "/tmp"}) == place


def test_a_destination_under_a_mount_is_refused(tmp_path):
    with pytest.raises(KeelError, match="hidden"):
        GuestFile(tmp_path, "/proc/x").place({"/"})


@pytest.mark.parametrize("command", [[], ["a\0b"], ["x" * 131072], ["x" * 100_000] * 11])
def test_a_command_that_linux_cannot_run_is_refused(command):
    with pytest.raises(KeelError):
        encode_command(command)


def test_files_too_large_for_the_guest_are_refused_before_they_are_read(tmp_path):
    with (tmp_path / "big").open("wb") as file:
        file.truncate(1000 * MIB)
    files = [GuestFile(tmp_path / "big")]
    with pytest.raises(KeelError, match="--memory 3097"):
        write_initramfs(tmp_path / "out", [], files, ["true"], shell=False, memory=1024 * MIB)
    assert not (tmp_path / "out").exists()
