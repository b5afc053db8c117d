# SPDX-License-Identifier: BSD-3-Clause
"""keel keys: make, take and show the keys for verified boot, policy updates and modules."""

import argparse
import json
from dataclasses import asdict
from pathlib import Path

from keel import keys
from keel.cli import Subparsers

REPORT_VERSION = 1


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "keys",
        help="make or show the keys for verified boot, policy updates and modules",
        description="Keep your own keys in a folder, for `keel run --keys FOLDER`.",
    )
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)
    make = actions.add_parser(
        "make",
        help="fill a folder with keys",
        description="Fill a folder with the keys that you give, and new ones for the rest. "
        "A key that is already there is never replaced.",
    )
    make.add_argument("folder", metavar="FOLDER", type=Path)
    for purpose, use in keys.PURPOSES.items():
        make.add_argument(f"--{purpose}", type=Path, metavar="PEM", help=f"take this key: {use}")
    make.set_defaults(handler=_make)
    show = actions.add_parser(
        "show",
        help="check a folder's keys, and print their fingerprints",
        description="Check the keys, and print the SHA-256 of each one's public half.",
    )
    show.add_argument(
        "folder", metavar="FOLDER", type=Path, nargs="?", help="default: the development keys"
    )
    show.set_defaults(handler=_show)
    for action in (make, show):
        action.add_argument("--json", action="store_true", help="print the report as JSON")


def _make(arguments: argparse.Namespace) -> int:
    taken = {purpose: path for purpose in keys.PURPOSES if (path := getattr(arguments, purpose))}
    keys.make(arguments.folder, taken)
    return _show(arguments)


def _show(arguments: argparse.Namespace) -> int:
    found = [keys.describe(purpose, arguments.folder) for purpose in keys.PURPOSES]
    if arguments.json:
        report = {"version": REPORT_VERSION, "keys": list(map(asdict, found))}
        print(json.dumps(report, indent=2, default=str))
        return 0
    for key in found:
        label = "  DEVELOPMENT" if key.development else ""
        print(f"{key.purpose:<8}{key.fingerprint}  {key.path}{label}")
    return 0
