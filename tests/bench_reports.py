# SPDX-License-Identifier: BSD-3-Clause
"""Benchmark reports with made-up figures."""

from keel.bench.report import MONITORED, Figure, Report, Result
from keel.bench.suite import Measurement, Row

FORK = Row("fork", "fork, exit", {"el2": 10, "el1": 12})


def result(row=FORK, /, entries=None, **systems):
    """Each system's figure is a number, or a list with one for each boot."""
    figures = {}
    for system, boots in systems.items():
        counted = entries if system in MONITORED else None
        values = boots if isinstance(boots, list) else [boots]
        figures[system] = Figure(tuple(Measurement((value,), counted) for value in values))
    return Result("micro", row, figures)


def report(*results):
    systems = {system: system for result in results for system in result.figures}
    return Report(True, systems, list(results), {"board": "qemu-virt"}, {"qemu": "7.2"})
