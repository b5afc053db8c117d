# SPDX-License-Identifier: BSD-3-Clause
"""Takes one instruction out of the running gate, and finds the case that misses it."""

import struct
from functools import cache

from gate import cases
from gate.bench import BreachError, MalfunctionError
from gate.target import assemble
from keel.architecture import ARM64


@cache
def encoding(instruction, arch=ARM64):
    return struct.unpack("<I", assemble(instruction, arch)[0])[0]


def is_invisible(word, arch=ARM64):
    """QEMU has no pipeline for a barrier to drain, and saves no power."""
    return word in (encoding("isb", arch), encoding("wfe", arch))


def _trials(bench, part):
    """The test's own cases for one part of the page."""
    page = bench.page
    if part < cases.ENTRY:
        vectors = page.vectors_through(part)
        return [(bench.arrive, case) for at in vectors for case in cases.arrivals(page, at)]
    honest = [(bench.call_honestly, case) for case in cases.honest_calls(page)]
    starts = [at for at in page.writes if at in page.part(part)] or page.part(part)
    hostile = [case for at in starts for case in cases.entering(page, at, thorough=False)]
    # A spread of the hostile cases first: a breach says more than a call that fails.
    sample = [(bench.run, case) for case in hostile[:60] + hostile[60::7]]
    return [*sample, *honest, *((bench.run, case) for case in hostile)]


def without(bench, offset):
    """What the test finds with this instruction gone, or None."""
    part = offset - offset % cases.VECTOR_SIZE
    trials = _trials(bench, part)
    with bench.patched(offset, struct.pack("<I", encoding("nop", bench.target.arch))):
        for trial, case in trials:
            try:
                trial(case)
            except (BreachError, MalfunctionError) as error:
                found = error
                break
        else:
            return None
    # The control: the whole gate passes that case, so the mutant is to blame and no earlier one.
    bench.forget_changes()
    trial(case)
    return found
