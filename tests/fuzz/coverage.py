# SPDX-License-Identifier: BSD-3-Clause
"""The branches that the corpora take, as llvm-cov counts them."""

import json
import tempfile
from collections import defaultdict
from pathlib import Path

from fuzz import runner
from keel import process
from keel.paths import SOURCE_ROOT


def measure(targets, corpora):
    """Runs each corpus again, watching every call closely. Returns llvm-cov's record of each file.

    The sources are counted as they are built for arm64, so ARMv7's run only checks its corpus.
    """
    programs = []
    with tempfile.TemporaryDirectory() as scratch:
        for target in targets:
            counted = not target.name.endswith("armv7")
            profile = Path(scratch, target.name + (".raw" if counted else ""))
            program = runner.replay(target, corpora / target.name, profile)
            programs += [program] * counted
        if not programs:
            return {}
        merged = Path(scratch, "merged")
        process.output(["llvm-profdata-14", "merge", "-o", merged, *Path(scratch).glob("*.raw")])
        objects = [programs[0], *(f"-object={program}" for program in programs[1:])]
        report = process.output(["llvm-cov-14", "export", f"-instr-profile={merged}", *objects])
    files = {Path(file["filename"]): file for file in json.loads(report)["data"][0]["files"]}
    return {
        path.relative_to(SOURCE_ROOT): file
        for path, file in sorted(files.items())
        if path.is_relative_to(SOURCE_ROOT)
        and not {"tests", "host"} & {*path.relative_to(SOURCE_ROOT).parts}
    }


def by_part(files):
    """For each folder, its branches that are covered and all of them."""
    parts = defaultdict(lambda: [0, 0])
    for path, file in files.items():
        if branches := file["summary"]["branches"]["count"]:
            parts[str(path.parent)][0] += file["summary"]["branches"]["covered"]
            parts[str(path.parent)][1] += branches
    return parts


def missed(files):
    """Each condition that has only been true, or false, in every copy of its function."""
    for path, file in files.items():
        taken = defaultdict(lambda: [0, 0])
        in_macros = [
            (macro["source_region"][:2], branch)
            for macro in file["expansions"]
            for branch in macro["branches"]
        ]
        for place, branch in [*((branch[:2], branch) for branch in file["branches"]), *in_macros]:
            for way in (0, 1):
                taken[(*place, *branch[:4])][way] += branch[4 + way]
        for (line, column, *_), ways in sorted(taken.items()):
            never = [word for word, count in zip(("true", "false"), ways, strict=True) if not count]
            if never:
                yield f"{path}:{line}:{column}: never {' or '.join(never)}"
