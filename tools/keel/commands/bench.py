# SPDX-License-Identifier: BSD-3-Clause
"""keel bench: what Keel costs, beside the stock kernel and the budgets."""

import argparse
import math
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from keel import ownkernel, rootfs
from keel.bench import charts, compare, logs, page, run, stored, text
from keel.bench.report import KEEL, Report
from keel.bench.suite import Suite, all_suites, counting_options
from keel.bench.systems import SYSTEMS
from keel.board import DEFAULT_BOARD
from keel.cli import Subparsers
from keel.commands.run import FAILURE_STATUS
from keel.errors import KeelError
from keel.initramfs import GuestFile, encode_command
from keel.machine import check_options
from keel.options import BootOptions

DEFAULT_SUITES = ("boot", "app")
MAX_BOOTS = 100
MAX_JOBS = 64
MAX_DEFAULT_JOBS = 4  # each guest may take a gibibyte

_USAGE = """\
%(prog)s [SUITE...] [OPTIONS] [-- COMMAND...]
       %(prog)s show RESULT [OPTIONS]
       %(prog)s compare A B [OPTIONS]
       %(prog)s import LOG... [OPTIONS]"""
_STATUS = f"The status is 1 if a row is over its budget, {FAILURE_STATUS} for a failure."
_WRITERS: dict[str, Callable[[Report], str]] = {
    "save": stored.as_json,
    "html": page.as_html,
    "svg": charts.headline_file,
}


def register(subparsers: Subparsers) -> None:
    # argparse can neither mix suites with subcommands nor tell them from the words after `--`.
    # So this parser, for which nothing is an option, hands every word on.
    parser = subparsers.add_parser(
        "bench",
        help="measure what Keel costs, beside the stock kernel",
        add_help=False,
        prefix_chars="\0",
    )
    parser.add_argument("words", nargs=argparse.REMAINDER)
    parser.set_defaults(
        handler=lambda arguments: _dispatch(type(parser), arguments.words),
        error_status=FAILURE_STATUS,
    )


def _dispatch(parser_type: type[argparse.ArgumentParser], words: Sequence[str]) -> int:
    actions = {"show": _show, "compare": _compare, "import": _import}
    if words and words[0] in actions:
        return actions[words[0]](parser_type(prog=f"keel bench {words[0]}"), words[1:])
    return _measure(parser_type(prog="keel bench", usage=_USAGE), words)


def _count(most: int) -> Callable[[str], int]:
    def parse(word: str) -> int:
        if not (word.isdecimal() and len(word) < 9 and 1 <= int(word) <= most):
            raise argparse.ArgumentTypeError(f"{word!r} is not a number from 1 to {most}")
        return int(word)

    return parse


def _percent(word: str) -> float:
    try:
        percent = float(word.removesuffix("%"))
    except ValueError:
        percent = math.nan
    if not 0 <= percent < math.inf:
        raise argparse.ArgumentTypeError(f"{word!r} is not a percentage such as 2 or 0.5")
    return percent


def _add_outputs(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the report").add_argument
    add("--json", action="store_true", help="print JSON in place of the table")
    add("--save", type=Path, metavar="FILE", help="also write the JSON here")
    add("--html", type=Path, metavar="FILE", help="also write a page with charts, all in one file")
    add("--svg", type=Path, metavar="FILE", help="also write the chart of boot and app load")


def _outputs(arguments: argparse.Namespace, inputs: Sequence[Path] = ()) -> dict[str, Path]:
    """Checked first, since a run takes minutes."""
    outputs: dict[str, Path] = {
        option: path for option in _WRITERS if (path := getattr(arguments, option))
    }
    taken = [os.path.realpath(path) for path in inputs]
    for option, path in outputs.items():
        place = path if path.exists() else path.parent
        if path.is_dir() or not path.parent.is_dir() or not os.access(place, os.W_OK):
            raise KeelError(f"--{option}: cannot write {path}", "name a file in a folder of yours")
        if os.path.realpath(path) in taken:
            raise KeelError(f"--{option} would overwrite {path}", "give each file its own name")
        taken.append(os.path.realpath(path))
    return outputs


def _print(output: str) -> None:
    """A user's command may have letters that the terminal's encoding lacks."""
    encoding = sys.stdout.encoding
    sys.stdout.write(output.encode(encoding, "backslashreplace").decode(encoding))


def _publish(report: Report, outputs: Mapping[str, Path], *, as_json: bool) -> int:
    try:
        for option, path in outputs.items():
            path.write_text(_WRITERS[option](report), encoding="utf-8")
    finally:
        _print(stored.as_json(report) if as_json else text.as_text(report))
    return 1 if report.over_budget() else 0


def _add_measuring(parser: argparse.ArgumentParser, suites: Mapping[str, Suite]) -> None:
    parser.description = (
        "Count emulated instructions under release builds of Keel and of the stock kernel. "
        + _STATUS
    )
    summaries = "; ".join(f"{name}: {suite.summary}" for name, suite in suites.items())
    systems = "; ".join(f"{name}: {system.title}" for name, system in SYSTEMS.items())
    add = parser.add_argument
    add(
        "suites",
        nargs="*",
        metavar="SUITE",
        help=f"{summaries.replace('%', '%%')}; or all (default: {' '.join(DEFAULT_SUITES)})",
    )
    add(
        "--system",
        action="append",
        default=[],
        choices=(*SYSTEMS, run.ALL),
        metavar="NAME",
        help=f"{systems}; or all. May be repeated, and stock is always measured "
        f"(default: {' and '.join(run.DEFAULT_SYSTEMS)})",
    )
    add("--mode", action="append", dest="system", choices=KEEL, help="the same as --system")
    add("--only", action="append", default=[], metavar="[SUITE/]ROW", help="may be repeated")
    add(
        "--add",
        action="append",
        default=[],
        metavar="FILE[:DEST]",
        help="put a file or directory in the guest, for COMMAND; may be repeated",
    )
    add("--board", default=DEFAULT_BOARD, help="default: %(default)s")
    add("--kernel", type=Path, metavar="FILE", help="measure this Image; needs --stock-kernel")
    ownkernel.add_stock_argument(parser)
    add("--boots", type=_count(MAX_BOOTS), default=3, metavar="N", help="default: %(default)s")
    add(
        "--jobs",
        type=_count(MAX_JOBS),
        default=min(len(os.sched_getaffinity(0)), MAX_DEFAULT_JOBS),
        metavar="N",
        help="how many guests run at once, which changes no count (default: %(default)s)",
    )
    add("--aslr", action="store_true", help="randomise address spaces; give more --boots with it")
    add("--no-policy", action="store_true", help="load no SELinux policy, under stock or Keel")
    add("--test-builds", action="store_true", help="measure the test builds, not the release")
    add(
        "--no-kernel-tlb",
        action="store_true",
        help="leave out the boots that count the kernel's own TLB invalidations",
    )
    _add_outputs(parser)


def _common_options(arguments: argparse.Namespace) -> BootOptions:
    options = replace(
        counting_options(
            arguments.board, "el1", aslr=arguments.aslr, testing=arguments.test_builds
        ),
        kernel=arguments.kernel,
        stock_kernel=arguments.stock_kernel,
        policy=None if arguments.no_policy else rootfs.POLICY_SOURCES,
    )
    if bool(options.kernel) != bool(options.stock_kernel):
        raise KeelError(
            "only kernels with the same source and options can be compared",
            "give both --kernel and --stock-kernel, or neither",
        )
    if options.kernel:
        check_options(options)
        ownkernel.as_stock(options)
    return options


def _measure(parser: argparse.ArgumentParser, words: Sequence[str]) -> int:
    suites = all_suites()
    _add_measuring(parser, suites)
    end = words.index("--") if "--" in words else len(words)
    arguments, command = parser.parse_intermixed_args(words[:end]), tuple(words[end + 1 :])
    for name in arguments.suites:
        if name not in (*suites, run.ALL):
            parser.error(f"there is no suite {name!r}: choose from {', '.join(suites)}, or all")
    if arguments.add and not command:
        parser.error("--add is for a command of your own, which follows `--`")
    if command:
        encode_command(command)
    default = [name for name in suites if suites[name].own_rows] if command else DEFAULT_SUITES
    names = suites if run.ALL in arguments.suites else arguments.suites or default

    common = _common_options(arguments)
    systems, left_out = run.choose_systems(arguments.system, common)
    chosen = run.choose_rows(
        {name: suites[name] for name in names},
        arguments.only,
        own=bool(command),
        series=ownkernel.series(common.kernel),
    )
    files = tuple(map(GuestFile.parse, arguments.add))
    outputs = _outputs(arguments, [file.source for file in files])
    if "svg" in outputs and not any(row.headline for it in chosen.values() for row in it.rows):
        parser.error("--svg charts the headline, so it needs the suite boot or app")
    count_tlb = not arguments.no_kernel_tlb
    plan = run.Plan(common, systems, left_out, chosen, arguments.boots, count_tlb, command, files)
    return _publish(run.run(plan, arguments.jobs), outputs, as_json=arguments.json)


def _show(parser: argparse.ArgumentParser, words: Sequence[str]) -> int:
    parser.description = f"Show a stored result again. {_STATUS}"
    parser.add_argument("result", type=Path, metavar="RESULT", help="from --json or --save")
    _add_outputs(parser)
    arguments = parser.parse_args(words)
    outputs = _outputs(arguments, [arguments.result])
    return _publish(stored.read(arguments.result), outputs, as_json=arguments.json)


def _import(parser: argparse.ArgumentParser, words: Sequence[str]) -> int:
    parser.description = f"Make a report from a board's serial logs. {_STATUS}"
    add = parser.add_argument
    add("logs", nargs="+", type=Path, metavar="LOG", help="of any systems and suites, stock's too")
    add("--no-policy", action="store_true", help="accept runs in which no policy was enforced")
    _add_outputs(parser)
    arguments = parser.parse_intermixed_args(words)
    outputs = _outputs(arguments, arguments.logs)
    report = logs.report(arguments.logs, all_suites(), policy=not arguments.no_policy)
    return _publish(report, outputs, as_json=arguments.json)


def _compare(parser: argparse.ArgumentParser, words: Sequence[str]) -> int:
    parser.description = (
        "Hold result B against result A. The status is 1 if a figure of Keel's has grown by more "
        f"than --budget or a row of B is over its own budget, {FAILURE_STATUS} if the two are not "
        "comparable."
    )
    add = parser.add_argument
    add("before", type=Path, metavar="A", help="the earlier result, from --json or --save")
    add("after", type=Path, metavar="B", help="the later one")
    add(
        "--budget",
        type=_percent,
        default=compare.DEFAULT_BUDGET,
        metavar="PERCENT",
        help="how much a figure may grow (default: %(default)g)",
    )
    add("--json", action="store_true", help="print JSON in place of the table")
    arguments = parser.parse_args(words)
    before, after = stored.read(arguments.before), stored.read(arguments.after)
    comparison = compare.compare(before, after, arguments.budget)
    _print((compare.as_json if arguments.json else compare.as_text)(comparison))
    return 0 if comparison.ok else 1
