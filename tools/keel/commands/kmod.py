# SPDX-License-Identifier: BSD-3-Clause
"""keel kmod: build, prepare and sign kernel modules."""

import argparse
import hashlib
import json
from pathlib import Path

from keel import authority, keys
from keel.board import DEFAULT_BOARD, load_board
from keel.cli import Subparsers
from keel.kernel import Variant, build_kernel, build_modules
from keel.kmod import files, plan
from keel.user_files import spare_key, write_whole

REPORT_VERSION = 1


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "kmod",
        help="build, prepare or sign a kernel module",
        description="The monitor admits a kernel module that is prepared for the running kernel, "
        "and is either listed by `keel run --module FILE` or signed with the manifest's key.",
    )
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)
    build = actions.add_parser(
        "build",
        help="compile a folder's modules for Keel's own kernel",
        description="Compile the modules that a folder's Kbuild or Makefile names, in that folder.",
    )
    build.add_argument("folder", metavar="FOLDER", type=Path)
    build.set_defaults(handler=_build)
    prepare = actions.add_parser(
        "prepare",
        help="add the plan from which the monitor makes a module's text",
        description="Write the file that --module lists, for a root file system of your own.",
    )
    sign = actions.add_parser(
        "sign", help="prepare a module and sign it", description="Prepare a module and sign it."
    )
    signer = sign.add_mutually_exclusive_group()
    signer.add_argument(
        "--key", type=Path, metavar="PEM", help="a private P-256 key (default: the development key)"
    )
    signer.add_argument("--keys", type=Path, metavar="FOLDER", help="from `keel keys make`")
    for action in (prepare, sign):
        action.add_argument("module", metavar="FILE", type=Path)
        action.add_argument("-o", "--output", type=Path, metavar="FILE", required=True)
        action.add_argument(
            "--kernel", type=Path, metavar="FILE", help="for this Image (default: Keel's own)"
        )
        action.add_argument("--json", action="store_true", help="print the report as JSON")
        action.set_defaults(handler=_write, signing=action is sign)
    for action in (build, prepare, sign):
        action.add_argument("--board", default=DEFAULT_BOARD, help="default: %(default)s")
        action.add_argument("--release", action="store_true", help="for Keel's release kernel")


def _variant(arguments: argparse.Namespace) -> Variant:
    return Variant(True, not arguments.release, load_board(arguments.board).architecture)


def _build(arguments: argparse.Namespace) -> int:
    for module in build_modules(_variant(arguments), arguments.folder):
        print(module)
    return 0


def _write(arguments: argparse.Namespace) -> int:
    variant = _variant(arguments)
    key = (arguments.key or keys.find("module", arguments.keys)) if arguments.signing else None
    if key:
        spare_key(arguments.output, key)
    kernel = arguments.kernel or build_kernel(variant).image
    module = files.Kernel(kernel, variant.architecture).prepare(arguments.module)
    digest = hashlib.sha256(module).hexdigest()
    write_whole(arguments.output, authority.sign(module, key) if key else module)
    development = bool(key and authority.is_development(key, "module"))
    chosen = plan.chosen_words(module)
    if arguments.json:
        report = {"version": REPORT_VERSION, "sha256": digest, "signed": bool(key)}
        print(
            json.dumps(report | {"development_key": development, "chosen_words": chosen}, indent=2)
        )
    else:
        signed = "signed with the DEVELOPMENT key" if development else "signed"
        print(f"{arguments.output}: {signed if key else 'not signed'}, SHA-256 {digest}")
        if chosen:
            print(
                f"The kernel chooses {chosen} words of its text, which hold addresses. "
                "After the last load, write 1 to /proc/keel/modules_disabled."
            )
    return 0
