# SPDX-License-Identifier: BSD-3-Clause
"""Each named board's bundle: what it holds, and that its monitor and kernel boot."""

import gzip
import json
import re
import struct
import subprocess

import pytest

from keel import fdt, process
from keel.board import load_board
from keel.bundle import read_bundle
from keel.guest import power_on
from keel.images import tfa, uboot
from keel.images.disk import PARTITION_OFFSET
from keel.machine import Machine
from keel.options import BootOptions
from trees import compile_tree, fdtget, split_boot_image, stock_boot_image


@pytest.fixture
def build(keel, tmp_path):
    def run(board, *arguments):
        folder = tmp_path / "bundle"
        result = keel("build", "--board", board, "--test-builds", "-o", folder, *arguments)
        assert result.returncode == 0, result.stderr.decode()
        bundle = read_bundle(folder)
        assert any(warning.startswith("Test builds") for warning in bundle.contents.warnings)
        return bundle, {m.name: (folder / m.name).read_bytes() for m in bundle.members}

    return run


def smoke(keel, bundle, cpus):
    result = keel("smoke", bundle.folder, "--cpus", str(cpus), "--json", "--console")
    assert result.returncode == 0, (result.stdout + result.stderr).decode()
    details = {check["name"]: check["detail"] for check in json.loads(result.stdout)["checks"]}
    assert details["CPUs"] == f"{cpus} online, {cpus} covered"
    return details, result.stderr.decode()


def test_hikey960(keel, build, tmp_path):
    (tmp_path / "tee-raw.bin").write_bytes(b"DUMMY in place of OP-TEE")
    options = "--option", "ram=4G", "--option", "revision=1", "--bl32", tmp_path / "tee-raw.bin"
    bundle, files = build("hikey960", "--dummies", *options)
    contents = bundle.contents
    assert (contents.status, contents.bootable, contents.mode) == ("built", False, "el2")
    assert contents.versions["u-boot"].startswith("2025.01")
    assert not {"fip.bin", "l-loader.bin", "hisi-sec_xloader.img", "flash.toml"} & files.keys()

    board = load_board("hikey960", contents.options)
    tf_a, u_boot = (
        tfa.build_tf_a(board, board.tf_a, optee=True),
        uboot.build_u_boot(board, board.u_boot),
    )
    process.output([tf_a / "fiptool", "unpack", "--out", tmp_path, bundle.folder / "fip.bin.dummy"])
    assert b"opteed" in (tmp_path / "soc-fw.bin").read_bytes()
    assert (tmp_path / "nt-fw.bin").read_bytes() == (u_boot / "u-boot.bin").read_bytes()
    assert (tmp_path / "scp-fw.bin").read_bytes().startswith(b"DUMMY in place of lpm3.img")
    assert (tmp_path / "tos-fw.bin").read_bytes() == b"DUMMY in place of OP-TEE"

    tree = files["board.dtb"]
    bl33 = (tmp_path / "nt-fw.bin").read_bytes()
    for blob in (tree, bl33[bl33.rindex(fdt.MAGIC) :]):
        assert fdtget(blob, "/chosen", "stdout-path", "s").startswith("serial5")
    assert fdtget(tree, "/memory@0", "reg") == "0 0 0 e0000000 2 0 0 20000000"
    assert fdtget(tree, "/firmware/optee", "method", "s") == "smc"
    assert fdtget(tree, "/soc/etr@ec033000", "status", "s") == "disabled"

    def on_card(name):
        card = f"{bundle.folder}/sd.img@@{PARTITION_OFFSET}"
        return subprocess.check_output(["mtype", "-i", card, f"::{name}"])

    script = on_card("boot.scr")[72:].decode()
    assert "console=ttyAMA5" in script
    loads = re.findall(r"(?m)^load .* (0x\w+) (\S+) \|\|", script)
    assert [name for _, name in loads] == ["Image", "initramfs.gz", "board.dtb"]
    assert all(on_card(name) == files[name] for _, name in loads)
    assert int(loads[0][0], 16) % (2 << 20) == struct.unpack_from("<Q", files["Image"], 8)[0]

    details, _ = smoke(keel, bundle, 2)
    assert details["reserved ranges"] == "5 in RAM, none Linux's"


def test_galaxy_s6(keel, build, tmp_path):
    (tmp_path / "stock.img").write_bytes(stock_boot_image(compile_tree()))
    bundle, files = build("exynos7420", "--stock-boot", tmp_path / "stock.img")
    assert (bundle.contents.status, bundle.contents.mode) == ("built", "el1")
    kernel, ramdisk, trees = split_boot_image(files["boot.img"])
    assert (kernel, ramdisk) == (files["Image"], files["initramfs.gz"])
    assert struct.unpack_from("<Q", kernel, 8) == (0x8_0000,), "where S-Boot puts it"
    assert b"usr/bin/keelctl" in gzip.decompress(ramdisk)
    assert list(trees) == [(0, 9), (10, 255)]
    assert fdtget(trees[0, 9], "/chosen", "bootargs", "s").startswith("vendor=1 console=ttySAC1")
    assert split_boot_image(files["probe.img"])[0] == files["probe.bin"]

    details, console = smoke(keel, bundle, 5)
    assert details["reserved ranges"] == "7 in RAM, none Linux's"
    assert "Booting Linux on physical CPU 0x0000000100" in console
    assert "CPU4: Booted secondary processor 0x0000000000" in console
    assert "Using PSCI v0.1 Function IDs" in console
    assert "started at EL1" in console


def test_espresso7420(build):
    _, files = build("exynos7420", "--option", "device=espresso")
    assert b"U-Boot 2025.01" in files["u-boot.bin"] and b"ESPRESSO7420" in files["u-boot.bin"]
    assert not {"boot.img", "flash.toml"} & files.keys()
    assert fdtget(files["board.dtb"], "/cpus/cpu@100", "compatible", "s") == "arm,cortex-a53"
    assert fdtget(files["board.dtb"], "/memory@40000000", "reg") == "0 40000000 0 80000000"
    assert re.findall(r"Send (\S+)", files["boot.txt"].decode()) == [
        *("Image", "initramfs.gz", "board.dtb")
    ]


@pytest.mark.parametrize("board", ["qemu-virt", "qemu-virt-armv7"])
def test_a_flashed_qemu_board_boots_from_its_images_alone(
    keel, build, tmp_path, monkeypatch, board
):
    bundle, _ = build(board)
    result = keel("flash", bundle.folder, "--to", tmp_path / "device")
    assert result.returncode == 0, result.stderr.decode()
    argv = bundle.contents.qemu
    assert not {"-kernel", "-initrd", "-dtb"} & set(argv) and "loader" not in " ".join(argv)

    monkeypatch.chdir(tmp_path / "device")
    with power_on(Machine(argv, None, None, tmp_path / "unused"), BootOptions()) as guest:
        assert guest.shows("(?s)el2 mode, locked.*Press Enter for a shell", 180), guest.console
        for _ in range(30):
            guest.send(b"\necho $((6 * 7)) from the shell\n")
            if guest.shows("42 from the shell", 2):
                return
        pytest.fail(guest.console)


def test_the_probe_starts_from_the_disk(build, monkeypatch):
    bundle, _ = build("qemu-virt")
    monkeypatch.chdir(bundle.folder)
    made = Machine(bundle.contents.qemu, None, None, bundle.folder / "unused")
    with power_on(made, BootOptions()) as guest:
        assert guest.shows("Hit any key", 60), guest.console
        guest.send(b" ")
        assert guest.shows("=> ", 60), guest.console
        guest.send(b"setenv boot_scripts probe.scr; boot\n")
        assert guest.shows("probe: mode: el2", 60), guest.console
