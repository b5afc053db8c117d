# SPDX-License-Identifier: BSD-3-Clause
"""keel policy: compile a policy, and ask the monitor's engine about it."""

import argparse
import codecs
import hashlib
import io
import json
import os
import sys
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from keel import authority
from keel.apps import checker
from keel.cli import Subparsers
from keel.errors import KeelError
from keel.policy import compiler, engine, image, query
from keel.user_files import read_file, spare_key, write_whole

REPORT_VERSION = 1
LINE_MAX = 16384
ERRORS_SHOWN = 20
_SIGNATURE_ROOM = 4096
_TRUTH = {"true": True, "on": True, "1": True, "false": False, "off": False, "0": False}


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "policy", help="compile and examine SELinux policy", description=__doc__
    )
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    _register_compile(commands)
    _register_query(commands)
    _register_sign(commands)
    _register_check_module(commands)


def _register_compile(commands: Subparsers) -> None:
    parser = commands.add_parser(
        "compile",
        help="make a policy image",
        description="Make the image that the monitor enforces, from CIL or a binary policy.",
    )
    parser.add_argument(
        "files", nargs="+", type=Path, metavar="FILE", help="CIL files, or one binary policy"
    )
    parser.add_argument(
        "-o", "--output", required=True, type=Path, metavar="IMAGE", help="the file to write"
    )
    parser.add_argument(
        "--serial",
        type=_serial,
        default=1,
        metavar="N",
        help="an update needs a higher one than the running policy's (default: 1)",
    )
    parser.add_argument(
        "--boolean",
        type=_setting,
        action="append",
        default=[],
        metavar="NAME=true|false",
        help="fix a boolean at this value, not its default; may be repeated",
    )
    parser.add_argument(
        "--skip-neverallow",
        action="store_true",
        help="do not check CIL's neverallow rules and typebounds, as `secilc -N`",
    )
    parser.add_argument("--json", action="store_true", help="print a report as JSON")
    parser.set_defaults(handler=_compile)


def _register_query(commands: Subparsers) -> None:
    parser = commands.add_parser(
        "query",
        help="ask the monitor's engine for decisions",
        description="Read `scontext tcontext class [permission...]` lines on stdin, and print one "
        "line of allowed permissions for each. `ioctl=0x5401` asks about one ioctl command. A "
        "line that cannot be answered gets an empty line, an error on stderr and status 1.",
    )
    parser.add_argument("image", type=Path, metavar="IMAGE", help="from `keel policy compile`")
    parser.add_argument(
        "--module",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="add an app's compiled module first; may be repeated",
    )
    parser.add_argument("--why", action="store_true", help="explain each denial, indented")
    parser.add_argument("--json", action="store_true", help="print one JSON object a line")
    parser.set_defaults(handler=_query)


def _register_sign(commands: Subparsers) -> None:
    parser = commands.add_parser(
        "sign",
        help="make an update from a policy image",
        description="Sign a policy image. A running system takes the result, written whole to "
        "/sys/fs/selinux/load, if its manifest has the key and the serial is higher than its own.",
    )
    parser.add_argument("image", type=Path, metavar="IMAGE", help="from `keel policy compile`")
    parser.add_argument(
        "-o", "--output", required=True, type=Path, metavar="UPDATE", help="the file to write"
    )
    parser.add_argument(
        "--key", type=Path, metavar="PEM", help="a P-256 private key (default: the development key)"
    )
    parser.add_argument("--serial", type=_serial, metavar="N", help="replace the image's serial")
    parser.add_argument("--json", action="store_true", help="print a report as JSON")
    parser.set_defaults(handler=_sign)


def _register_check_module(commands: Subparsers) -> None:
    parser = commands.add_parser(
        "check-module",
        help="check an app's policy module",
        description="Check a module as the installer and then the monitor would. The first fault "
        "is given as FILE:LINE: REASON, with status 1.",
    )
    parser.add_argument("folder", type=Path, metavar="DIR", help="the module's four files")
    parser.add_argument(
        "--base", required=True, type=Path, metavar="IMAGE", help="from `keel policy compile`"
    )
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="write it compiled, for `query --module`"
    )
    parser.add_argument("--json", action="store_true", help="print a report as JSON")
    parser.set_defaults(handler=_check_module)


def _serial(text: str) -> int:
    if not (text.isascii() and text.isdigit() and int(text) <= compiler.SERIAL_MAX):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number below 2^64")
    return int(text)


def _setting(text: str) -> tuple[str, bool]:
    name, _, value = text.partition("=")
    if value.lower() not in _TRUTH:
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=true or NAME=false")
    return name, _TRUTH[value.lower()]


def _compile(arguments: argparse.Namespace) -> int:
    output: Path = arguments.output
    if output.resolve() in (path.resolve() for path in arguments.files):
        raise KeelError(f"{output} is also an input", "give the image another name")
    data = compiler.compile_policy(
        arguments.files,
        serial=arguments.serial,
        booleans=dict(arguments.boolean),
        check_neverallow=not arguments.skip_neverallow,
    )
    write_whole(output, data)
    if arguments.json:
        made = image.Image(data)
        report = {
            "version": REPORT_VERSION,
            "image": str(output),
            "bytes": len(data),
            "sha256": hashlib.sha256(data).hexdigest(),
            "serial": made.serial,
            "mls": made.mls,
            "takes_modules": made.takes_modules,
            "booleans": made.booleans(),
        }
        print(json.dumps(report, indent=2))
    return 0


def _sign(arguments: argparse.Namespace) -> int:
    key: Path = arguments.key or authority.development_key()
    spare_key(arguments.output, key)
    data = read_file(arguments.image, image.SIZE_MAX + _SIGNATURE_ROOM)
    policy = image.Image(data, str(arguments.image))
    if arguments.serial is not None:
        policy = policy.with_serial(arguments.serial)
    write_whole(arguments.output, authority.sign(policy.data, key))
    development = authority.is_development(key)
    if development:
        print("keel: signed with the DEVELOPMENT key: not for a real device", file=sys.stderr)
    if arguments.json:
        report = {
            "version": REPORT_VERSION,
            "update": str(arguments.output),
            "serial": policy.serial,
            "sha256": hashlib.sha256(policy.data).hexdigest(),
            "development_key": development,
        }
        print(json.dumps(report, indent=2))
    return 0


def _check_module(arguments: argparse.Namespace) -> int:
    folder: Path = arguments.folder
    if not (folder / "sepolicy.cil").exists() and (folder / "policy").is_dir():
        folder /= "policy"
    inputs = [arguments.base, *(folder / name for name in checker.MODULE_FILES)]
    if arguments.output and arguments.output.resolve() in (path.resolve() for path in inputs):
        raise KeelError(f"{arguments.output} is also an input", "give the module another name")
    try:
        module, data = checker.check_module(folder, arguments.base)
    except checker.RefusedError as error:
        if arguments.json:
            fault = {"file": error.file, "line": error.line or None, "reason": error.reason}
            print(json.dumps({"version": REPORT_VERSION, "ok": False, **fault}, indent=2))
        raise
    if arguments.output:
        write_whole(arguments.output, data)
    if arguments.json:
        print(json.dumps({"version": REPORT_VERSION, "ok": True, **module}, indent=2))
    else:
        print("{package}: accepted: {types} types, {rules} rules, {bytes} bytes".format(**module))
    return 0


def _lines() -> Iterator[tuple[int, list[str]]]:
    """The words of each line of stdin that has any, with its number."""
    stdin = io.BufferedReader(io.FileIO(0, closefd=False))
    wide = stdin.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = io.TextIOWrapper(stdin, "utf-16" if wide else "utf-8-sig", errors="replace")
    for number, line in enumerate(iter(lambda: text.readline(LINE_MAX + 1), ""), 1):
        if len(line) > LINE_MAX:
            raise KeelError(
                f"line {number} is over the limit of {LINE_MAX:,} characters",
                "give one query a line",
            )
        if words := line.partition("#")[0].split():
            yield number, words


def _query(arguments: argparse.Namespace) -> int:
    data = read_file(arguments.image, image.SIZE_MAX + _SIGNATURE_ROOM)
    policy = engine.Engine(image.Image(data, str(arguments.image)))
    for path in arguments.module:
        policy.add_module(read_file(path, engine.MODULE_SIZE_MAX), str(path))
    session = query.Session(policy, why=arguments.why)
    # A program at the other end of a pipe may wait for each answer.
    flush = not os.path.isfile("/dev/stdin")
    failures = 0
    for number, words in _lines():
        try:
            answer, error = session.answer(words), None
        except query.QueryError as failure:
            answer, error = query.Answer(), str(failure)
            failures += 1
            if failures <= ERRORS_SHOWN:
                print(f"keel: line {number}: {error}", file=sys.stderr)
        if arguments.json:
            report = {"version": REPORT_VERSION, "line": number, "error": error}
            print(json.dumps(report | asdict(answer)), flush=flush)
        else:
            print(" ".join(answer.allowed), *answer.explanation(), sep="\n  ", flush=flush)
    if failures:
        raise KeelError(
            f"{failures:,} of the queries could not be answered",
            "correct the lines above; their answers are empty",
        )
    return 0
