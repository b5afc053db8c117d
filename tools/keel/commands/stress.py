# SPDX-License-Identifier: BSD-3-Clause
"""keel stress: hard use of the kernel's memory management, which the monitor must never refuse."""

import argparse
import json
import sys
import textwrap
from dataclasses import asdict

from keel.cli import Subparsers
from keel.commands.run import FAILURE_STATUS
from keel.errors import quote_tail
from keel.options import add_boot_arguments, boot_options
from keel.ownkernel import add_stock_argument
from keel.stress import runner
from keel.stress.results import Part

REPORT_VERSION = 1
DEFAULT_TIMEOUT = 3600.0


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "stress",
        help="work the kernel hard under the monitor",
        description="Run the stress set in one boot, then audit the monitor's tables. The status "
        f"is 1 if a part fails, and {FAILURE_STATUS} if the guest does not finish.",
    )
    add_boot_arguments(parser)
    add_stock_argument(parser)
    add = parser.add_argument
    add("--quick", action="store_true", help="a little of every part")
    add(
        "--only",
        action="append",
        choices=runner.PARTS,
        metavar="PART",
        help="run this part; may be repeated. One of: %(choices)s",
    )
    add("--console", action="store_true", help="copy the console to stderr")
    add("--json", action="store_true", help="print the report as JSON")
    parser.set_defaults(handler=_stress, error_status=FAILURE_STATUS, timeout=DEFAULT_TIMEOUT)


def _describe(part: Part) -> str:
    notes = [f"{key}={value}" for key, value in part.facts.items()]
    if part.cases:
        others = {name: o for name, o in part.cases.items() if not o.startswith("pass")}
        notes.append(f"{len(part.cases) - len(others)} of {len(part.cases)} cases pass")
        notes += [f"({name}: {outcome})" for name, outcome in others.items()]
    heading = f"{part.result:4}  {part.name:12} {part.seconds:4.0f} s  "
    detail = part.skipped or " ".join(notes) or "-"
    text = textwrap.fill(detail, 100, initial_indent=heading, subsequent_indent=" " * len(heading))
    if part.faults:
        text += quote_tail("\n".join(part.output)) + "".join(f"\n  {f}" for f in part.faults)
    return text


def _stress(arguments: argparse.Namespace) -> int:
    options = boot_options(arguments)
    names = [name for name in runner.PARTS if name in (arguments.only or runner.PARTS)]
    scale = "quick" if arguments.quick else "full"

    def show(part: Part) -> None:
        print(_describe(part), file=sys.stderr if arguments.json else sys.stdout, flush=True)

    parts = runner.run(options, names, scale, show, console=arguments.console)
    results = [part.result for part in parts]
    if arguments.json:
        report = {
            "version": REPORT_VERSION,
            "ok": "fail" not in results,
            "board": options.board,
            "mode": options.mode,
            "cpus": options.cpus,
            "scale": scale,
            "parts": [asdict(part) | {"result": part.result} for part in parts],
        }
        print(json.dumps(report, indent=2))
    else:
        passed, failed, skipped = map(results.count, ("pass", "fail", "skip"))
        print(f"{passed} passed, {failed} failed, {skipped} skipped, in mode {options.mode}")
    return 1 if "fail" in results else 0
