# SPDX-License-Identifier: BSD-3-Clause
"""Runs a target under libFuzzer."""

import os
import random
import re
import shlex
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from fuzz import build, fixtures
from fuzz.catalogue import STEP_SIZE
from keel import process
from keel.errors import KeelError, quote_tail


class FindingError(KeelError):
    """An input broke a rule, or a sanitizer stopped it."""


@dataclass(frozen=True)
class Tally:
    inputs: int
    offered: int  # calls made, or files given to a parser
    accepted: int
    cpu_seconds: float
    output: str


def _program(target, **options):
    return build.program(target.name, *target.program, **options)


def _execute(program, arguments, findings, **settings):
    settings["KEEL_FIXTURES"] = fixtures.folder()
    environment = os.environ | {name: str(value) for name, value in settings.items()}
    environment["ASAN_SYMBOLIZER_PATH"] = "/usr/bin/llvm-symbolizer-14"
    options = ["-verbosity=0", "-reload=0", "-timeout=60", "-print_final_stats=1"]
    command = [program, *options, f"-artifact_prefix={findings}-", *arguments]
    with process.child(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, env=environment
    ) as child:
        output = child.stdout.read().decode(errors="replace")
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
    if child.returncode:
        saved = re.findall(r"Test unit written to (.*)", output)
        again = shlex.join([f"KEEL_FIXTURES={fixtures.folder()}", str(program), *saved])
        report = re.sub(r"(?m)^(MS: .*\n.*\n.*|INFO: .*|stat::.*|\tNEW_FUNC.*)\n", "", output)
        raise FindingError(
            f"{program.name} failed:{quote_tail(report, 60)}",
            f"mend the fault; to see it again, run: KEEL_FUZZ_WATCH=1 {again}",
        )
    names = ("number_of_executed_units", "offered", "accepted")
    counts = (int(re.search(rf"stat::{name}: (\d+)", output)[1]) for name in names)
    return Tally(*counts, usage.ru_utime + usage.ru_stime, output)


def fuzz(target, corpus, inputs, *, seed, fault=None):
    """Adds to the corpus, and saves an input that fails beside it. Seed 0 stands for any."""
    corpus.mkdir(parents=True, exist_ok=True)
    options = [f"-runs={inputs}", f"-seed={seed}", f"-reduce_inputs={target.shortens:d}"]
    with tempfile.TemporaryDirectory() as seeds:
        if target.steps:
            options.append(f"-max_len={target.steps * STEP_SIZE}")
            for count in range(1, target.steps):
                Path(seeds, str(count)).write_bytes(
                    random.Random(count).randbytes(count * STEP_SIZE)
                )
        program = _program(target, fault=fault)
        return _execute(program, [*options, corpus, seeds], corpus, KEEL_FUZZ_SEEDS=seeds)


def sound_inputs(target, folder):
    """The seeds that a parser's target offers."""
    _execute(_program(target), ["-runs=0", folder], folder, KEEL_FUZZ_SEEDS=folder)
    return sorted(path.read_bytes() for path in folder.iterdir())


def run_one(target, path):
    """What the target prints for this input, with the reason if the monitor stops."""
    return _execute(_program(target), [path], path, KEEL_FUZZ_SHOW_STOPS=1).output


def replay(target, corpus, profile):
    """Runs a corpus in the build that counts branches, and returns that program."""
    program = _program(target, measuring=True)
    _execute(program, ["-runs=0", corpus], corpus, LLVM_PROFILE_FILE=profile, KEEL_FUZZ_WATCH=1)
    return program
