# SPDX-License-Identifier: BSD-3-Clause
"""`make prove`."""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor
from fnmatch import fnmatchcase

from keel.audit import proofs
from keel.errors import KeelError
from proofs import runner


def report(job: runner.Job) -> tuple[bool, str]:
    try:
        record = runner.run(job)
    except KeelError as error:
        return False, f"FAILED {job}\n{error}"
    return True, f"ok     {job}: {record['result']} ({record['cpu_seconds']} s)"


def choose(names: list[str]) -> list[runner.Job]:
    """A job's whole name means that job alone."""
    every = list(runner.jobs(proofs.load().proofs))
    chosen = []
    for name in names:
        found = [job for job in every if fnmatchcase(str(job), name)]
        found = found or [job for job in every if fnmatchcase(str(job), f"{name}[/:]*")]
        if not found:
            raise KeelError(f"no proof is called {name}", "see tests/proofs/*/proofs.toml")
        chosen += found
    return chosen


def main() -> int:
    parser = argparse.ArgumentParser(prog="make prove")
    parser.add_argument("only", nargs="*", help="such as core, core/set-entry or '*:armv7'")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--trace", metavar="CHECK", help="show how this check fails")
    arguments = parser.parse_args()
    chosen = choose(arguments.only or ["*"])
    if arguments.trace:
        print(runner.trace(chosen[0], arguments.trace))
        return 0
    failed = 0
    with ProcessPoolExecutor(arguments.jobs) as pool:
        for passed, text in pool.map(report, chosen):
            print(text, flush=True)
            failed += not passed
    print(f"{len(chosen) - failed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeelError as error:
        sys.exit(str(error))
