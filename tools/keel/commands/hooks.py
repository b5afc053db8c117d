# SPDX-License-Identifier: BSD-3-Clause
"""keel hooks: attach Keel to a kernel tree, or take it out."""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path

from keel import hooks
from keel.anchors import Edit, Feature
from keel.cli import Subparsers

REPORT_VERSION = 1


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "hooks",
        help="attach the hooks to a kernel tree, or remove them",
        description="Attach Keel's hooks to your own kernel tree, which you then build.",
    )
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)
    for name, handler, summary, detail in (
        (
            "install",
            _install,
            "attach the hooks, or bring them up to date",
            "If the tree lacks an anchor, each such is named and nothing is changed.",
        ),
        (
            "remove",
            _remove,
            "take the hooks out",
            "Keel's lines and folders go, with anything in them. Your other changes stay.",
        ),
    ):
        action = actions.add_parser(
            name, help=summary, description=f"{summary.capitalize()}. {detail}"
        )
        action.add_argument(
            "tree", metavar="TREE", type=Path, help="the top of a Linux source tree"
        )
        action.add_argument(
            "--arch",
            choices=hooks.ARCHITECTURES,
            default=hooks.ARCHITECTURES[0],
            help="as Linux names it (default: %(default)s)",
        )
        action.add_argument("--json", action="store_true", help="print the report as JSON")
        action.set_defaults(handler=handler)


def _describe(edit: Edit) -> dict[str, str]:
    return {"file": edit.file, "anchor": edit.anchor, "why": edit.why}


def _print_json(report: hooks.Report, features: Sequence[Feature] = ()) -> None:
    document = {
        "version": REPORT_VERSION,
        "ok": not report.missing,
        "features": [{"name": feature.name, "means": feature.means} for feature in features],
        "found": [_describe(edit) for edit in report.found],
        "missing": [_describe(edit) for edit in report.missing],
        "changed": sorted(map(str, report.changed)),
    }
    print(json.dumps(document, indent=2))


def _print_anchors(report: hooks.Report, features: Sequence[Feature]) -> None:
    for feature in features:
        print(f"feature  {feature.name}: {feature.means}")
    for word, edits in (("found  ", report.found), ("missing", report.missing)):
        for edit in edits:
            print(f"{word}  {edit}")


def _install(arguments: argparse.Namespace) -> int:
    features = hooks.features(arguments.tree, arguments.arch)
    show = _print_json if arguments.json else _print_anchors
    try:
        report = hooks.install(arguments.tree, arguments.arch)
    except hooks.MissingAnchorsError as error:
        show(error.report, features)
        raise
    show(report, features)
    if arguments.json:
        return 0
    if report.changed:
        print(f"Found all {len(report.found)} anchors. Files written: {len(report.changed)}.")
        print("Next, set CONFIG_KEEL=y, build the kernel, and run `keel audit kernel vmlinux`.")
    else:
        print("The hooks are already up to date.")
    return 0


def _remove(arguments: argparse.Namespace) -> int:
    report = hooks.remove(arguments.tree, arguments.arch)
    if arguments.json:
        _print_json(report)
    else:
        print("Removed the hooks." if report.changed else "The tree has no hooks to remove.")
    return 0
