# SPDX-License-Identifier: BSD-3-Clause
"""keel smoke: boot a bundle's own monitor and kernel on the nearest QEMU machine."""

import argparse
import json
import sys
from dataclasses import asdict, replace
from pathlib import Path

from keel import smoke, standin
from keel.board import load_board
from keel.bundle import read_bundle
from keel.cli import Subparsers
from keel.commands.run import FAILURE_STATUS
from keel.errors import KeelError
from keel.images.recipe import IMAGE, INITRAMFS
from keel.options import DEFAULT_TIMEOUT

REPORT_VERSION = 1


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "smoke",
        help="boot a bundle's monitor and kernel in QEMU",
        description="Boot a bundle's own monitor, kernel and initramfs on the nearest QEMU "
        "machine, with that machine's device tree and console. The bundle's firmware is not run. "
        f"The status is 1 if a check fails, and {FAILURE_STATUS} if Keel or the guest does.",
    )
    add = parser.add_argument
    add("bundle", type=Path, metavar="BUNDLE", help="a folder that `keel build` made")
    add("--board", metavar="DIR", help="its description, if that is outside the tree")
    add("--cpus", type=int, metavar="N", help="default: all that the machine can have")
    add(
        "--timeout",
        type=float,
        default=DEFAULT_TIMEOUT,
        metavar="SECONDS",
        help="default: %(default)g",
    )
    add("--console", action="store_true", help="copy the console to stderr")
    add("--json", action="store_true", help="print the report as JSON")
    parser.set_defaults(handler=_smoke, error_status=FAILURE_STATUS)


def _smoke(arguments: argparse.Namespace) -> int:
    bundle = read_bundle(arguments.bundle)
    bundle.verify()
    contents = bundle.contents
    name = arguments.board or contents.board
    board = load_board(name, contents.options)
    if board.name != contents.board or not bundle.holds(IMAGE):
        raise KeelError(
            f"{arguments.bundle} holds no boot image for {board.name}",
            "check the bundle and --board",
        )
    options = smoke.options_for(name, contents.mode, contents.options)
    cpus = options.cpus if arguments.cpus is None else arguments.cpus
    options = replace(options, cpus=cpus, timeout=arguments.timeout)

    def on_console(line: str) -> None:
        if arguments.console:
            print(line, file=sys.stderr)

    initramfs = bundle.folder / INITRAMFS if bundle.holds(INITRAMFS) else None
    checks = smoke.smoke_test(options, bundle.folder / IMAGE, initramfs, on_console)
    passed, qemu = all(check.passed for check in checks), standin.machine_of(board).machine
    if arguments.json:
        report = {"version": REPORT_VERSION, "ok": passed, "board": board.name, "machine": qemu}
        print(json.dumps(report | {"checks": [asdict(check) for check in checks]}, indent=2))
    else:
        print(f"{board.title}, on QEMU's {qemu}:")
        for check in checks:
            print(f"  {check.name:<26} {'ok' if check.passed else 'FAILED':<7} {check.detail}")
    return int(not passed)
