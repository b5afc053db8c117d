# SPDX-License-Identifier: BSD-3-Clause
"""`keel flash` on a phone, with a stand-in for Heimdall."""

import os
import random
import re
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from flashing import samples
from flashing.samples import MIB, image
from keel.errors import KeelError
from keel.flash import heimdall, tables

REAL_HEIMDALL = shutil.which("heimdall")
SIZES = {"BOOTLOADER": 4 * MIB, "EFS": 20 * MIB, "BOOT": 28 * MIB, "RECOVERY": 34 * MIB}
KNOX = "trip the Knox fuse\n"


def plug(phone, port, vendor="04e8", product="685d"):
    (phone / "usb" / port).mkdir(parents=True)
    (phone / "usb" / port / "idVendor").write_text(f"{vendor}\n")
    (phone / "usb" / port / "idProduct").write_text(f"{product}\n")


def written(phone):
    return {path.name: path.read_bytes() for path in (phone / "written").iterdir()}


@pytest.fixture
def phone(tmp_path, monkeypatch):
    phone = tmp_path / "phone"
    (phone / "written").mkdir(parents=True)
    (phone / "pit").write_bytes(samples.pit(SIZES))
    plug(phone, "1-1")
    plug(phone, "1-2", product="6860")  # one that is running Android
    monkeypatch.setattr(heimdall, "USB_DEVICES", phone / "usb")
    monkeypatch.setenv("PHONE", str(phone))
    monkeypatch.setenv("PATH", f"{Path(samples.__file__).parent}:{os.environ['PATH']}")
    return phone


@pytest.fixture
def flash(command, tmp_path, phone):
    bundle = samples.bundle(tmp_path / "bundle", "exynos7420")
    return lambda *more, typed=KNOX: command("flash", bundle, "--yes", *more, typed=typed)


@pytest.mark.parametrize("partition", ["BOOT", "RECOVERY"])
def test_the_image_goes_to_one_partition(flash, phone, partition):
    assert flash("--partition", partition).status == 0
    assert written(phone) == {partition: image("boot.img")}


def test_the_probe_can_take_its_place(flash, phone):
    assert flash("--probe").status == 0
    assert written(phone) == {"BOOT": image("probe.img")}


@pytest.mark.parametrize("typed", ["", "y\n", "yes\n" * 3])
def test_yes_does_not_trip_the_fuse(flash, phone, typed):
    result = flash(typed=typed)
    assert (result.status, written(phone)) == (1, {})
    assert "Knox warranty fuse" in result.err


@pytest.mark.parametrize(
    "options", [("--partition", "EFS"), ("--first-stage",), ("--table", __file__)]
)
def test_no_option_reaches_the_rest_of_a_phone(flash, phone, options):
    assert options[0] in flash(*options).err
    assert not (phone / "calls").exists()


def test_no_bundle_reaches_the_rest_of_a_phone(command, tmp_path, phone):
    plan = 'version = 1\nmethod = "heimdall"\nidentity = "LSI7420"\n'
    plan += '[[write]]\npartition = "BOOTLOADER"\nfile = "boot.img"\n'
    bundle = samples.bundle(tmp_path / "bundle", "exynos7420", plan=plan)
    assert "only BOOT and RECOVERY" in command("flash", bundle, "--yes", typed=KNOX).err
    assert not (phone / "calls").exists()


@pytest.mark.parametrize(
    ("pit", "cause"),
    [
        (samples.pit(SIZES, "LSI8890"), "chip is 'LSI8890'"),
        (samples.pit(SIZES | {"BOOT": 16384}), "BOOT holds 16384"),
        (samples.pit({"KERNEL": 28 * MIB}), "no partition named BOOT"),
        (b"", "is not a PIT"),
    ],
    ids=["other chip", "small", "lacking", "empty"],
)
def test_an_unsuitable_phone_is_left_alone(flash, phone, pit, cause):
    (phone / "pit").write_bytes(pit)
    assert cause in flash().err
    assert written(phone) == {}


def test_two_phones_are_refused(flash, phone):
    plug(phone, "2-1")
    assert "2 phones" in flash().err
    assert written(phone) == {}


@pytest.mark.parametrize(
    ("call", "state"), [(1, "not written"), (2, "not written"), (3, "perhaps partly written")]
)
def test_a_cable_pulled_at_each_step(flash, phone, call, state):
    (phone / "unplug").write_text(str(call))
    result = flash("--json")
    assert (result.status, result.report["partitions"]) == (1, {"BOOT": state})
    assert ("To go back" in result.err) == (state != "not written")


def test_an_exit_status_of_0_is_not_enough(flash, phone):
    (phone / "usage").touch()
    assert "could not write BOOT" in flash().err


def test_a_table_read_earlier_saves_a_session_and_must_be_this_phones(flash, phone, tmp_path):
    earlier = tmp_path / "earlier.pit"
    earlier.write_bytes(samples.pit(SIZES | {"BOOT": 30 * MIB}))
    assert "Flash aborted" in flash("--pit", earlier).err
    assert written(phone) == {}

    (phone / "greeted").unlink()
    (phone / "calls").unlink()
    earlier.write_bytes(samples.pit(SIZES))
    printed = flash("--pit", earlier, "--dry-run").out
    assert flash("--pit", earlier).status == 0
    assert printed.replace("heimdall ", "") == (phone / "calls").read_text()


def test_stock_images_are_restored(command, phone, tmp_path):
    restore = ("restore", tmp_path, "--board", "exynos7420", "--factory", "--yes")
    (tmp_path / "boot.img").write_bytes(b"\x04\x22\x4d\x18 compressed")
    (tmp_path / "recovery.img").write_bytes(image("recovery"))
    assert "not an Android boot image" in command(*restore, typed=KNOX).err
    (tmp_path / "boot.img").write_bytes(image("stock"))
    assert command(*restore, typed=KNOX).status == 0
    assert written(phone) == {"BOOT": image("stock"), "RECOVERY": image("recovery")}


def test_the_real_heimdall_reads_a_table_as_keel_does(phone):
    argv = [REAL_HEIMDALL, "print-pit", "--file", phone / "pit"]
    text = subprocess.run(argv, capture_output=True, text=True, check=True).stdout
    entries = re.findall(r"Block Count: (\d+)\n.*?Partition Name: (\w+)", text, re.DOTALL)
    sizes = {name: int(blocks) * 4096 for blocks, name in entries}
    assert tables.read_pit(phone / "pit").sizes == sizes == SIZES


@pytest.mark.parametrize(
    ("sample", "read"),
    [
        (samples.pit(SIZES)[:600], tables.read_pit),
        (samples.gpt(SIZES, 512), lambda path: tables.read_gpt(path, 512)),
    ],
    ids=["PIT", "GPT"],
)
def test_a_damaged_table_is_read_or_refused(tmp_path, sample, read):
    generator, path, refused = random.Random(1), tmp_path / "table", 0
    for _ in range(300):
        data = bytearray(sample)
        for _ in range(4):
            data[generator.randrange(600)] = generator.randrange(256)
        path.write_bytes(data[: generator.choice([None, generator.randrange(len(data))])])
        refused += 1
        with suppress(KeelError):
            read(path)
            refused -= 1
    assert 0 < refused < 300
