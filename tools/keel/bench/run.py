# SPDX-License-Identifier: BSD-3-Clause
"""Measures suites on several systems, and records what ran."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from multiprocessing.pool import ThreadPool

from keel import __version__, cache, monitor, ownkernel, process, rootfs, toolchain
from keel.bench.report import Report, gather, printable
from keel.bench.suite import Measurement, Request, Suite
from keel.bench.systems import STOCK, SYSTEMS, System
from keel.errors import KeelError
from keel.initramfs import GuestFile
from keel.kernel import build_kernel
from keel.machine import kernel_variant
from keel.options import BootOptions

ALL = "all"
DEFAULT_SYSTEMS = ("el2", "el1")  # the others need kernels or a hypervisor of their own
SAMPLES_PER_BOOT = 3
_COMMAND_SHOWN = 2000


@dataclass(frozen=True)
class Plan:
    common: BootOptions  # what every system shares
    systems: Sequence[System]
    left_out: Mapping[str, str]
    suites: Mapping[str, Suite]  # each with only the rows to measure
    boots: int
    count_kernel_invalidations: bool
    command: Sequence[str] = ()
    files: tuple[GuestFile, ...] = ()


@dataclass(frozen=True)
class _Job:
    suite: str
    system: System
    seed: int
    rows: tuple[str, ...]
    alone: bool


def choose_systems(
    asked: Sequence[str], common: BootOptions
) -> tuple[list[System], dict[str, str]]:
    """Those that join, and why the others do not. One that was asked for by name must join."""
    wanted = {STOCK, *(SYSTEMS if ALL in asked else asked or DEFAULT_SYSTEMS)}
    joining, left_out = [], {}
    for system in (system for system in SYSTEMS.values() if system.name in wanted):
        if not (why := system.why_not(common)):
            joining.append(system)
        elif system.name in asked:
            raise KeelError(f"{system.name} cannot join this run: {why}", "leave it out")
        else:
            left_out[system.name] = why
    return joining, left_out


def choose_rows(
    suites: Mapping[str, Suite], only: Sequence[str], *, own: bool, series: str
) -> dict[str, Suite]:
    """`only` holds ROW or SUITE/ROW. A row brings its baseline, and a suite with no row goes."""
    if own and not any(suite.own_rows for suite in suites.values()):
        raise KeelError(
            f"no command of yours is measured by {', '.join(suites)}",
            "write `keel bench app --add FILE -- COMMAND`",
        )
    offered = {name: (own and suite.own_rows) or suite.rows for name, suite in suites.items()}
    spellings = {
        (name, row.name): {row.name, f"{name}/{row.name}"}
        for name, rows in offered.items()
        for row in rows
    }
    for name in only:
        if not any(name in names for names in spellings.values()):
            known = ", ".join(dict.fromkeys(row for _, row in spellings))
            raise KeelError(
                f"there is no row {name!r} in {', '.join(suites)}", f"use one of {known}"
            )

    chosen = {}
    for name, rows in offered.items():
        named = [row for row in rows if not only or spellings[name, row.name] & set(only)]
        needed = {row.name for row in named} | {row.baseline for row in named}
        if named:
            kept = [row.for_series(series) for row in rows if row.name in needed]
            chosen[name] = replace(suites[name], rows=kept)
    return chosen


def _jobs(plan: Plan) -> list[_Job]:
    return [
        _Job(name, system, seed, rows, alone)
        for name, suite in plan.suites.items()
        for alone in (False, True)
        if (rows := tuple(row.name for row in suite.rows if row.times_host == alone))
        for seed in range(1, plan.boots + 1)
        for system in plan.systems
    ]


def _request(plan: Plan, job: _Job) -> Request:
    options = replace(job.system.options(plan.common), seed=job.seed)
    if plan.suites[job.suite].enforcing:
        options = replace(options, policy=rootfs.POLICY_SOURCES)
    # That takes a test kernel, which for pKVM would be one more whole build.
    can_count = not options.kernel and options.under != "pkvm"
    count = plan.count_kernel_invalidations and job.seed == 1 and can_count
    if plan.suites[job.suite].own_rows:
        options = replace(options, files=plan.files)
        return Request(options, job.rows, SAMPLES_PER_BOOT, count, plan.command)
    return Request(options, job.rows, SAMPLES_PER_BOOT, count)


def _measure(plan: Plan, workers: int) -> dict[_Job, Mapping[str, Measurement]]:
    def do(job: _Job) -> tuple[_Job, Mapping[str, Measurement]]:
        cache.progress(f"measuring {job.suite} on {job.system.name}, {job.seed} of {plan.boots}")
        try:
            return job, plan.suites[job.suite].measure(_request(plan, job))
        except KeelError as error:
            cause = f"{job.suite} on {job.system.name}: {error.cause}"
            raise KeelError(cause, error.remedy) from error

    jobs = _jobs(plan)
    done = {}
    if workers > 1:
        # Its threads are daemons, so a failure or an interrupt does not wait for other guests.
        with ThreadPool(workers) as pool:
            done = dict(pool.imap_unordered(do, [job for job in jobs if not job.alone]))
    done |= dict(do(job) for job in jobs if job not in done)
    return {job: done[job] for job in jobs}


def _build(options: BootOptions) -> dict[str, object]:
    build: dict[str, object]
    if own := options.kernel:
        build = {"release": ownkernel.release(own), "kernel_sha256": cache.sha256(own)}
    else:
        kernel = cache.manifest(build_kernel(kernel_variant(options)).directory)
        packages = {package["name"]: package["version"] for package in kernel["packages"]}
        build = {"packages": packages, "kernel_sha256": kernel["image_sha256"]}
    if options.mode != "off":
        built = monitor.build(options.mode, testing=options.test_monitor, arch=options.architecture)
        build["monitor_sha256"] = cache.manifest(built)["monitor_sha256"]
    return build


def _versions(plan: Plan) -> dict[str, object]:
    arch = plan.common.architecture
    return {
        "keel": __version__,
        "qemu": process.output([arch.qemu, "--version"]).splitlines()[0],
        "compiler": toolchain.version(arch.cross_compile),
        "builds": {system.name: _build(system.options(plan.common)) for system in plan.systems},
    }


def _method(plan: Plan) -> dict[str, object]:
    common = plan.common
    method: dict[str, object] = {
        "board": printable(common.board),
        "boots": plan.boots,
        "aslr": "norandmaps" not in common.append.split(),
        "enforcing": bool(common.policy) or all(suite.enforcing for suite in plan.suites.values()),
        "test_builds": common.test_kernel,
    }
    if plan.command:
        method["command"] = printable(shlex.join(plan.command))[:_COMMAND_SHOWN]
    return method


def run(plan: Plan, workers: int) -> Report:
    versions = _versions(plan)  # builds the kernels and monitors, one at a time
    for system in plan.systems:
        system.confirm(plan.common)
    measured = _measure(plan, workers)
    results = []
    for name, suite in plan.suites.items():
        boots: dict[str, list[Mapping[str, Measurement]]] = {s.name: [] for s in plan.systems}
        for job, rows in measured.items():
            if job.suite == name:
                boots[job.system.name].append({row: rows[row] for row in job.rows if row in rows})
        results += gather(name, suite.rows, boots)
    if not results:
        raise KeelError("none of these systems can do these rows", "choose other rows or systems")
    titles = {system.name: system.title for system in plan.systems}
    return Report(True, titles, results, _method(plan), versions, plan.left_out)
