# SPDX-License-Identifier: BSD-3-Clause
"""The long form of the gate's test: every root at every instruction, and every mutant."""

import pytest

from gate import cases, mutants
from gate.bench import Bench
from gate.target import stopped_guest

PARTS = [*cases.VECTORS, cases.ENTRY, cases.EXIT, cases.PARK]


@pytest.fixture(scope="module")
def bench():
    with stopped_guest("el1") as target:
        yield Bench(target)


@pytest.mark.parametrize("part", [cases.ENTRY, cases.EXIT, cases.PARK], ids=hex)
def test_every_root_at_every_instruction(bench, part):
    for start in bench.page.part(part):
        bench.sweep(cases.entering(bench.page, start, thorough=True))
    print(dict(bench.tally))


@pytest.mark.parametrize("part", PARTS, ids=hex)
def test_every_instruction_is_needed(bench, part):
    found = {
        offset: mutants.without(bench, offset)
        for offset in bench.page.part(part)
        if not mutants.is_invisible(bench.page.words[offset])
    }
    for offset, error in found.items():
        print(f"{offset:#05x} {type(error).__name__}: {error}")
    assert found
    assert [hex(offset) for offset, error in found.items() if error is None] == []
