# SPDX-License-Identifier: BSD-3-Clause
"""Bundles: writing and inspecting them, and flashing QEMU's images."""

import json

import pytest

from flashing import samples
from flashing.samples import image
from keel.board import PLATFORMS
from keel.errors import KeelError
from keel.flash.plan import read_plan


@pytest.fixture
def bundle(tmp_path):
    return samples.bundle(tmp_path / "bundle", "qemu-virt", qemu=["qemu", "-bios", "flash.img"])


def images(folder):
    return {path.name: path.read_bytes() for path in folder.glob("*.img")}


@pytest.mark.parametrize(
    "path", sorted(PLATFORMS.glob("*/flash.toml")), ids=lambda path: path.parent.name
)
def test_each_boards_plan_is_valid(path):
    assert read_plan(path).write


def test_inspect_explains_a_bundle_and_finds_damage(command, tmp_path):
    bundle = samples.bundle(tmp_path / "b", "hikey960", warnings=["Look."], versions={"tf-a": "2"})
    result = command("inspect", bundle)
    assert result.status == 0
    for text in ("Status: built", "Warning: Look.", "tf-a  2", "xloader, with --first-stage"):
        assert text in result.out

    (bundle / "fip.bin").write_bytes(b"short")
    (bundle / "l-loader.bin").unlink()
    result = command("inspect", bundle / "bundle.json", "--json")
    assert (result.status, result.report["ok"]) == (1, False)
    assert {file["name"]: file["damage"] for file in result.report["files"] if file["damage"]} == {
        "fip.bin": "has 5 bytes, not 20000",
        "l-loader.bin": "is missing",
    }


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 2}, "a bundle of version 2"),
        ({"status": "works"}, "'works' is none of"),
        ({"board": "../x"}, "not a plain name"),
        ({"bootable": "no"}, "'bootable' is missing, or"),
        ({"warnings": ["\x1b[2J"]}, "printable text"),
        ({"versions": {"a": 1}}, "printable text"),
        ({"files": [{"name": "/etc/passwd"}]}, "not a plain name"),
        ({"files": [7]}, "'name' is missing"),
    ],
)
def test_a_bad_manifest_is_refused_by_name(command, bundle, change, cause):
    path = bundle / "bundle.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    assert cause in command("inspect", bundle).err


def test_a_manifest_saved_on_windows_reads_the_same(command, bundle):
    before, path = command("inspect", bundle), bundle / "bundle.json"
    path.write_text(path.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert command("inspect", bundle) == before


def test_a_bundle_replaces_a_bundle_and_nothing_else(bundle):
    samples.bundle(bundle, "qemu-virt", seed=1)
    (bundle / "notes.txt").write_text("mine")
    with pytest.raises(KeelError, match=r"holds 'notes\.txt'"):
        samples.bundle(bundle, "qemu-virt", seed=2)
    assert (bundle / "disk.img").read_bytes() == image("disk.img", 1)


def test_qemus_images_are_saved_and_restored(command, bundle, tmp_path):
    machine = tmp_path / "my machine"
    assert "cp " in command("flash", bundle, "--to", machine, "--dry-run").out
    assert not machine.exists()
    assert "&& qemu -bios flash.img" in command("flash", bundle, "--to", machine).out
    assert images(machine) == images(bundle)

    (machine / "disk.img").write_bytes(b"what the guest wrote")
    before = images(machine)
    newer = samples.bundle(tmp_path / "newer", "qemu-virt", seed=1)
    saved = command("flash", newer, "--to", machine, "--json").report["saved"]
    assert images(machine) == images(newer)
    assert command("restore", saved, "--to", machine).status == 0
    assert images(machine) == before


def test_other_files_and_other_machines_are_not_overwritten(command, bundle, tmp_path):
    (tmp_path / "disk.img").write_text("mine")
    assert "Keel did not write it" in command("flash", bundle, "--to", tmp_path).err
    assert images(tmp_path) == {"disk.img": b"mine"}

    machine = tmp_path / "machine"
    assert command("flash", bundle, "--to", machine).status == 0
    manifest = bundle / "bundle.json"
    manifest.write_text(manifest.read_text().replace('"qemu-virt"', '"qemu-virt-armv7"'))
    assert "is a qemu-virt, and" in command("flash", bundle, "--to", machine).err


@pytest.mark.parametrize(
    ("options", "cause"),
    [((), "with --to"), (("--device", "A"), "does not apply"), (("--timeout", "nan"), "range")],
)
def test_options_that_do_not_suit_the_board(command, bundle, options, cause):
    assert cause in command("flash", bundle, *options).err
