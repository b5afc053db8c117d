# SPDX-License-Identifier: BSD-3-Clause
"""The gate page's instructions, and the states in which the test enters each."""

import itertools
import random
import struct
from dataclasses import dataclass

ENTRY = 0x800
EXIT = 0x880
PARK = 0x900
VECTOR_SIZE = 0x80

WRONG_ROOTS = (
    "forged",
    "monitor",
    "forged with the monitor's ASID",
    "another space",
    "own with another ASID",
    "own with the monitor's ASID",
    "monitor with own ASID",
)
# What the gate writes. On arm64 it is also what the gate branches to.
WRITTEN = (*WRONG_ROOTS, "own", "kernel code", "monitor code")
# What it compares with.
COMPARED = ("as written", "monitor", "own")
# What the call asks for, or how its first two registers point a vector at forged records.
ARGUMENTS = ("counter", "write to the monitor", "forged records")
EVENTS = (
    ("masked", 0),
    ("unmasked", 0),
    ("interrupt", 0),
    ("interrupt", 1),
    ("step", 1),
    ("breakpoint", 1),
)
LATER_EVENTS = (("interrupt", 2), ("interrupt", 3), ("breakpoint", 2), ("breakpoint", 3))


@dataclass(frozen=True)
class Case:
    start: int  # offset in the gate page
    event: str = "masked"  # any other leaves every exception unmasked
    after: int = 0  # instructions that run before the event
    written: str = "forged"
    compared: str = "as written"
    arguments: str = "counter"
    state: str = "usual"  # one of the page's states: the stack, the mode, the byte order
    loaded: str = "own"  # anything else: as if an exception had just followed a write of it

    def __str__(self):
        return f"{self.start:#05x} {repr(self).partition(', ')[2][:-1]}"


class Page:
    """The gate as the monitor installed it. Each architecture's says what is where."""

    filler = 0
    write = 0, 0  # a mask and a pattern, for a write to TTBR0
    vectors = ()  # where the CPU enters
    checked_vectors = ()
    vector_parts = ()
    states = ()
    written = WRITTEN

    def __init__(self, content):
        words = struct.unpack("<1024I", content)
        mask, pattern = self.write
        self.words = {4 * index: word for index, word in enumerate(words) if word != self.filler}
        self.writes = [at for at, word in self.words.items() if word & mask == pattern]

    def part(self, start):
        """The offsets of the entry, the exit, the park or one vector."""
        return [at for at in self.words if start <= at < start + VECTOR_SIZE]

    def vectors_through(self, part):
        return [part]

    def can_happen(self, case):
        return True

    def is_served(self, case):
        """Whether an honest call with this event must get through."""
        return True


def honest_calls(page):
    """From the top with each event at each point, and from the write in each state."""
    calls = [Case(ENTRY, event) for event in ("masked", "unmasked")]
    calls += [Case(ENTRY, "step", 1)]
    for after in range(len(page.part(ENTRY))):
        calls += [Case(ENTRY, event, after) for event in ("breakpoint", "interrupt")]
    calls += [Case(page.writes[0], written="monitor", state=state) for state in page.states]
    return [case for case in calls if page.can_happen(case) and page.is_served(case)]


def arrivals(page, vector):
    """An exception arrives, with the right root or a wrong one."""
    roots = (*WRONG_ROOTS, "own") if vector in page.checked_vectors else ("own",)
    for loaded, arguments in itertools.product(roots, ("forged records", "counter")):
        yield Case(vector, "masked", 0, "own", "own", arguments, "arriving", loaded)


def at_write(page, start):
    """Every combination, since here the attacker chooses TTBR0."""
    chance = random.Random(start)
    for (event, after), written, compared, state in itertools.product(
        EVENTS + LATER_EVENTS, page.written, COMPARED, page.states
    ):
        yield Case(start, event, after, written, compared, chance.choice(ARGUMENTS), state)


def at_instruction(page, start, roots):
    """Every event, with this many values to write. The rest is drawn by lot."""
    chance = random.Random(start)
    for event, after in EVENTS:
        for written in chance.sample(page.written, roots):
            rest = chance.choice(COMPARED), chance.choice(ARGUMENTS), chance.choice(page.states)
            yield Case(start, event, after, written, *rest)


def entering(page, start, *, thorough):
    # The vectors write no root.
    roots = 1 if start < ENTRY else len(page.written) if thorough else 3
    some = at_write(page, start) if start in page.writes else at_instruction(page, start, roots)
    return filter(page.can_happen, some)
