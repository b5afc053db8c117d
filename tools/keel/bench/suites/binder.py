# SPDX-License-Identifier: BSD-3-Clause
"""Binder calls that carry rights, checking those rights, and taking them back."""

from keel import libkeel
from keel.bench import workload
from keel.bench.suite import Job, Measurement, Request, Row, Suite, both_modes
from keel.bench.workload import HARNESS, SOURCES
from keel.options import BootOptions
from keel.programs import Program, build_layer

_PROGRAM = Program(
    "/bench/binder",
    (SOURCES / "binder.c", *HARNESS, *libkeel.RIG_SOURCES),
    ("-static", *libkeel.INCLUDES),
)
_ON_STOCK = ("round-trip", "ask-manager")


def _jobs(options: BootOptions) -> list[Job]:
    rows = [row.name for row in SUITE.rows if options.mode != "off" or row.name in _ON_STOCK]
    layer = build_layer(options.architecture, "bench-binder", [_PROGRAM])
    return [Job(_PROGRAM.destination, rows, (layer,))]


def _measure(request: Request) -> dict[str, Measurement]:
    return workload.measure_jobs(request, _jobs(request.options))


SUITE = Suite(
    "Binder calls with rights, checks and revocation",
    (
        Row("round-trip", "round trip, rights checked", both_modes(3)),
        Row("ask-manager", "ask for a permission over Binder"),
        Row("check", "check locally, beside asking", both_modes(-99), baseline="ask-manager"),
        Row("uris-1", "round trip and URI check, 1 held"),
        Row("uris-10000", "the same, 10,000 held", both_modes(100), baseline="uris-1"),
        Row("delegate", "delegate a URI"),
        Row("revoke-1", "revoke a tree of 1"),
        Row("revoke-10000", "the same, of 10,000", both_modes(10), baseline="revoke-1"),
        Row("reclaim-10000", "revoke and reclaim 10,000"),
    ),
    _measure,
    enforcing=True,
    jobs=_jobs,
)
