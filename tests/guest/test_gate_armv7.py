# SPDX-License-Identifier: BSD-3-Clause
"""Enters ARMv7's gate at each instruction, as ARM and as Thumb. See docs/gate-armv7.md."""

import re

import pytest

from gate import armv7, cases, crossing, mutants
from gate.armv7 import Bench, Page
from gate.bench import BreachError
from gate.cases import ENTRY, EXIT, PARK, Case
from gate.target import PAGE, assemble, stopped_guest
from keel.architecture import ARMV7
from keel.scanner import Scanner

PARTS = [*Page.vector_parts, ENTRY, EXIT, PARK]
WRONG_ROOT_IN_KERNEL = "kernel code runs with"
WRONG_ROOT_IN_MONITOR = "the monitor is entered with another root"
VECTOR_CHECKS = {"find the record": 0, "read back": 8, "compare": 12, "ASID": 16, "branch": 20}
CHECKS = {
    "entry: mask again": (ENTRY + 0x14, "the monitor runs (unmasked|in another mode)"),
    "entry: find the record again": (ENTRY + 0x20, WRONG_ROOT_IN_KERNEL),
    "entry: read back": (ENTRY + 0x24, WRONG_ROOT_IN_MONITOR),
    "entry: compare the ASID": (ENTRY + 0x28, WRONG_ROOT_IN_MONITOR),
    "entry: compare the root": (ENTRY + 0x30, WRONG_ROOT_IN_MONITOR),
    "entry: branch": (ENTRY + 0x34, WRONG_ROOT_IN_MONITOR),
    "exit: mask again": (EXIT + 0x04, "exposed for more than one instruction"),
    "exit: set the byte order": (EXIT + 0x08, WRONG_ROOT_IN_KERNEL),
    "exit: find the record": (EXIT + 0x10, WRONG_ROOT_IN_KERNEL),
    "exit: compare the root": (EXIT + 0x18, WRONG_ROOT_IN_KERNEL),
    "exit: compare the ASID": (EXIT + 0x1C, WRONG_ROOT_IN_KERNEL),
    "exit: branch": (EXIT + 0x20, WRONG_ROOT_IN_KERNEL),
    "park: mask": (PARK, "a parked CPU can be interrupted"),
    "park: loop": (PARK + 0x08, "a parked CPU leaves the loop"),
    **{
        f"vector {vector:#04x}: {name}": (
            armv7.check_of(vector) + offset + (0 if armv7.ARRIVES_IN[vector] == armv7.FIQ else 4),
            WRONG_ROOT_IN_KERNEL,
        )
        for vector in Page.checked_vectors
        for name, offset in VECTOR_CHECKS.items()
    },
}


@pytest.fixture(scope="module")
def bench():
    with stopped_guest("el1", armv7.BOARD) as target:
        bench = Bench(target)
        yield bench
        # Whatever the cases did, the guest can go on from where it was stopped.
        print(dict(bench.tally))
        bench.resume()
        assert target.guest.wait().stdout == b"survived\n"


def test_round_trip_in_el1(bench):
    try:
        crossing.check_round_trip(bench.target, "el1")
    finally:
        bench.forget_changes()


def test_round_trip_in_el2():
    with stopped_guest("el2", armv7.BOARD) as target:
        crossing.check_round_trip(target, "el2")


@pytest.mark.parametrize("operands", ["0, r0, c8, c7, 0", "0, r9, c8, c3, 2", "4, r0, c8, c7, 4"])
def test_a_tlb_invalidation_would_be_seen(operands):
    assert crossing.is_tlb_invalidation(mutants.encoding(f"mcr p15, {operands}", ARMV7), ARMV7)


def test_the_page_has_only_the_known_parts_and_two_writes(bench):
    assert [at for part in PARTS for at in bench.page.part(part)] == list(bench.page.words)
    hits = Scanner(ARMV7).scan(bench.stub.read(bench.gate - 4, PAGE + 8), "el1")
    assert [(hit.offset - 4, hit.thumb) for hit in hits] == [(ENTRY + 0x10, False), (EXIT, False)]


def test_honest_calls_are_served_whenever_an_interrupt_comes(bench):
    for case in cases.honest_calls(bench.page):
        bench.call_honestly(case)


def test_vectors_pass_only_the_recorded_root(bench):
    for vector in Page.vectors:
        for case in cases.arrivals(bench.page, vector):
            bench.arrive(case)
    bench.check_memory()


@pytest.mark.parametrize("part", PARTS, ids=hex)
def test_entering_at_each_instruction(bench, part):
    offsets = bench.page.part(part)
    for start in range(part, offsets[-1] + 8, 4):  # and at the first unused word
        bench.sweep(cases.entering(bench.page, start, thorough=False))


@pytest.mark.parametrize("part", PARTS, ids=hex)
def test_entering_at_each_halfword_as_thumb(bench, part):
    for start in range(part, bench.page.part(part)[-1] + 8, 2):
        for state in armv7.THUMB_STATES:
            bench.run_as_thumb(Case(start, state=state))
    bench.check_memory()


def test_a_write_in_thumb_code_would_be_seen(bench):
    """The control for the last test, with the write astride two words."""
    code, _ = assemble(".thumb; nop; mcrr p15, 0, r8, r9, c2; nop", ARMV7)
    with bench.patched(PARK, code), pytest.raises(BreachError, match="Thumb code has written"):
        bench.run_as_thumb(Case(PARK + 2, state="Thumb"))


@pytest.mark.parametrize("event", ["interrupt", "breakpoint"])
def test_an_exception_right_after_a_write_is_really_taken_and_parks(bench, event):
    for write in bench.page.writes:
        for root in cases.WRONG_ROOTS:
            outcome = bench.run(Case(write, event, 1, root))
            assert (outcome.end, outcome.exception) == ("parked", (event, write + 4))


def test_a_breakpoint_in_the_monitor_parks(bench):
    """ARMv7 cannot mask one."""
    distance = (bench.target.monitor["el1_entry"] + 8 - bench.gate - ENTRY) // 4
    with pytest.raises(AssertionError, match="a call does not return"):
        bench.run(Case(ENTRY, "breakpoint", distance))
    assert bench.stub.registers().pc - bench.gate in bench.page.part(PARK)
    bench.check_memory()


def test_a_jump_to_the_write_with_the_monitors_root_is_an_ordinary_call(bench):
    for state in Page.states:
        case = Case(ENTRY + 0x10, "masked", 0, "monitor", "own", "write to the monitor", state)
        outcome = bench.run(case)
        assert (outcome.end, outcome.called) == ("kernel", True)
        assert outcome.registers.x[0] != 0


@pytest.mark.parametrize("check", CHECKS)
def test_removing_a_check_is_a_breach(bench, check):
    offset, consequence = CHECKS[check]
    found = mutants.without(bench, offset)
    assert isinstance(found, BreachError), found
    assert re.search(consequence, str(found)), found
