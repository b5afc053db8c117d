# SPDX-License-Identifier: BSD-3-Clause
"""Verified boot starts what was signed, and nothing in which a byte has changed."""

import shutil
import struct
import subprocess
from pathlib import Path

import pytest

from keel import fit, keys, machine, process
from keel.board import load_board
from keel.guest import BootRefusedError, Guest
from keel.options import BootOptions

MARK = "keel_test_argument=1"
FIP_ENTRY = struct.Struct("<16sQQ8x")
FIP_HEADER_SIZE = 16


class Signed:
    """One prepared machine, which can be started with other bytes in its flash or its FIT."""

    def __init__(self, folder):
        self.folder = folder
        keys.make(folder / "keys", {})
        self.options = BootOptions(cpus=2, verified_boot=True, keys=folder / "keys", append=MARK)
        command = ["sh", "-c", "cat /proc/cmdline; nproc; ls /dev/tee0; keelctl status"]
        self.machine = machine.prepare(self.options, command, folder, shell=False)
        argv = self.machine.argv
        self.flash, self.fit = Path(argv[argv.index("-bios") + 1]), folder / "keel.fit"

    def boot(self, original=None, other=None, *more, typed=b""):
        argv = [word.replace(str(original), str(other)) for word in self.machine.argv]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        with process.child([*argv, *more], **pipes) as qemu:
            guest = Guest(qemu, self.machine, self.options)
            guest.send(typed)
            return guest.wait()

    def refusal(self, original, offset):
        changed = shutil.copy(original, self.folder / "changed")
        with changed.open("r+b") as file:
            file.seek(offset)
            byte = file.read(1)[0]
            file.seek(offset)
            file.write(bytes([byte ^ 1]))
        with pytest.raises(BootRefusedError) as refusal:
            self.boot(original, changed)
        assert "Booting Linux" not in refusal.value.console
        return refusal.value


@pytest.fixture(scope="module")
def signed(tmp_path_factory):
    return Signed(tmp_path_factory.mktemp("verified"))


def test_what_was_signed_boots(signed):
    arguments, cpus, device, status = signed.boot().stdout.decode().split("\n", 3)
    assert arguments.endswith(MARK)
    assert (cpus, device) == ("2", "/dev/tee0")
    assert "el2 mode, locked" in status


def test_a_changed_byte_in_any_firmware_image_or_certificate_stops_the_boot(signed):
    start = load_board("qemu-virt").firmware.fip_offset
    table = signed.flash.read_bytes()[start + FIP_HEADER_SIZE :]
    places = []
    while any((entry := FIP_ENTRY.unpack_from(table, len(places) * FIP_ENTRY.size))[0]):
        places.append(entry[1:])
    filled = [start + offset + size // 2 for offset, size in places if size]
    assert len(filled) >= 13  # BL2, BL31, two parts of OP-TEE, U-Boot, and eight certificates
    causes = {signed.refusal(signed.flash, offset).cause.split("\n")[0] for offset in filled}
    assert all(cause.startswith("TF-A refused") for cause in causes)
    assert len(causes) >= 5, "each of the five images has a refusal of its own"


@pytest.mark.parametrize(
    ("part", "within"),
    [
        ("kernel", b"KEELMFNT"),
        ("fdt", b"cpu-standby"),
        ("fdt", MARK.encode()),
        ("ramdisk", b"import os"),
    ],
)
def test_a_changed_byte_in_the_image_tree_arguments_or_files_stops_the_boot(signed, part, within):
    refusal = signed.refusal(signed.fit, signed.fit.read_bytes().index(within))
    assert "U-Boot refused" in refusal.cause
    assert f"'{part}' image node" in refusal.console


def test_u_boot_takes_no_other_key_or_format_and_no_orders(signed, tmp_path):
    image = signed.folder / "a.dtb"
    fit.write(tmp_path / "other.fit", keys.find("image", None), 0, *[image] * 3)
    bare, _ = machine.boot_image(signed.options, load_board("qemu-virt"))
    # Debian's U-Boot would obey this tree, and stop for a key.
    orders = shutil.copy(signed.folder / "qemu.dtb", tmp_path / "orders.dtb")
    process.output(["fdtput", "-p", "-ts", orders, "/config", "bootcmd", "echo obeyed"])
    for other, why in ((tmp_path / "other.fit", "required signature"), (bare, "Wrong Image")):
        with pytest.raises(BootRefusedError, match="U-Boot refused") as refusal:
            signed.boot(signed.fit, other, "-dtb", orders, typed=b"\x03\necho obeyed\n")
        assert why in refusal.value.console
        assert "obeyed" not in refusal.value.console
        assert "=>" not in refusal.value.console
