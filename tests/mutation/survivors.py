# SPDX-License-Identifier: BSD-3-Clause
"""The mutants that no test is expected to catch, and the verdict on a run."""

import tomllib
from collections import Counter
from pathlib import Path

LIST = Path(__file__).with_name("survivors.toml")
KINDS = ("equivalent", "beyond_the_host")
CAUGHT, SURVIVED = "caught", "survived"


def read(path=LIST):
    """Each listed mutant's kind, by name."""
    document, kinds = tomllib.loads(path.read_text("utf-8-sig")), {}
    if document.pop("version", None) != 1 or set(document) - set(KINDS):
        raise ValueError(f"{path} needs version = 1, and only tables of {' and '.join(KINDS)}")
    for kind, groups in document.items():
        for group in groups:
            for name in group["mutants"]:
                if name in kinds or not group.get("why"):
                    raise ValueError(f"{path} must list this once, with a `why`: {name}")
                kinds[name] = kind
    return kinds


def faults(mutants, catchers, listed):
    """`catchers` has each mutant that was run, with the test that caught it or None."""
    names = {mutant.name for mutant in mutants}
    for name in sorted(set(listed) - names):
        yield f"listed, but no longer a mutant: {name}"
    for mutant, test in catchers.items():
        if test and mutant.name in listed:
            yield f"listed, but caught by {test}: {mutant.name}"
        if not test and mutant.name not in listed:
            yield f"survived, at line {mutant.line}: {mutant.name}"


def table(catchers, listed):
    columns = (CAUGHT, *KINDS, SURVIVED)
    counts = Counter()
    for mutant, test in catchers.items():
        result = CAUGHT if test else listed.get(mutant.name, SURVIVED)
        counts.update([(f"R{mutant.rule}", result), ("all", result)])
    rows = [("rule", "mutants", *(column.replace("_", " ") for column in columns))]
    for rule in [*(f"R{rule}" for rule in sorted({mutant.rule for mutant in catchers})), "all"]:
        row = [counts[rule, column] for column in columns]
        rows.append((rule, sum(row), *row))
    return "\n".join("{:<5}{:>8}{:>8}{:>12}{:>17}{:>10}".format(*row) for row in rows)
