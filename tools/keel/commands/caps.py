# SPDX-License-Identifier: BSD-3-Clause
"""keel caps: see which rights an app's components would hold."""

import argparse
import json
import textwrap
from collections.abc import Iterator
from pathlib import Path

from keel.apps import checker, sources
from keel.cli import Subparsers

REPORT_VERSION = 1
_OVERLAY_NAME = "AndroidManifest.overlay.xml"
_SYSTEM = sources.USERSPACE / "policy"


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser("caps", help="plan an app's rights", description=__doc__)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    plan = commands.add_parser(
        "plan",
        help="print each component's rights",
        description="Print each component's process, permissions and rights, as the guest's "
        "package manager and context manager compute them.",
    )
    plan.add_argument("manifest", type=Path, metavar="MANIFEST", help="an AndroidManifest.xml")
    plan.add_argument(
        "--overlay",
        type=Path,
        metavar="FILE",
        help=f"changes to the manifest (default: the {_OVERLAY_NAME} beside it, if any)",
    )
    plan.add_argument(
        "--package", default="", metavar="NAME", help="the applicationId, if the manifest lacks it"
    )
    plan.add_argument(
        "--permissions",
        type=Path,
        default=_SYSTEM / "permissions.xml",
        metavar="FILE",
        help="the system's permissions, such as Android's framework manifest (default: Keel's)",
    )
    plan.add_argument(
        "--services",
        type=Path,
        default=_SYSTEM / "services",
        metavar="FILE",
        help="the table of services and their rights (default: Keel's)",
    )
    plan.add_argument(
        "--platform", action="store_true", help="the app is signed with the platform's key"
    )
    plan.add_argument("--json", action="store_true", help="print the report as JSON")
    plan.set_defaults(handler=_plan)


def _plan(arguments: argparse.Namespace) -> int:
    manifest: Path = arguments.manifest
    beside = manifest.parent / _OVERLAY_NAME
    overlay = arguments.overlay or (beside if beside.exists() and beside != manifest else "")
    report = checker.ask(
        *("caps", manifest, overlay, arguments.package, arguments.permissions, arguments.services),
        "platform" if arguments.platform else "default",
        rules="docs/permissions.md",
    )
    if arguments.json:
        print(json.dumps({"version": REPORT_VERSION, **report}, indent=2))
    else:
        print("\n".join(_lines(report)))
    return 0


def _row(title: str, items: list[str]) -> Iterator[str]:
    if items:
        yield textwrap.fill(
            " ".join(items),
            width=100,
            initial_indent=f"  {title:<16}",
            subsequent_indent=" " * 18,
            break_long_words=False,
            break_on_hyphens=False,
        )


def _state(permission: checker.Report) -> str:
    if permission["granted_at_install"]:
        return "at install"
    states = {"dangerous": "by pm grant", "signature": "never (signer)", "undefined": "not defined"}
    return states[permission["protection"]]


def _rights(component: checker.Report) -> str:
    """A right that waits for `pm grant` has a star."""
    at_install = component["rights_at_install"]
    services = (
        f"{service}("
        + " ".join(name if name in at_install.get(service, ()) else f"{name}*" for name in names)
        + ")"
        for service, names in component["rights"].items()
    )
    return " ".join(services) or "no rights"


def _process(report: checker.Report, components: list[checker.Report]) -> Iterator[str]:
    first = components[0]
    yield f"\nprocess {first['process']}{' (isolated)' if first['isolated'] else ''}"
    asked = [item for item in report["permissions"] if item["name"] in first["permissions"]]
    for state in sorted({_state(item) for item in asked}):
        names = (item["name"] for item in asked if _state(item) == state)
        yield from _row(state, [name.removeprefix("android.permission.") for name in names])
    if not asked:
        yield "  no permissions"
    for component in components:
        name = component["name"]
        if name.startswith(f"{report['package']}."):
            name = name.removeprefix(report["package"])
        yield f"  {component['kind']:<16}{name}: {_rights(component)}"


def _lines(report: checker.Report) -> Iterator[str]:
    processes: dict[int, list[checker.Report]] = {}
    for component in report["components"]:
        processes.setdefault(component["process_number"], []).append(component)
    yield (
        f"{report['package']}  processes: {len(processes)}  components: "
        f"{len(report['components'])}  permissions: {len(report['permissions'])}"
    )
    for components in processes.values():
        yield from _process(report, components)
    if any(item["rights"] != item["rights_at_install"] for item in report["components"]):
        yield "\n* once `pm grant` has granted its permission"
