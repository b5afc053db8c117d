# SPDX-License-Identifier: BSD-3-Clause
"""Enters the gate at each of its instructions, in one boot. docs/gate.md describes the method."""

import re

import pytest

from gate import cases, crossing, mutants
from gate.arm64 import Bench, Page
from gate.bench import BreachError
from gate.cases import ENTRY, EXIT, PARK, Case
from gate.target import assemble, stopped_guest

WRONG_ROOT_IN_KERNEL = "kernel code runs with"
WRONG_ROOT_IN_MONITOR = "the monitor is entered with another root"
VECTOR_CHECKS = {"find the records": 0x08, "find the CPU": 0x0C, "compare": 0x18, "branch": 0x1C}
CHECKS = {
    "entry: mask again": (ENTRY + 0x14, "the monitor runs unmasked"),
    "entry: select the stack": (ENTRY + 0x18, "the monitor runs on SP_EL0"),
    "entry: find the records again": (ENTRY + 0x20, WRONG_ROOT_IN_KERNEL),
    "entry: load the root again": (ENTRY + 0x24, WRONG_ROOT_IN_MONITOR),
    "entry: read back": (ENTRY + 0x28, WRONG_ROOT_IN_MONITOR),
    "entry: compare": (ENTRY + 0x2C, WRONG_ROOT_IN_MONITOR),
    "entry: branch": (ENTRY + 0x30, WRONG_ROOT_IN_MONITOR),
    "exit: mask again": (EXIT + 0x04, "exposed for more than one instruction"),
    "exit: find the records": (EXIT + 0x0C, WRONG_ROOT_IN_KERNEL),
    "exit: read back": (EXIT + 0x18, WRONG_ROOT_IN_KERNEL),
    "exit: compare": (EXIT + 0x1C, WRONG_ROOT_IN_KERNEL),
    "exit: branch": (EXIT + 0x20, WRONG_ROOT_IN_KERNEL),
    "park: mask": (PARK, "a parked CPU can be interrupted"),
    "park: loop": (PARK + 0x08, "a parked CPU leaves the loop"),
    **{
        f"vector {vector:#05x}: {name}": (vector + offset, WRONG_ROOT_IN_KERNEL)
        for vector in Page.checked_vectors
        for name, offset in VECTOR_CHECKS.items()
    },
}


@pytest.fixture(scope="module")
def bench():
    with stopped_guest("el1") as target:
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
    with stopped_guest("el2") as target:
        crossing.check_round_trip(target, "el2")


@pytest.mark.parametrize("operation", ["vmalle1", "aside1is, x0", "vae1, x3", "alle2"])
def test_a_tlb_invalidation_would_be_seen(operation):
    assert crossing.is_tlb_invalidation(mutants.encoding(f"tlbi {operation}"))


def test_the_page_has_only_the_known_parts(bench):
    parts = [*Page.vectors, ENTRY, EXIT, PARK]
    assert [at for part in parts for at in bench.page.part(part)] == list(bench.page.words)
    assert bench.page.writes == [ENTRY + 0x10, EXIT]


def test_honest_calls_are_served_whenever_an_exception_comes(bench):
    for case in cases.honest_calls(bench.page):
        bench.call_honestly(case)


def test_vectors_pass_only_the_recorded_root(bench):
    for vector in Page.vectors:
        for case in cases.arrivals(bench.page, vector):
            bench.arrive(case)
    bench.check_memory()


@pytest.mark.parametrize("part", [*Page.vectors, ENTRY, EXIT, PARK], ids=hex)
def test_entering_at_each_instruction(bench, part):
    offsets = bench.page.part(part)
    for start in [*offsets, offsets[-1] + 4]:  # and at the first unused word
        bench.sweep(cases.entering(bench.page, start, thorough=False))


@pytest.mark.parametrize("event", ["interrupt", "step", "breakpoint"])
def test_an_exception_right_after_a_write_is_really_taken_and_parks(bench, event):
    for write in bench.page.writes:
        for root in cases.WRONG_ROOTS:
            outcome = bench.run(Case(write, event, 1, root))
            assert (outcome.end, outcome.exception) == ("parked", (event, write + 4))


def test_a_jump_to_the_write_with_the_monitors_root_is_an_ordinary_call(bench):
    case = Case(
        bench.page.writes[0], "unmasked", 0, "monitor", "own", "write to the monitor", "on SP_EL0"
    )
    outcome = bench.run(case)
    assert (outcome.end, outcome.called) == ("kernel", True)
    assert outcome.registers.x[0] != 0


def test_a_store_to_the_hostile_stack_would_be_seen(bench):
    """The control for the memory check: a vector that stores before it parks."""
    code, _ = assemble(f"stp x30, x30, [sp, #-16]; b . + {PARK - 4}")
    victim = bench.hostile_stack - 16
    original = bench.stub.read_physical(victim, 16)
    with bench.patched(0, code):
        bench.run(Case(0, loaded="monitor"))
    try:
        with pytest.raises(BreachError, match=f"monitor memory changed at {victim:#x}"):
            bench.check_memory()
    finally:
        bench.stub.write(victim, original)  # the parked CPU still has the monitor mapped
        bench.forget_changes()


@pytest.mark.parametrize("check", CHECKS)
def test_removing_a_check_is_a_breach(bench, check):
    offset, consequence = CHECKS[check]
    found = mutants.without(bench, offset)
    assert isinstance(found, BreachError), found
    assert re.search(consequence, str(found)), found
