# SPDX-License-Identifier: BSD-3-Clause
"""keel selftest: try to break each rule, with the protection on and off."""

import argparse
import json
import re
import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict

from keel.cli import Subparsers
from keel.commands.run import FAILURE_STATUS
from keel.errors import KeelError
from keel.options import BootOptions, add_boot_arguments, boot_options
from keel.ownkernel import add_stock_argument
from keel.selftest.boots import run_selftest
from keel.selftest.verdict import VERDICTS, Finding

REPORT_VERSION = 1


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "selftest",
        help="try to break each rule, with the monitor off and on",
        usage="%(prog)s [OPTIONS] [NAME|RULE...]",
        description="Have test code in the kernel try to break each rule. An attempt passes if it "
        "succeeds on the stock kernel, or with one check left out, and is refused under its rule "
        "with the monitor on. With --mode off, only the first half runs. The status is 1 if an "
        f"attempt fails, and {FAILURE_STATUS} if Keel or the guest does.",
    )
    add_boot_arguments(parser)
    add_stock_argument(parser)
    parser.add_argument("--console", action="store_true", help="copy each console to stderr")
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    parser.add_argument(
        "chosen",
        nargs="*",
        type=_name,
        metavar="NAME|RULE",
        help="only these, such as R2 or text-alias",
    )
    parser.set_defaults(handler=_selftest, error_status=FAILURE_STATUS)


def _name(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9-]{0,63}", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not an attempt's name or a rule such as R2")
    return text.upper() if re.fullmatch(r"r[0-9]+", text) else text


def _selftest(arguments: argparse.Namespace) -> int:
    options = boot_options(arguments)
    if arguments.release:
        raise KeelError("a release holds no test code", "leave out --release")
    if options.gdb:
        raise KeelError(
            "the selftest takes several boots, and gdb attaches to one",
            "use `keel run --gdb -- keelctl attempt NAME`",
        )

    def on_console(line: str) -> None:
        if arguments.console:
            print(line, file=sys.stderr)

    findings = sorted(run_selftest(options, arguments.chosen, on_console), key=_rule_order)
    counts = Counter(finding.verdict for finding in findings)
    totals = {verdict: counts[verdict] for verdict in VERDICTS}
    if arguments.json:
        print(json.dumps(_report(options, findings, totals), indent=2))
    else:
        _print_table(findings)
        print(", ".join(f"{count} {verdict}" for verdict, count in totals.items()))
    return 1 if totals["failed"] else 0


def _rule_order(finding: Finding) -> float:
    rule = finding.attempt.rule
    return int(rule[1:]) if re.fullmatch(r"R[0-9]+", rule) else float("inf")


def _report(
    options: BootOptions, findings: Sequence[Finding], totals: dict[str, int]
) -> dict[str, object]:
    return {
        "version": REPORT_VERSION,
        "ok": not totals["failed"],
        "mode": options.mode,
        "totals": totals,
        "attempts": [
            asdict(finding.attempt)
            | {
                "verdict": finding.verdict,
                "problem": finding.problem,
                "protected": finding.protected and asdict(finding.protected),
                "unprotected": finding.unprotected and asdict(finding.unprotected),
            }
            for finding in findings
        ],
    }


def _print_table(findings: Sequence[Finding]) -> None:
    rows = [("RULE", "ATTEMPT", "CONTROL", "MONITOR ON", "RESULT"), *map(_row, findings)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
    print()


def _row(finding: Finding) -> tuple[str, str, str, str, str]:
    attempt, off, on = finding.attempt, finding.unprotected, finding.protected
    control = f"{attempt.control}: {off.outcome}" if off else "-"
    protected = on.outcome if on else "-"
    if protected == "refused" and attempt.expects and not finding.problem:
        protected += f": {attempt.expects}"
    result = f"FAILED: {finding.problem}" if finding.problem else finding.verdict
    if result == "skipped":
        result = next(str(run) for run in (on, off) if run and run.outcome == "skipped")
    return attempt.rule, attempt.name, control, protected, result
