# SPDX-License-Identifier: BSD-3-Clause
"""Runs one proof, or one of its seeded faults. Only a success is cached."""

import re
import resource
import shutil
import signal
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from keel import cache, monitor, process
from keel.architecture import ARCHITECTURES
from keel.audit.proofs import FOLDER, Fault, Proof
from keel.errors import KeelError, quote_tail
from keel.paths import SOURCE_ROOT
from proofs import cbmc, cuts

MEMORY_LIMIT = 5 << 30
TRUSTED = ("monitor", "capability-vault")
INCLUDES = ("monitor/include", "monitor/core", "monitor/arch/host")
TARGETS = {"arm64": ["-m64", "-funsigned-char"], "armv7": ["-m32", "-funsigned-char"]}
# Beside CBMC's standard checks: bounds, pointers, shifts, signed overflow and division.
OPTIONS = ("--unwinding-assertions", "--no-self-loops-to-assumptions", "--drop-unused-functions")
SHORT_TRACE = ("--compact-trace", "--trace-hex")
REACHABLE = "reachable: "
RESULT = re.compile(r"^\[(\S+)\] (?:line \d+ )?(.*): (SUCCESS|FAILURE|UNKNOWN|ERROR)$", re.M)


@dataclass(frozen=True)
class Job:
    proof: Proof
    arch: str
    fault: Fault | None = None

    def __str__(self) -> str:
        return f"{self.proof.name}:{self.arch}" + (f":{self.fault.name}" if self.fault else "")


def jobs(proofs: Iterable[Proof]) -> Iterator[Job]:
    for proof in proofs:
        yield from (Job(proof, arch) for arch in proof.architectures)
        yield from (Job(proof, proof.architectures[0], fault) for fault in proof.faults)


def with_fault(fault: Fault) -> str:
    text = (SOURCE_ROOT / fault.file).read_text()
    if text.count(fault.old) != 1:
        raise KeelError(
            f"{fault.file} has {text.count(fault.old)} places for the fault {fault.name}",
            "make its `old` text match one place",
        )
    return text.replace(fault.old, fault.new)


def _scatter(root: Path, array: str) -> None:
    """Writes `array[i]` as `(*array_at(array, i))`, so that each element can be its own object."""
    accessor = re.sub(r"\W+", "_", array) + "_at"
    subscript = re.compile(rf"(?<![\w.>]){re.escape(array)}\[((?:[^][]|\[[^][]*\])*)\]")
    for path in root.rglob("*.[ch]"):
        while subscript.search(text := path.read_text()):
            path.write_text(subscript.sub(rf"(*{accessor}({array}, \1))", text))


def _shrink(root: Path, capacities: dict[str, int | str]) -> None:
    """Gives macros other values, in a copy of the trusted code."""
    unseen = set(capacities)
    for path in root.rglob("*.[ch]"):
        text = path.read_text()
        for name in capacities.keys() & re.findall(r"(?m)^#define (\w+)", text):
            definition = rf"(?m)^(#define {name}(\(.*?\))?) .*$"
            text, found = re.subn(definition, rf"\1 {capacities[name]}", text)
            unseen -= {name} if found else set()
            path.write_text(text)
    if unseen:
        raise KeelError(f"the trusted code does not define {min(unseen)}", "correct `capacities`")


def _preprocess(job: Job, scratch: Path, outcomes: bool = True) -> list[Path]:
    """With the monitor's own compiler, so that its types and macros are the shipped ones."""
    root = SOURCE_ROOT
    if job.fault or job.proof.capacities or job.proof.scattered:
        root = scratch / "changed"
        for folder in TRUSTED:
            shutil.copytree(SOURCE_ROOT / folder, root / folder, copy_function=shutil.copyfile)
        if job.fault:
            (root / job.fault.file).write_text(with_fault(job.fault))
        _shrink(root, job.proof.capacities)
        for array in job.proof.scattered:
            _scatter(root, array)

    def place(name: str) -> Path:
        name = name.replace("{arch}", job.arch)
        if name.startswith("bearssl/"):
            return monitor.bearssl_source() / name.removeprefix("bearssl/")
        return (root if name.partition("/")[0] in TRUSTED else SOURCE_ROOT) / name

    flags = ["-E", "-std=gnu11", "-ffreestanding", f"-I{FOLDER}"]
    flags += [f"-I{place(folder)}" for folder in (*job.proof.includes, *INCLUDES)]
    flags += [f"-D{define}" for define in job.proof.defines]
    flags += ["-DHOST_ARMV7"] * (job.arch == "armv7") + ["-DNO_OUTCOMES"] * (not outcomes)
    compiler = f"{ARCHITECTURES[job.arch].monitor_cross_compile}gcc"
    units = []
    for number, source in enumerate([job.proof.harness, *job.proof.sources]):
        units.append(scratch / f"{number}.i")
        process.output(
            [compiler, *flags, place(source), "-o", units[-1]], remedy="correct the harness"
        )
    units[0].write_text(cuts.apply(units[0].read_text(), job.proof.cuts))
    return units


def _tokens(unit: Path) -> bytes:
    """Paths, line numbers and comments do not change a proof."""
    return b" ".join(re.sub(rb"(?m)^# \d+ .*$", b"", unit.read_bytes()).split())


def _link(job: Job, units: list[Path], scratch: Path) -> Path:
    program = scratch / "program.goto"
    steps = [[*cbmc.command("goto-cc"), *TARGETS[job.arch], "--function", job.proof.entry]]
    steps[0] += [*map(str, units), "-o", str(program)]
    if job.proof.replace:
        pairs = [f"{function}:{stub}" for function, stub in job.proof.replace.items()]
        swaps = [word for pair in pairs for word in ("--replace-calls", pair)]
        steps.append([*cbmc.command("goto-instrument"), *swaps, str(program), str(program)])
    for step in steps:
        process.output(step, remedy="correct the harness", cwd=scratch)
    return program


def _options(job: Job) -> list[str]:
    options = [*OPTIONS, *job.proof.options, "--unwind", str(job.proof.unwind)]
    for loop, bound in job.proof.loops.items():
        options += ["--unwindset", f"{loop}:{bound}"]
    return options


def _check(job: Job, program: Path, log: Path, options: Iterable[str]) -> str:
    """Adds CBMC's output to the log, and returns it."""
    limits = ["prlimit", f"--cpu={job.proof.seconds}:{job.proof.seconds + 5}", "--core=0"]
    argv = [*limits, f"--as={MEMORY_LIMIT}", *cbmc.command("cbmc"), program, *_options(job)]
    argv += ["--verbosity", "8", *options]
    with log.open("ab") as file:
        start = file.tell()
        with process.child(argv, stdout=file, stderr=file) as checker:
            status = checker.wait()
    output = log.read_bytes()[start:].decode(errors="replace")
    if status == -signal.SIGXCPU or "CPU time limit exceeded" in output:
        raise KeelError(
            f"{job} is not proved: it ran out of its {job.proof.seconds} s",
            f"see {log}; make the proof smaller, or raise its `seconds`",
        )
    # CBMC goes on with any value in place of an expression that it cannot translate.
    ignored = re.search("^warning: ignoring", output, re.M)
    if ignored or not re.search("^VERIFICATION (SUCCESSFUL|FAILED)$", output, re.M):
        raise KeelError(f"{job} is not proved: CBMC ended with{quote_tail(output)}", f"see {log}")
    return output


def _properties(job: Job, program: Path) -> tuple[list[str], dict[str, str]]:
    """The names of the checks, and the outcomes by name."""
    argv = [*cbmc.command("cbmc"), str(program), *_options(job), "--show-properties"]
    listed = re.findall(r"^Property (\S+):\n.*\n\s*(.*)", process.output(argv), re.M)
    outcomes = {name: text for name, text in listed if text.startswith(REACHABLE)}
    return [name for name, _ in listed if name not in outcomes], outcomes


def _only(names: Iterable[str]) -> list[str]:
    return [word for name in names for word in ("--property", name)]


def _first_violation(job: Job, scratch: Path, log: Path) -> str | None:
    """Leaves out the outcomes. The log gets the counterexample."""
    folder = scratch / "checks"
    folder.mkdir()
    program = _link(job, _preprocess(job, folder, outcomes=False), folder)
    options = [*cbmc.solver_options(job.proof.solver, program.parent), *SHORT_TRACE]
    output = _check(job, program, log, ["--stop-on-fail", *options])
    if "\nVERIFICATION SUCCESSFUL" in output:
        return None
    found = re.search(r"^Violated property:\n.*\n\s*(.*)", output, re.M)
    return found[1] if found else "a check that CBMC does not name"


def _prove(job: Job, units: list[Path], scratch: Path, log: Path) -> str:
    program = _link(job, units, scratch)
    checks, outcomes = _properties(job, program)
    if job.proof.solver == "minisat":
        results = RESULT.findall(_check(job, program, log, []))
    else:
        # Such a solver starts anew after each outcome, so it gets the checks apart.
        if violated := _first_violation(job, scratch, log):
            raise KeelError(f"{job} is not proved:\n  {violated}", f"see its trace in {log}")
        options = [*_only(outcomes), "--no-unwinding-assertions"]
        options += cbmc.solver_options(job.proof.solver, scratch)
        results = RESULT.findall(_check(job, program, log, options)) if outcomes else []
    reached = {name for name, _, status in results if status == "FAILURE"}
    others = [result for result in results if result[0] not in outcomes]
    problems = [f"[{name}] {text}" for name, text, status in others if status == "FAILURE"]
    problems = problems or [f"undecided: {text}" for _, text, got in others if got != "SUCCESS"]
    problems = problems or [f"not {text}" for name, text in outcomes.items() if name not in reached]
    if problems or not outcomes:
        raise KeelError(
            f"{job} is not proved:\n  " + "\n  ".join(problems[:20] or ["it has no REACHABLE()"]),
            f"see {log}; for a counterexample, `make prove ONLY={job} TRACE=name.in.brackets`",
        )
    return f"{len(checks)} checks hold, {len(outcomes)} outcomes are reachable"


def _notice(job: Job, scratch: Path, log: Path) -> str:
    violated = _first_violation(job, scratch, log)
    if not violated or re.match("unwinding assertion|no body", violated):
        raise KeelError(f"{job}: the proof does not notice this fault", f"see {log}")
    return f"noticed: {violated}"


def _cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _file_name(job: Job) -> str:
    return "proof-" + re.sub(r"[^\w-]", ".", str(job))


def run(job: Job) -> dict[str, object]:
    """The record of a success, with `result` and `cpu_seconds`. Raises KeelError otherwise."""
    if job.fault:
        run(Job(job.proof, job.arch))  # a proof that fails anyway notices nothing
    with tempfile.TemporaryDirectory(prefix="keel-proof-") as scratch:
        units = _preprocess(job, Path(scratch))

        def make(build: cache.Build) -> None:
            started = _cpu_seconds()
            build.manifest["result"] = (
                _notice(job, Path(scratch), build.log)
                if job.fault
                else _prove(job, units, Path(scratch), build.log)
            )
            build.manifest["cpu_seconds"] = round(_cpu_seconds() - started, 1)

        settings = [job.proof.entry, repr(job.proof.replace), *_options(job), *TARGETS[job.arch]]
        inputs = [cbmc.package().name, *settings, *map(_tokens, units)]
        return cache.manifest(cache.entry(_file_name(job), inputs, make, title=f"checking {job}"))


def trace(job: Job, check: str) -> Path:
    """The log of a run that shows how one check fails."""
    log = cache.directory("logs") / f"{_file_name(job)}.trace"
    log.write_bytes(b"")
    with tempfile.TemporaryDirectory(prefix="keel-proof-") as scratch:
        program = _link(job, _preprocess(job, Path(scratch)), Path(scratch))
        # An unwinding assertion exists only once its loop is unwound, so it cannot be chosen.
        chosen = [] if ".unwind." in check else ["--property", check]
        _check(job, program, log, [*chosen, "--trace", *SHORT_TRACE])
    return log
