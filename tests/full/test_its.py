# SPDX-License-Identifier: BSD-3-Clause
"""On a machine that has an ITS, the monitor hides it, and the selftest reports the LPIs."""

import shutil

from keel.guest import run_guest
from keel.options import BootOptions
from keel.paths import SOURCE_ROOT

COMMAND = "dmesg | grep -c 'ITS.*allocated'; keelctl attempt no-lpis"


def test_linux_finds_no_its_under_the_monitor(tmp_path):
    board = shutil.copytree(SOURCE_ROOT / "platforms" / "qemu-virt", tmp_path / "qemu-virt")
    text = (board / "board.toml").read_text()
    (board / "board.toml").write_text(text.replace("virt-6.1", "virt").replace("its=off", "its=on"))

    def boot(mode):
        options = BootOptions(board=str(board), mode=mode, cpus=1, firmware="none")
        return run_guest(options, ["sh", "-c", COMMAND]).stdout.decode()

    assert int(boot("off").split()[0]) > 0
    hidden = boot("el2")
    assert hidden.split()[0] == "0"
    assert "the GIC has LPIs" in hidden
