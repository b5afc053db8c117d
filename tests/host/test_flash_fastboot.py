# SPDX-License-Identifier: BSD-3-Clause
"""The real fastboot client, driven by `keel flash`, against a mock HiKey960."""

import hashlib
import json
import os
import re
import shlex
import shutil
from pathlib import Path

import pytest

from flashing import samples
from flashing.fastboot_device import Device
from flashing.samples import MIB, image
from keel import board

ORDINARY = {"fastboot": image("l-loader.bin"), "fip": image("fip.bin")}


@pytest.fixture
def device():
    device = Device()
    yield device
    device.close()


@pytest.fixture
def bundle(tmp_path):
    return samples.bundle(tmp_path / "it's a bundle", "hikey960")


@pytest.fixture
def flash(command, bundle, device):
    return lambda *more, **typed: command(
        "flash", bundle, "--device", device.address, *more, **typed
    )


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "prm_ptable.img"
    path.write_bytes(samples.gpt({"vrl": MIB, "fastboot": 12 * MIB, "fip": 12 * MIB}, 4096))
    return path


def journal(result):
    return [json.loads(line) for line in Path(result.report["journal"]).read_text().splitlines()]


def test_only_the_ordinary_partitions_are_written_by_default(flash, device):
    result = flash("--json", typed="y\n")
    assert result.status == 0
    assert device.written == ORDINARY
    assert result.err.index("recovery.bin") < result.err.index("[y/N]") < result.err.index("[1/2]")
    assert "hikey_idt" in result.err
    assert "cannot be read back" in result.err
    written = [line for line in journal(result) if line["event"] == "written"]
    assert {line["partition"]: line["sha256"] for line in written} == {
        partition: hashlib.sha256(data).hexdigest() for partition, data in ORDINARY.items()
    }


@pytest.mark.parametrize("typed", ["", "\n", "no\n"])
def test_nothing_is_written_without_a_yes(flash, device, typed):
    result = flash(typed=typed)
    assert (result.status, device.written) == (1, {})
    assert "Nothing was written" in result.err


def test_the_table_and_the_first_stage_are_written_on_request_and_first(flash, device, table):
    assert flash("--yes", "--first-stage", "--table", table).status == 0
    assert list(device.written) == ["ptable", "xloader", "fastboot", "fip"]
    assert device.written["ptable"] == table.read_bytes()


@pytest.mark.parametrize("with_table", [False, True])
def test_a_dry_run_prints_the_commands_of_a_real_one(flash, device, table, with_table):
    more = ("--table", table) if with_table else ()
    printed = flash("--dry-run", *more).out.splitlines()
    assert device.connections == 0
    ran = [line["argv"] for line in journal(flash("--yes", "--json", *more)) if "argv" in line]
    assert [shlex.split(line) for line in printed] == ran


@pytest.mark.parametrize(
    ("variables", "sizes", "cause"),
    [
        ({"product": "hikey\x1b[2J970"}, {}, "calls itself 'hikey [2J970'"),
        ({"product": None}, {}, "calls itself ''"),
        ({}, {"fip": 19_999}, "fip.bin has 20000 bytes, and fip holds 19999"),
        ({}, {"fip": 0}, "no partition named fip"),
    ],
)
def test_an_unsuitable_device_is_left_alone(flash, device, variables, sizes, cause):
    device.variables |= variables
    device.sizes |= sizes
    result = flash("--yes")
    assert (result.status, device.written) == (1, {})
    assert cause in result.err


def test_an_image_may_fill_its_partition_and_a_known_name_be_accepted(flash, device):
    device.sizes["fip"] = 20_000
    device.variables["product"] = "hi3660"
    assert flash("--yes", "--identity", "hi3660").status == 0
    assert device.written == ORDINARY


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (samples.gpt({"fip": 12 * MIB}, 4096), "no partition named fastboot"),
        (samples.gpt({"fastboot": 4096, "fip": MIB}, 4096), "fastboot holds 4096"),
        (samples.gpt({"fastboot": MIB, "fip": MIB}, 512), "blocks of 4096 bytes"),
        (samples.gpt({"fastboot": MIB, "fip": MIB}, 4096)[:-1], "checksum is wrong"),
        (b"short", "cut short"),
    ],
    ids=["lacking", "small", "other format", "truncated", "tiny"],
)
def test_a_table_is_checked_before_the_device_is_touched(flash, device, table, content, cause):
    table.write_bytes(content)
    result = flash("--yes", "--table", table)
    assert (result.status, device.connections) == (1, 0)
    assert cause in result.err


def test_a_table_goes_only_to_the_server_that_understands_it(flash, device, table):
    device.variables["max-download-size"] = "0x1c200000"
    result = flash("--yes", "--table", table)
    assert (result.status, device.written) == (1, {})
    assert "the device's is 471859200" in result.err


@pytest.mark.parametrize("name", ["fip.bin", "hisi-sec_xloader.img", "flash.toml"])
def test_a_corrupt_file_stops_everything(flash, bundle, device, name):
    data = bytearray((bundle / name).read_bytes())
    data[5] ^= 1
    (bundle / name).write_bytes(data)
    result = flash("--yes")
    assert (result.status, device.connections) == (1, 0)
    assert f"{name} has another SHA-256" in result.err


def test_a_bundle_of_dummies_is_refused(command, tmp_path, device):
    dummies = samples.bundle(tmp_path / "dummies", "hikey960", bootable=False)
    result = command("flash", dummies, "--device", device.address, "--yes")
    assert (result.status, device.connections) == (1, 0)
    assert "cannot boot" in result.err


def test_a_cable_pulled_at_each_step_is_accounted_for(flash, device, table):
    options = ("--yes", "--json", "--first-stage", "--table", table)
    assert flash(*options).status == 0
    whole, steps = device.written, device.replies
    outcomes = set()
    for step in range(steps):
        device.written, device.replies, device.replies_left = {}, 0, step
        result = flash(*options)
        assert result.status == 1
        states = result.report["partitions"]
        assert journal(result)[-1]["partitions"] == states
        for partition, state in states.items():
            if state != "perhaps partly written":
                assert device.written.get(partition) == (
                    whole[partition] if state == "written" else None
                )
        if set(states.values()) == {"not written"}:
            assert "Nothing was written" in result.err
        else:
            assert "To go on" in result.err
            assert "keel restore --board hikey960 --factory" in result.err
        outcomes.add(tuple(states.values()))
    assert len(outcomes) == 1 + len(whole)

    device.replies_left = None
    assert flash(*options).status == 0
    assert device.written == whole


def test_a_write_that_hangs_times_out(flash, device):
    device.hangs_on = "fip"
    result = flash("--yes", "--json", "--timeout", "1")
    assert result.report["partitions"] == {"fastboot": "written", "fip": "perhaps partly written"}
    assert "did not end within 1 s" in result.err


@pytest.mark.parametrize(
    ("serials", "chosen", "cause"),
    [
        (["A"], None, None),
        (["A", "B"], "B", None),
        ([], None, "no fastboot device is connected"),
        (["A"], "B", "no fastboot device 'B'"),
        (["A", "B"], None, "2 fastboot devices"),
        (["A", "A"], "A", "2 fastboot devices"),
        (["no permissions; see [a page]"], None, "you may not use it"),
    ],
)
def test_there_must_be_one_device(
    command, bundle, device, tmp_path, monkeypatch, serials, chosen, cause
):
    """The client lists only USB devices, so a wrapper gives the mock a serial number."""
    listing = shlex.quote("".join(f"{serial}\tfastboot\n" for serial in serials))
    wrapper = tmp_path / "fastboot"
    wrapper.write_text(
        f'#!/bin/sh\n[ "$1" != devices ] || exec printf %s {listing}\n'
        f'[ "$2" = {chosen or "A"} ] && shift 2 && '
        f'exec {shutil.which("fastboot")} -s {device.address} "$@"\n'
    )
    wrapper.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    result = command("flash", bundle, "--yes", *(("--device", chosen) if chosen else ()))
    assert device.written == ({} if cause else ORDINARY)
    assert (cause or "[2/2]") in result.err


@pytest.fixture
def factory(tmp_path, monkeypatch, device):
    """Dummies of the vendor's files, and a copy of the board's plan with their hashes."""
    folder = tmp_path / "vendor"
    folder.mkdir()
    device.sizes |= {"nvme": MIB, "fw_lpm3": MIB, "trustfirmware": MIB}

    def make_dummy(match):
        data = samples.gpt(device.sizes, 512) if "ptable" in match[1] else image(match[1])
        (folder / match[1]).write_bytes(data)
        return f'file = "{match[1]}"\nsha256 = "{hashlib.sha256(data).hexdigest()}"'

    plan = (board.PLATFORMS / "hikey960/flash.toml").read_text()
    monkeypatch.setattr(board, "PLATFORMS", tmp_path)
    (tmp_path / "hikey960").mkdir()
    (tmp_path / "hikey960/board.toml").touch()
    (tmp_path / "hikey960/flash.toml").write_text(
        re.sub(r'file = "(.*)"\nsha256 = ".*"', make_dummy, plan)
    )
    return folder


@pytest.fixture
def restore(command, device):
    options = ("--board", "hikey960", "--device", device.address, "--yes")
    return lambda *more: command("restore", *options, *more)


def test_the_factory_set_is_restored(restore, factory, device):
    whole = ("--factory", factory, "--first-stage", "--table", factory / "hisi-ptable.img")
    assert "max-download-size is 471859200" in restore(*whole).err
    assert device.written == {}
    device.variables["max-download-size"] = "471859200"
    assert restore(*whole).status == 0
    assert list(device.written) == [
        "ptable",
        "xloader",
        "fastboot",
        "nvme",
        "fw_lpm3",
        "trustfirmware",
    ]
    assert device.written["fastboot"] == image("hisi-fastboot.img")


def test_a_factory_file_from_another_release_is_refused(restore, factory, device):
    (factory / "hisi-bl31.bin").write_bytes(image("another"))
    assert "work only as a set" in restore("--factory", factory).err
    (factory / "hisi-bl31.bin").unlink()
    assert "hisi-bl31.bin, for trustfirmware, is missing" in restore("--factory", factory).err
    assert device.connections == 0


def test_saved_partitions_are_restored(restore, tmp_path, device):
    assert "has nothing to write" in restore(tmp_path).err
    for name in ("fip", "xloader", "userdata"):
        (tmp_path / f"{name}.img").write_bytes(image(name))
    assert restore(tmp_path).status == 0
    assert device.written == {"fip": image("fip")}
