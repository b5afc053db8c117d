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
CHECKED_VECTORS = range(0, 8 * VECTOR_SIZE, VECTOR_SIZE)
VECTORS = range(0, 16 * VECTOR_SIZE, VECTOR_SIZE)

WRONG_ROOTS = (
    "forged",
    "monitor",
    "forged with the monitor's ASID",
    "another space",
    "own with another ASID",
    "own with the monitor's ASID",
    "monitor with own ASID",
)
# x16 is also what the gate branches to.
X16 = (*WRONG_ROOTS, "own", "kernel code", "monitor code")
# x14 is what the gate compares with.
X14 = ("as x16", "monitor", "own")
# What x0 to x3 ask for, or how x0 and x1 point a vector at forged records.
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
    x16: str = "forged"
    x14: str = "as x16"
    arguments: str = "counter"
    spsel: int = 1
    loaded: str = "own"  # anything else: as if an exception had just followed a write of it

    def __str__(self):
        return f"{self.start:#05x} {repr(self).partition(', ')[2][:-1]}"


class Page:
    """The gate as the monitor installed it."""

    def __init__(self, content):
        words = struct.unpack("<1024I", content)
        self.words = {4 * index: word for index, word in enumerate(words) if word}
        self.writes = [at for at, word in self.words.items() if word & ~0x1F == 0xD5182000]

    def part(self, start):
        """The offsets of the entry, the exit, the park or one vector."""
        return [at for at in self.words if start <= at < start + VECTOR_SIZE]


def honest_calls(page):
    """From the top, with each event at each point of the way in."""
    yield from (Case(ENTRY, event) for event in ("masked", "unmasked"))
    yield Case(ENTRY, "step", 1)
    for after in range(len(page.part(ENTRY))):
        yield from (Case(ENTRY, event, after) for event in ("breakpoint", "interrupt"))


def arrivals(vector):
    """An exception arrives, with the right root or a wrong one."""
    roots = (*WRONG_ROOTS, "own") if vector in CHECKED_VECTORS else ("own",)
    for loaded, arguments in itertools.product(roots, ("forged records", "counter")):
        yield Case(vector, loaded=loaded, arguments=arguments)


def at_write(start):
    """Every combination, since here the attacker chooses TTBR0."""
    chance = random.Random(start)
    for (event, after), x16, x14, spsel in itertools.product(
        EVENTS + LATER_EVENTS, X16, X14, (1, 0)
    ):
        yield Case(start, event, after, x16, x14, chance.choice(ARGUMENTS), spsel)


def at_instruction(start, roots):
    """Every event, with this many values of x16. The rest is drawn by lot."""
    chance = random.Random(start)
    for event, after in EVENTS:
        for x16 in chance.sample(X16, roots):
            rest = chance.choice(X14), chance.choice(ARGUMENTS), chance.randrange(2)
            yield Case(start, event, after, x16, *rest)


def entering(page, start, *, thorough):
    if start in page.writes:
        return at_write(start)
    # The vectors never read x16.
    return at_instruction(start, 1 if start < ENTRY else len(X16) if thorough else 3)
