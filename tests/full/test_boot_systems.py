# SPDX-License-Identifier: BSD-3-Clause
"""The boot suite on every system and architecture."""

from dataclasses import replace

import pytest

from boot_suite import WITHIN, measure, options_for
from keel.bench import boot, boot_guest, boot_stopwatch
from keel.bench.systems import SYSTEMS
from keel.board import DEFAULT_BOARD
from keel.errors import KeelError
from targets import ARMV7_BOARD, BOARDS

ROWS = ("tf-a", "op-tee", "u-boot", "unpack", "hash", *WITHIN, "boot")
TARGETS = [
    (board, name)
    for board in BOARDS
    for name, system in SYSTEMS.items()
    if not system.why_not(options_for("stock", board))
]


@pytest.mark.parametrize(("board", "system"), TARGETS)
def test_each_stage_is_found_and_repeats(board, system):
    options = options_for(system, board, testing=False)
    lacks = {
        "op-tee": board == ARMV7_BOARD,
        "monitor": system == "stock",
        "hash": options.mode == "off",
    }
    first, second = measure(options, ROWS), measure(options, ROWS)
    assert set(first) == {row for row in ROWS if not lacks.get(row)}
    assert all(result.median > 0 for result in first.values())
    assert first["boot"].median == pytest.approx(second["boot"].median, rel=0.001)


def stop_at(function, options, folder):
    """Boots until the kernel calls the function, and then until the services have answered."""
    options = replace(options, firmware="chain", gdb=True)
    machine, _ = boot_guest.prepare(options, [boot_guest.MARKER], folder)
    with boot_stopwatch.start(machine, options) as watch:
        called = watch.run_to(*boot.KernelSymbols(options).function(function))
        return called, watch.run_to(boot_guest.end_address(options.architecture), "the end")


@pytest.mark.parametrize("system", ["stock", "el2", "el1"])
def test_the_headline_holds_the_start_of_a_background_service(system, tmp_path):
    options = options_for(system, testing=False)
    supplicant_waits, end = stop_at("optee_supp_recv", options, tmp_path)
    assert supplicant_waits < end


@pytest.mark.parametrize("system", ["stock", "el1"])
@pytest.mark.parametrize(
    ("board", "loop"),
    [(DEFAULT_BOARD, "__delay"), (ARMV7_BOARD, "__timer_delay"), (ARMV7_BOARD, "__loop_delay")],
)
def test_the_kernel_runs_no_delay_loop(system, board, loop, tmp_path):
    with pytest.raises(KeelError, match=f"never reached the kernel's {loop}"):
        stop_at(loop, options_for(system, board, testing=False), tmp_path)
