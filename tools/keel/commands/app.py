# SPDX-License-Identifier: BSD-3-Clause
"""keel app: make the packages that the guest's `pm install` takes."""

import argparse
import hashlib
import json
import sys
from pathlib import Path

from keel.apps import checker, package, signer
from keel.cli import Subparsers
from keel.errors import KeelError
from keel.user_files import write_whole

REPORT_VERSION = 1


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser("app", help="pack and sign an app", description=__doc__)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    pack = commands.add_parser(
        "pack",
        help="check, pack and sign an app",
        description="Check an app's manifest and module, then pack and sign its folder.",
    )
    pack.add_argument(
        "folder", type=Path, metavar="DIR", help="AndroidManifest.xml, programs, and any policy/"
    )
    pack.add_argument(
        "-o", "--output", required=True, type=Path, metavar="FILE.kapp", help="the file to write"
    )
    pack.add_argument(
        "--key", type=Path, metavar="FILE", help="an RSA private key (default: the development key)"
    )
    pack.add_argument(
        "--certificate",
        type=Path,
        metavar="FILE",
        help="the key's X.509 certificate (default: the one in the key's file)",
    )
    pack.add_argument("--json", action="store_true", help="print a report as JSON")
    pack.set_defaults(handler=_pack)


def _pack(arguments: argparse.Namespace) -> int:
    output: Path = arguments.output
    if arguments.certificate and not arguments.key:
        raise KeelError("a certificate cannot sign", "give its --key too")
    key: Path = arguments.key or signer.development_file()
    certificate: Path = arguments.certificate or key
    inside = output.resolve().is_relative_to(arguments.folder.resolve())
    if output.resolve() in (key.resolve(), certificate.resolve()) or (
        inside and output.suffix != package.SUFFIX
    ):
        raise KeelError(f"{output} would also be an input", f"end its name in {package.SUFFIX}")
    signing = signer.load(key, certificate)
    data = package.pack(arguments.folder, signing)
    write_whole(output, data)
    if signing.is_development:
        print("keel: signed with the DEVELOPMENT key: not for a real device", file=sys.stderr)
    if arguments.json:
        report = {
            "version": REPORT_VERSION,
            "file": str(output),
            "bytes": len(data),
            **checker.check_app(arguments.folder),
            "signer": hashlib.sha256(signing.certificate).hexdigest(),
            "development_key": signing.is_development,
        }
        print(json.dumps(report, indent=2))
    return 0
