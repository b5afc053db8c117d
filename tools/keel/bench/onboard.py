# SPDX-License-Identifier: BSD-3-Clause
"""The benchmarks in a bundle, for a board to run by itself."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from keel import machine
from keel.bench import boot_guest
from keel.bench.suite import all_suites, counting_options
from keel.bench.workload import SOURCES
from keel.board import Board
from keel.cpio import Archive
from keel.errors import KeelError
from keel.options import BootOptions

BOOT = "boot"
# The console is a person's, so what the relay would frame is written to it directly.
TIME_THE_BOOT = ("sh", "-c", f"exec {boot_guest.MARKER} >/dev/console 2>&1")
_LEAVES_APPS_INSTALLED = "policy"


def choose_suites(named: Sequence[str]) -> list[str]:
    """In the order in which they run. With no name, all that can be started from a shell."""
    typed = [name for name, suite in all_suites().items() if suite.jobs]
    for name in named:
        if name not in (*typed, BOOT):
            raise KeelError(
                f"a board can run no suite {name!r}", f"use {', '.join(typed)} or {BOOT}"
            )
    chosen = sorted(set(named or typed), key=lambda name: (name == _LEAVES_APPS_INSTALLED, name))
    if BOOT in chosen and len(chosen) > 1:
        raise KeelError(
            "the other suites' files would lengthen the boot that is timed",
            f"build one bundle with --bench {BOOT}, and one for the rest",
        )
    return chosen


def with_arguments(options: BootOptions, suites: Sequence[str]) -> BootOptions:
    """The kernel gets what it does under `keel bench`, and then the user's own."""
    if not options.policy:
        raise KeelError("figures from a board with no policy are void", "leave out --policy none")
    usual = counting_options(options.board, options.mode, aslr=False, testing=False).append
    timed = [boot_guest.KERNEL_ARGUMENTS] if BOOT in suites else []
    return replace(options, append=" ".join([usual, *timed, options.append]).strip())


def layers(options: BootOptions, board: Board, suites: Sequence[str], folder: Path) -> list[Path]:
    """In place of machine.guest_layers()."""
    if BOOT in suites:
        return boot_guest.layers(options, board, folder)
    needed, lines = machine.guest_layers(options, board, folder), []
    for name in suites:
        jobs = all_suites()[name].jobs
        for job in jobs(options) if jobs else ():
            needed += job.layers
            lines.append(f"{name} {job.program} {' '.join(job.rows)}\n")
    runner = Archive()
    runner.add_bytes("/usr/bin/keel-bench", (SOURCES / "keel-bench").read_bytes(), 0o755)
    runner.add_bytes("/bench/jobs", "".join(lines).encode())
    runner.write(folder / "bench.cpio")
    return [*dict.fromkeys(needed), folder / "bench.cpio"]
