# SPDX-License-Identifier: BSD-3-Clause
"""keel bench: what Keel costs, beside the stock kernel and the budgets."""

import argparse
import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from keel import __version__, cache, monitor, ownkernel, process, rootfs, toolchain
from keel.bench.report import STOCK, Report
from keel.bench.suite import (
    Measurement,
    Request,
    Row,
    Suite,
    across_boots,
    all_suites,
    counting_options,
)
from keel.board import DEFAULT_BOARD, load_board
from keel.cli import Subparsers
from keel.commands.run import FAILURE_STATUS
from keel.errors import KeelError
from keel.kernel import Variant, build_kernel
from keel.machine import check_options

MONITOR_MODES = ("el2", "el1")
MAX_BOOTS = 100
SAMPLES_PER_BOOT = 3


def _boot_count(text: str) -> int:
    if not (text.isdecimal() and 1 <= int(text) <= MAX_BOOTS):
        raise argparse.ArgumentTypeError(f"{text!r} is not a number from 1 to {MAX_BOOTS}")
    return int(text)


def register(subparsers: Subparsers) -> None:
    suites = all_suites()
    parser = subparsers.add_parser(
        "bench",
        help="measure what Keel costs, beside the stock kernel",
        description="Count emulated instructions under release builds of Keel and of the stock "
        f"kernel. The status is 1 if a row is over its budget, {FAILURE_STATUS} if a run fails.",
    )
    summaries = "; ".join(f"{name}: {suite.summary}" for name, suite in suites.items())
    add = parser.add_argument
    add(
        "suite",
        nargs="?",
        choices=suites,
        default="micro",
        metavar="SUITE",
        help=f"{summaries} (default: %(default)s)",
    )
    add("--board", default=DEFAULT_BOARD, help="default: %(default)s")
    add("--kernel", type=Path, metavar="FILE", help="measure this Image; needs --stock-kernel")
    ownkernel.add_stock_argument(parser)
    add("--mode", action="append", choices=MONITOR_MODES, help="may be repeated (default: both)")
    add("--only", action="append", metavar="ROW", help="measure this row; may be repeated")
    add("--boots", type=_boot_count, default=3, metavar="N", help="default: %(default)s")
    add("--aslr", action="store_true", help="randomise address spaces; give more --boots with it")
    add("--no-policy", action="store_true", help="load no SELinux policy, under stock or Keel")
    add("--test-builds", action="store_true", help="measure the test builds, not the release")
    add(
        "--no-kernel-tlb",
        action="store_true",
        help="leave out the boots that count the kernel's own TLB invalidations",
    )
    add("--json", action="store_true", help="print the report as JSON")
    parser.set_defaults(handler=_bench, error_status=FAILURE_STATUS)


def _chosen_rows(suite: Suite, wanted: Sequence[str] | None) -> list[Row]:
    names = [row.name for row in suite.rows]
    for name in wanted or ():
        if name not in names:
            raise KeelError(f"the suite has no row {name!r}", f"use one of {', '.join(names)}")
    chosen = [row for row in suite.rows if row.name in (wanted or names)]
    baselines = {row.baseline for row in chosen}
    return [row for row in suite.rows if row in chosen or row.name in baselines]


def _own_kernel(mode: str, arguments: argparse.Namespace) -> Path | None:
    image: Path | None = arguments.stock_kernel if mode == STOCK else arguments.kernel
    return image


def _check_own_kernels(arguments: argparse.Namespace) -> None:
    if bool(arguments.kernel) != bool(arguments.stock_kernel):
        raise KeelError(
            "only kernels with the same source and options can be compared",
            "give both --kernel and --stock-kernel, or neither",
        )
    kernels = {"kernel": arguments.kernel, "stock_kernel": arguments.stock_kernel}
    options = replace(
        counting_options(arguments.board, "el1", aslr=False, testing=False), **kernels
    )
    check_options(options)
    ownkernel.as_stock(options)


def _versions(modes: Sequence[str], arguments: argparse.Namespace) -> dict[str, object]:
    arch, testing = load_board(arguments.board).architecture, arguments.test_builds
    builds = {}
    for mode in modes:
        if own := _own_kernel(mode, arguments):
            builds[mode] = {"release": ownkernel.release(own), "kernel_sha256": cache.sha256(own)}
        else:
            kernel = cache.manifest(build_kernel(Variant(mode != STOCK, testing, arch)).directory)
            builds[mode] = {"packages": kernel["packages"], "kernel_sha256": kernel["image_sha256"]}
        if mode != STOCK:
            built = cache.manifest(monitor.build(mode, testing=testing, arch=arch))
            builds[mode]["monitor_sha256"] = built["monitor_sha256"]
    return {
        "keel": __version__,
        "qemu": process.output([arch.qemu, "--version"]).splitlines()[0],
        "compiler": toolchain.version(arch.cross_compile),
        "builds": builds,
    }


def _measure(
    suite: Suite, rows: Sequence[str], mode: str, arguments: argparse.Namespace
) -> dict[str, Measurement]:
    options = counting_options(
        arguments.board, mode, aslr=arguments.aslr, testing=arguments.test_builds
    )
    options = replace(options, kernel=_own_kernel(mode, arguments))
    if arguments.enforcing:
        options = replace(options, policy=rootfs.POLICY_SOURCES)
    boots = []
    for seed in range(1, arguments.boots + 1):
        cache.progress(f"measuring mode {mode}, {seed} of {arguments.boots}")
        count_tlb = seed == 1 and not arguments.no_kernel_tlb and not options.kernel
        request = Request(replace(options, seed=seed), rows, SAMPLES_PER_BOOT, count_tlb)
        boots.append(suite.measure(request))
    return {row: across_boots([boot[row] for boot in boots]) for row in boots[0]}


def _bench(arguments: argparse.Namespace) -> int:
    suite = all_suites()[arguments.suite]
    arguments.enforcing = suite.enforcing or not arguments.no_policy
    if arguments.kernel or arguments.stock_kernel:
        _check_own_kernels(arguments)
    series = ownkernel.series(arguments.kernel)
    rows = [
        replace(row, budget=row.budget_by_series.get(series, row.budget))
        for row in _chosen_rows(suite, arguments.only)
    ]
    names = [row.name for row in rows]
    modes = [STOCK, *(mode for mode in MONITOR_MODES if mode in (arguments.mode or MONITOR_MODES))]
    results = {mode: _measure(suite, names, mode, arguments) for mode in modes}
    settings = ("board", "boots", "aslr", "enforcing", "test_builds")
    method = {key: getattr(arguments, key) for key in settings}
    report = Report(arguments.suite, rows, results, method, _versions(modes, arguments))
    print(json.dumps(report.as_json(), indent=2) if arguments.json else report.as_text())
    return 1 if report.over_budget() else 0
