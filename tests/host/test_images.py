# SPDX-License-Identifier: BSD-3-Clause
"""The parts of a bundle that need no compiler, and what `keel build` refuses before it builds."""

import hashlib
import random
import re
import subprocess
from dataclasses import replace

import pytest

from keel import boardtree, bootimage, cli, cpio, smoke
from keel.board import Region, load_board
from keel.errors import KeelError
from keel.fdt import Fdt
from keel.images import samsung, tfa, vendor
from keel.images.disk import PARTITION_OFFSET, write_disk
from trees import compile_tree, fdtget, split_boot_image, stock_boot_image

PHONE = load_board("exynos7420")
HIKEY = load_board("hikey960")
TREE = compile_tree()


def read_stock(tmp_path, content):
    (tmp_path / "boot.img").write_bytes(content)
    return samsung.read_boot_image(tmp_path / "boot.img", PHONE.samsung)


def test_a_boot_image_keeps_the_stock_ones_trees_and_addresses(tmp_path):
    stock = stock_boot_image(TREE)
    addresses, entries = read_stock(tmp_path, stock)
    table = samsung.pack_table(entries, PHONE.samsung)
    image = samsung.pack_boot_image(b"k" * 2049, b"r", table, "a=b", addresses, PHONE.samsung)
    kernel, ramdisk, trees = split_boot_image(image)
    assert (kernel, ramdisk, list(trees)) == (b"k" * 2049, b"r", [(0, 9), (10, 255)])
    assert fdtget(trees[10, 255], "/", "model", "s") == "Made-up board"
    assert (image[12:16], image[48:64], image[64:68]) == (stock[12:16], stock[48:64], b"a=b\0")


def test_a_tree_serves_the_revisions_that_it_names():
    named = compile_tree("/ { model_info-hw_rev = <10>; model_info-hw_rev_end = <11>; };")
    entries = [samsung.entry_for(Fdt(tree, "tree")) for tree in (TREE, named)]
    assert [(e.first_revision, e.last_revision) for e in entries] == [(0, 255), (10, 11)]


def test_a_boot_image_must_fit_its_partition():
    small = replace(PHONE.samsung, max_size=3 * 2048 + 16)
    samsung.pack_boot_image(bytes(2048), b"r", b"", "", samsung.Addresses(), small)
    with pytest.raises(KeelError, match="its partition has 6160"):
        samsung.pack_boot_image(bytes(2049), b"r", b"", "", samsung.Addresses(), small)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"PK\3\4" * 500, "not an Android boot image"),
        (stock_boot_image(TREE)[:-1], "cut short"),
        (stock_boot_image(TREE, chip=8890), "another device: chip 8890"),
        (stock_boot_image(TREE).replace(b"DTBH", b"QCDT"), "no DTBH table"),
        (stock_boot_image(TREE).replace(b"DTBH\2", b"DTBH\3"), "version 3"),
        (stock_boot_image(TREE[:200] + b"\xff" * 900), "revision 0 .* is damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_stock_image_is_named(tmp_path, content, message):
    with pytest.raises(KeelError, match=message):
        read_stock(tmp_path, content)


def test_damaged_stock_images_give_trees_or_an_error(tmp_path):
    rng, refused, stock = random.Random(1), 0, stock_boot_image(TREE)
    places = [*range(48), *range(8192, 8192 + 76), *range(10240, 10240 + len(TREE))]
    for _ in range(150):
        content = bytearray(stock)
        content[rng.choice(places)] = rng.choice([0, 1, 3, 0x2F, 0x80, 0xFF])
        try:
            for entry in read_stock(tmp_path, content)[1]:
                boardtree.describe(entry.tree, PHONE, PHONE.ram)
        except KeelError:
            refused += 1
    assert 0 < refused < 150


def test_the_description_goes_into_the_tree():
    ram = Region("low", 0x4000_0000, 0xC000_0000), Region("high", 0x8_0000_0000, 0x1000)
    board = replace(PHONE, denied=(*PHONE.denied, Region("debug", 0x1600_0000, 0x1000)))
    tree = Fdt(TREE, "tree")
    boardtree.describe(tree, board, ram)
    blob = tree.blob()
    assert fdtget(blob, "/memory@40000000", "reg") == "0 40000000 0 c0000000 8 0 0 1000"
    assert fdtget(blob, "/reserved-memory/kept@e2800000", "reg") == "0 e2800000 0 200000"
    assert fdtget(blob, "/timer", "clock-frequency", "u") == "24000000"
    assert [node for node in tree.walk() if not tree.is_enabled(node)] == ["/soc/etr@6000000"]


def test_closed_files_are_taken_only_by_their_hashes(tmp_path):
    made = vendor.make_dummies(HIKEY, tmp_path)
    for file, path in made.items():
        assert path.read_bytes().startswith(b"DUMMY")
        path.rename(tmp_path / file.name)
    with pytest.raises(KeelError, match=r"lpm3\.img has SHA-256 .*xloader\.img has SHA-256"):
        vendor.find_vendor_files(HIKEY, tmp_path)
    digest = hashlib.sha256((tmp_path / "lpm3.img").read_bytes()).hexdigest()
    board = replace(HIKEY, vendor=(replace(HIKEY.vendor[0], sha256=digest),))
    assert list(vendor.find_vendor_files(board, tmp_path).values()) == [tmp_path / "lpm3.img"]


def test_the_forms_of_op_tee(tmp_path):
    def payloads(content):
        (tmp_path / "tee.bin").write_bytes(content)
        return {place: f.name for place, f in tfa.optee_payloads(tmp_path / "tee.bin").items()}

    assert payloads(b"DUMMY code") == {"tos-fw": "tee.bin"}
    refused = {
        b"OPTE\1\1\0\0": "version 1",
        b"OPTE\2\1\0\0": "only a header",
        b"\x7fELF" * 2: "ELF",
    }
    for content, message in refused.items():
        with pytest.raises(KeelError, match=message):
            payloads(content)
    for name in ("tee-pager_v2.bin", "tee-pageable_v2.bin"):
        (tmp_path / name).touch()
    assert payloads(b"OPTE\2\1\0\0")["tos-fw-extra1"] == "tee-pager_v2.bin"


def test_a_disk_holds_its_files(tmp_path):
    (tmp_path / "initramfs.gz").write_bytes(b"content")
    disk = write_disk(tmp_path / "disk.img", [tmp_path / "initramfs.gz"])
    command = ["mtype", "-i", f"{disk}@@{PARTITION_OFFSET}", "::initramfs.gz"]
    assert subprocess.check_output(command) == b"content"


def test_members_can_be_left_out_of_an_archive(tmp_path):
    archive = cpio.Archive()
    for name in ("/a", "/lib/python3.11/os.py", "/z"):
        archive.add_bytes(name, name.encode())
    archive.write(tmp_path / "whole")
    rest = cpio.without(tmp_path / "whole", ("/lib/python3",), tmp_path / "rest")
    assert [name for name, _ in cpio.members(rest)] == ["/", "/a", "/lib", "/z"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--board hikey960", "closed files .*: lpm3.img, hisi-sec_xloader.img\nremedy: .*--vendor"),
        ("--board hikey960 --vendor .", "lpm3.img is missing; hisi-sec_xloader.img is missing"),
        ("--board hikey960 --option ram=5G", "ram cannot be '5G'\n.*3G, 4G, 6G"),
        ("--board hikey960 --option ram", "NAME=VALUE"),
        ("--board hikey960 --dummies --append a;reset", "U-Boot's shell"),
        ("--board exynos7420", "no device tree for the Galaxy S6\n.*--stock-boot"),
        ("--board exynos7420 --mode el2", "does not run in el2 mode"),
        ("--board exynos7420 --dtb absent", "--dtb: absent is not a file"),
        ("--board exynos7420 --dtb notes", "not a compiled device tree"),
        ("--board exynos7420 --bl32 notes", "no use for --bl32"),
        ("--board exynos7420 --kernel notes", "not an arm64 Image"),
        ("--mode off", "only with --bench"),
        ("--bench apps", "no suite 'apps'\nremedy: use app, "),
        ("--bench app boot", "one bundle with --bench boot"),
        ("--bench --initrd notes", "leave out --bench or --initrd"),
        ("--bench --policy none", "no policy are void"),
        ("--dummies", "takes no closed files"),
        ("-o .", "no part of a bundle"),
    ],
)
def test_a_refused_build_makes_nothing(
    tmp_path, monkeypatch, capsys, empty_cache, arguments, message
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    (tmp_path / "notes").write_text("text")
    assert cli.main(["build", *arguments.split()]) == 1
    assert re.search(message, capsys.readouterr().err)
    assert [path.name for path in tmp_path.iterdir()] == ["notes"]


def test_the_smoke_test_changes_only_the_console():
    manifest = b"KEELMFNT\1\0\0\0".ljust(24, b"m") + HIKEY.console.uart.pack(HIKEY.console.base)
    image = bytes(64) + (128).to_bytes(64, "little") + manifest + b"the rest"
    changed = bootimage.with_console(image, PHONE.console)
    assert changed == image[:152] + PHONE.console.uart.pack(0x14C2_0000) + b"the rest"
    with pytest.raises(KeelError, match="no manifest"):
        bootimage.with_console(bytes(4096), PHONE.console)


def test_the_smoke_test_sees_linux_use_reserved_ram():
    ram = Region("RAM", 0, 0x2000_0000)
    apart = "00000000-1abfffff : System RAM\n1ac00000-1ac97fff : reserved\n"
    assert smoke.check_reservations(HIKEY, ram, apart).passed
    check = smoke.check_reservations(HIKEY, ram, "00000000-1fffffff : System RAM\n")
    assert (check.passed, check.detail) == (False, "Linux uses BL2 and BL31")
