# SPDX-License-Identifier: BSD-3-Clause
"""`make fuzz`: runs each target on its corpus in the cache, then measures coverage."""

import argparse
import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor, as_completed

from fuzz import coverage, runner
from fuzz.catalogue import TARGETS
from keel import cache
from keel.errors import KeelError

ROW = "{:<16}{:>12}{:>14}{:>10}{:>8}{:>12}"
HEADS = ("target", "inputs", "calls, files", "accepted", "CPU s", "inputs/s")


def _count(text):
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number")
    return int(text)


def _target(name):
    if name not in TARGETS:
        raise argparse.ArgumentTypeError(f"there is no {name!r}; give one of {', '.join(TARGETS)}")
    return TARGETS[name]


def _arguments():
    parser = argparse.ArgumentParser(prog="make fuzz", description=__doc__)
    parser.add_argument("targets", nargs="*", type=_target, help="by default, all")
    parser.add_argument("--inputs", type=_count, help="for each target; 0 only runs the corpus")
    parser.add_argument("--jobs", type=_count, default=1)
    return parser.parse_args()


def _fuzz(target, inputs):
    corpus = cache.directory("fuzz") / target.name
    tally = runner.fuzz(target, corpus, target.long_run if inputs is None else inputs, seed=0)
    share = f"{tally.accepted / max(tally.offered, 1):.0%}"
    speed = f"{tally.inputs / tally.cpu_seconds:,.0f}"
    counts = (f"{tally.inputs:,}", f"{tally.offered:,}", share, f"{tally.cpu_seconds:.0f}", speed)
    print(ROW.format(target.name, *counts), flush=True)
    return tally


def main():
    arguments = _arguments()
    targets = list(dict.fromkeys(arguments.targets or TARGETS.values()))
    print(ROW.format(*HEADS), flush=True)
    pool = ThreadPoolExecutor(max(arguments.jobs, 1))
    runs = {pool.submit(_fuzz, target, arguments.inputs): target for target in targets}
    tallies = {runs[run]: run.result() for run in as_completed(runs)}
    files = coverage.measure(targets, cache.directory("fuzz"))
    sequences = [tally for target, tally in tallies.items() if target.steps]
    inputs, calls = sum(t.inputs for t in sequences), sum(t.offered for t in sequences)
    print(f"\n{inputs:,} call sequences, with {calls:,} calls\n\nbranches covered")
    for part, (covered, count) in coverage.by_part(files).items():
        print(f"{part:<32}{covered:>5} of {count:<5}{covered / count:>7.1%}")
    missed = cache.directory("fuzz") / "missed.txt"
    missed.write_text("".join(f"{line}\n" for line in coverage.missed(files)))
    print(f"\nThe rest are listed in {missed}")


if __name__ == "__main__":
    # No ending waits for the other targets, which end with this process.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        main()
    except KeelError as error:
        print(f"keel: error: {error}", file=sys.stderr, flush=True)
        os._exit(1)
