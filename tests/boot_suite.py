# SPDX-License-Identifier: BSD-3-Clause
"""Runs the boot suite's parts, for the quick tests and the full ones."""

from dataclasses import replace

from keel import rootfs
from keel.bench import boot_guest
from keel.bench.suite import Request, counting_options
from keel.bench.suites.boot import SUITE
from keel.bench.systems import SYSTEMS
from keel.board import DEFAULT_BOARD
from keel.guest import power_on

WITHIN = ("monitor", "kernel", "lock", "policy", "services")


def options_for(system, board=DEFAULT_BOARD, *, testing=True):
    common = counting_options(board, "off", aslr=False, testing=testing)
    return SYSTEMS[system].options(replace(common, policy=rootfs.POLICY_SOURCES))


def measure(options, rows=tuple(row.name for row in SUITE.rows)):
    return SUITE.measure(Request(options, rows, 1, options.test_kernel))


def run_unwatched(options, command, folder):
    """As a board would: nothing stops the machine."""
    machine, _ = boot_guest.prepare(options, command, folder)
    with power_on(machine, options) as guest:
        return guest.wait()
