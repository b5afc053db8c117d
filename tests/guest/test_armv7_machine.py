# SPDX-License-Identifier: BSD-3-Clause
"""ARMv7's firmware and guest under the stock kernel, so that a failure here is the tooling's."""

import re

import pytest

from keel.guest import run_guest, start_guest
from keel.options import BootOptions
from targets import ARMV7_BOARD

SCRIPT = """
    uname -m; nproc
    python3 -c 'import sqlite3; print(*sqlite3.connect(":memory:").execute("select 6*7"))'
    cd /sys/devices/system/cpu
    echo 0 >cpu1/online; cat online; echo 1 >cpu1/online; taskset -c 1 cat online
    sleep 0.2; cat cpu*/cpuidle/state1/usage | grep -cv '^0$'
    truncate -s 4294967396 /tmp/large; pm install /tmp/large 2>&1 | grep -o 'larger than the limit'
"""


@pytest.fixture(scope="module")
def chain():
    with start_guest(BootOptions(board=ARMV7_BOARD, mode="off"), ["sh", "-ec", SCRIPT]) as guest:
        result = guest.wait()
        guest.wait_for_power_off()
        return result, guest.is_off


def test_the_chain_starts_every_cpu_in_hyp_and_powers_off(chain):
    result, is_off = chain
    assert re.search(r"(?s)BL1.*BL2.*SP_MIN.*U-Boot.*Linux.*started in HYP mode", result.console)
    assert is_off


def test_cpus_stop_start_and_idle_and_the_guests_programs_work(chain):
    result, _ = chain
    expected = ["armv7l", "4", "(42,)", "0,2-3", "0-3", "4", "larger than the limit"]
    assert (result.stdout.decode().splitlines(), result.stderr) == (expected, b"")


def test_without_hyp_the_chain_enters_svc():
    options = BootOptions(board=ARMV7_BOARD, mode="off", entry="el1", cpus=2)
    result = run_guest(options, ["nproc"])
    assert result.stdout == b"2\n"
    assert "started in SVC mode" in result.console
