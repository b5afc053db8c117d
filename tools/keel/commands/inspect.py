# SPDX-License-Identifier: BSD-3-Clause
"""keel inspect: what a bundle holds, and whether it is whole."""

import argparse
import json
from dataclasses import asdict
from pathlib import Path

from keel.bundle import Bundle, read_bundle
from keel.cli import Subparsers
from keel.flash import plan

REPORT_VERSION = 1

_ON_REQUEST = {plan.TABLE: ", with --table", plan.FIRST_STAGE: ", with --first-stage"}


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "inspect",
        help="explain a bundle, and check its hashes",
        description="Explain a bundle. The status is 1 if a file differs from the manifest.",
    )
    parser.add_argument("bundle", metavar="BUNDLE", type=Path, help="made by `keel build`")
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    parser.set_defaults(handler=_inspect)


def _inspect(arguments: argparse.Namespace) -> int:
    bundle = read_bundle(arguments.bundle)
    damage = bundle.damage()
    places = {}
    if bundle.holds(plan.FILE) and plan.FILE not in damage:
        for target in plan.read_plan(bundle.folder / plan.FILE).write:
            places[target.file] = target

    if arguments.json:
        files = [
            asdict(member)
            | {"partition": places[member.name].partition if member.name in places else None}
            | {"damage": damage.get(member.name)}
            for member in bundle.members
        ]
        document = {"version": REPORT_VERSION, "ok": not damage, **asdict(bundle.contents)}
        print(json.dumps(document | {"files": files}, indent=2))
    else:
        _print_summary(bundle)
        _print_files(bundle, places, damage)
    if damage:
        bundle.verify()
    return 0


def _print_summary(bundle: Bundle) -> None:
    contents = bundle.contents
    print(f"{contents.board} ({contents.architecture}), mode {contents.mode}")
    print(f"Status: {contents.status}" + ("" if contents.bootable else "; NOT BOOTABLE"))
    for warning in contents.warnings:
        print(f"Warning: {warning}")
    for title, table in (("Options", contents.options), ("Versions", contents.versions)):
        if table:
            print(f"\n{title}")
            for name, value in table.items():
                print(f"  {name:{max(map(len, table))}}  {value}")


def _print_files(bundle: Bundle, places: dict[str, plan.Target], damage: dict[str, str]) -> None:
    print("\nFiles")
    for member in bundle.members:
        print(f"  {member.name}: {member.about}")
        line = f"    {member.size:,} bytes, SHA-256 {member.sha256[:16]}"
        if target := places.get(member.name):
            line += f", written to {target.partition}{_ON_REQUEST.get(target.kind, '')}"
        print(line + (f"  DAMAGED: it {damage[member.name]}" if member.name in damage else ""))
