# SPDX-License-Identifier: BSD-3-Clause
"""Runs every mutant, or those whose names hold a text. Each result goes to the log."""

import argparse
import sys

from keel import cache
from keel.errors import KeelError
from mutation import cases, survivors, tree

PATIENCE_WITH_LISTED = 30  # many of them are only slower


def first_catch(mutant, tests, listed):
    patience = PATIENCE_WITH_LISTED if mutant.name in listed else 1
    reaching = (test for test in tests if mutant.number in test.mutants)
    return next(filter(None, (test.catch(mutant.number, patience) for test in reaching)), None)


def run(only):
    listed = survivors.read()
    root = cache.directory("work", "mutation") / "tree"
    mutants = tree.plant(root, tree.copy(root))
    chosen = [mutant for mutant in mutants if only in mutant.name]
    if not chosen:
        raise KeelError(f"no mutant's name holds {only!r}", "name a file, such as core/pool.c")

    log, catchers = cache.directory("logs") / "mutation.log", {}
    with cases.cheapest_first(root, cases.MODULES) as tests, log.open("w") as file:
        cache.progress(f"trying {len(chosen)} mutants on {len(tests)} tests; see {log}")
        for mutant in chosen:
            catchers[mutant] = first_catch(mutant, tests, listed)
            print(f"R{mutant.rule} {mutant.name}\n\t{catchers[mutant]}", file=file, flush=True)
        # The control: a test that a mutant had spoilt for good would seem to catch all the rest.
        catches = list(filter(None, catchers.values()))
        for test in {catch.case for catch in catches}:
            test.must_pass()

    faults = list(survivors.faults(mutants, catchers, listed))
    hung = f"{sum(catch.hung for catch in catches)} of those caught made a test hang"
    print(survivors.table(catchers, listed), hung, *faults, sep="\n")
    if faults:
        raise KeelError(
            "the mutants that survive are not just those of tests/mutation/survivors.toml",
            "add a test or mend the list, as docs/mutation.md says",
        )


def main():
    parser = argparse.ArgumentParser(prog="python -m mutation", description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="part of a name, such as core/pool.c")
    only = parser.parse_args().only
    try:
        with cache.lock("mutation"):
            run(only)
    except KeelError as error:
        sys.exit(f"error: {error}")


main()
