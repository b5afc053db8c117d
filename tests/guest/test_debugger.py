# SPDX-License-Identifier: BSD-3-Clause
"""gdb stops in each stage by name, which it can only if the symbols lie where the stage runs."""

import os
import re
import shlex
import subprocess

import pytest

from keel.paths import SOURCE_ROOT
from targets import ARMV7_BOARD

TF_A = ["bl1_main", "bl2_main"]
U_BOOT = ["board_init_f", "follow-u-boot", "board_init_r"]
MONITOR = ["boot_first_cpu"]
KERNEL = ["start_kernel"]
BOOTS = {
    "--mode el2": [*TF_A, "bl31_main", *MONITOR, *KERNEL, "monitor_call"],
    "--mode el1 --firmware none": [*MONITOR, *KERNEL, "el1_entry"],
    f"--board {ARMV7_BOARD}": [*TF_A, "sp_min_main", *U_BOOT, *MONITOR, *KERNEL],
}
if os.environ.get("KEEL_EVERY_TARGET"):
    BOOTS |= {
        f"--board {ARMV7_BOARD} --firmware none": [*MONITOR, *KERNEL],
        "--mode el1 --firmware none --under xen": [*MONITOR, *KERNEL],
        "--verified-boot": [*TF_A, "bl31_main", *U_BOOT, *MONITOR],
    }


@pytest.mark.parametrize("options", BOOTS)
def test_the_printed_command_stops_in_each_stage(options):
    command = [SOURCE_ROOT / "keel", "run", "--gdb", "--cpus", "1", *options.split(), "--", "true"]
    with subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as run:
        try:
            said = next(line for line in run.stderr if "attach with: " in line)
            gdb = [*shlex.split(said.partition("attach with: ")[2]), "-batch", "-nx"]
            for stop in BOOTS[options]:
                steps = [f"tbreak *{stop}", "continue", "info symbol $pc", "list *$pc"]
                for step in [stop] if stop == "follow-u-boot" else steps:
                    gdb += ["-ex", step]
            gdb += ["-ex", "disconnect"]
            shown = subprocess.run(gdb, capture_output=True, text=True, timeout=180, check=True)
        finally:
            run.terminate()
    stops = re.findall(r"^(\w+) in section ", shown.stdout, re.MULTILINE)
    assert stops == [stop for stop in BOOTS[options] if stop != "follow-u-boot"], shown.stderr
    listings = re.findall(r"^0x\w+ is (?:in|at) .*\n\d+\t", shown.stdout, re.MULTILINE)
    assert len(listings) == len([stop for stop in stops if stop not in KERNEL]), shown.stdout
    assert "No such file" not in shown.stdout + shown.stderr
