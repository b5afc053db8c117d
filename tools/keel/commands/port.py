# SPDX-License-Identifier: BSD-3-Clause
"""keel port: draft, check and test the description of a new board."""

import argparse
import json
import re
import sys
from dataclasses import asdict
from pathlib import Path

from keel import board
from keel.cli import Subparsers
from keel.errors import KeelError
from keel.fdt import Fdt
from keel.options import DEFAULT_TIMEOUT
from keel.port import draft, ladder
from keel.port.check import find_mistakes
from keel.schema import UNKNOWN

REPORT_VERSION = 1


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "port",
        help="bring Keel to another board",
        description="Bring Keel to another board. docs/porting.md follows one port through.",
    )
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)

    about = "draft a description from a device tree, with its unknowns marked"
    new = actions.add_parser("new", help=about, description=about.capitalize() + ".")
    new.add_argument("name", metavar="NAME", help="small letters, digits and hyphens")
    new.add_argument("--dtb", type=Path, required=True, metavar="FILE", help="the board's tree")
    new.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="DIR",
        help="default: platforms/NAME at the top of Keel's checkout, and ./NAME elsewhere",
    )
    new.set_defaults(handler=_new)

    about = "list a description's mistakes, overlaps and exceeded limits"
    check = actions.add_parser("check", help=about, description=about.capitalize() + ".")
    check.set_defaults(handler=_check)

    about = "climb in QEMU from the first character to a selftest"
    steps = f"The steps are {', '.join(ladder.STEPS)}; the first that fails is named."
    test = actions.add_parser("test", help=about, description=f"C{about[1:]}. {steps}")
    test.add_argument("--mode", choices=("el2", "el1"), help="default: the board's first")
    test.add_argument(
        "--until", choices=ladder.STEPS, default=ladder.STEPS[-1], help="stop after this step"
    )
    test.add_argument(
        "--timeout",
        type=float,
        default=DEFAULT_TIMEOUT,
        metavar="SECONDS",
        help="limit on each boot (default: %(default)g)",
    )
    test.set_defaults(handler=_test)

    for action in (check, test):
        action.add_argument("board", metavar="BOARD", help="a name, or a description or its folder")
    for action in (new, check, test):
        action.add_argument("--json", action="store_true", help="print the report as JSON")


def _report(**fields: object) -> None:
    print(json.dumps({"version": REPORT_VERSION, **fields}, indent=2))


def _new(arguments: argparse.Namespace) -> int:
    name = arguments.name
    if not re.fullmatch(board.NAME, name):
        raise KeelError(f"{name!r} cannot name a board", "use up to 40 small letters, digits and -")
    tree = Fdt.read(arguments.dtb)
    text = draft.draft(name, tree)
    in_checkout = Path("platforms").resolve() == board.PLATFORMS
    folder = arguments.output or Path("platforms" if in_checkout else ".", name)
    path, copy = folder / board.DESCRIPTION, folder / draft.TREE_FILE
    in_place = copy.exists() and copy.samefile(arguments.dtb)
    if path.exists() or (copy.exists() and not in_place):
        raise KeelError(f"{folder} already holds a board", "choose another name, or give -o DIR")
    folder.mkdir(parents=True, exist_ok=True)
    if not in_place:
        copy.write_bytes(tree.blob())
    path.write_text(text)
    lines = enumerate(text.splitlines(), start=1)
    unknown = {number: line.strip() for number, line in lines if f'= "{UNKNOWN}"' in line}
    if arguments.json:
        _report(description=str(path), unknown_lines=list(unknown))
    else:
        print(f"Wrote {path}. Fill these in, then run `keel port check {folder}`:")
        print("\n".join(f"{path}:{number}: {line}" for number, line in unknown.items()))
    return 0


def _check(arguments: argparse.Namespace) -> int:
    path = board.find_board(arguments.board)
    mistakes = find_mistakes(path)
    if arguments.json:
        _report(ok=not mistakes, mistakes=[asdict(mistake) for mistake in mistakes])
    elif not mistakes:
        print(f"{path}: no mistake")
    else:
        for mistake in mistakes:
            print(f"{mistake}\nremedy: {mistake.remedy}", file=sys.stderr)
    return int(bool(mistakes))


def _test(arguments: argparse.Namespace) -> int:
    board.find_board(arguments.board)
    outcomes = []
    for outcome in ladder.climb(
        arguments.board, arguments.mode, arguments.until, arguments.timeout
    ):
        outcomes.append(outcome)
        if not arguments.json:
            result = f"ok: {outcome.detail}" if outcome.passed else "FAILED"
            print(f"{len(outcomes)}. {outcome.step:<12} {result}", flush=True)
    last = outcomes[-1]
    if arguments.json:
        failed = None if last.passed else last.step
        _report(ok=last.passed, failed=failed, steps=[asdict(outcome) for outcome in outcomes])
    elif not last.passed:
        raise KeelError(f"the first step that fails is {last.step}: {last.detail}", last.remedy)
    return int(not last.passed)
