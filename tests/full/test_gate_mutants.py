# SPDX-License-Identifier: BSD-3-Clause
"""The long form of the gate's test: every root at every instruction, and every mutant."""

import pytest

from gate import arm64, armv7, cases, mutants
from gate.target import stopped_guest

BOARDS = {"qemu-virt": arm64, armv7.BOARD: armv7}


@pytest.fixture(scope="module", params=BOARDS)
def bench(request):
    with stopped_guest("el1", request.param) as target:
        yield BOARDS[request.param].Bench(target)


@pytest.mark.parametrize("part", [cases.ENTRY, cases.EXIT, cases.PARK], ids=hex)
def test_every_root_at_every_instruction(bench, part):
    for start in bench.page.part(part):
        bench.sweep(cases.entering(bench.page, start, thorough=True))
    print(dict(bench.tally))


def test_every_instruction_is_needed(bench):
    found = {
        offset: mutants.without(bench, offset)
        for offset, word in bench.page.words.items()
        if not mutants.is_invisible(word, bench.target.arch)
    }
    for offset, error in found.items():
        print(f"{offset:#05x} {type(error).__name__}: {error}")
    assert found
    assert [hex(offset) for offset, error in found.items() if error is None] == []
