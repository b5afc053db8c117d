# SPDX-License-Identifier: BSD-3-Clause
"""The options and the report that `keel flash` and `keel restore` share."""

import argparse
import json
import shlex
from pathlib import Path

from keel.errors import KeelError
from keel.flash import journal, session
from keel.flash.device import Device
from keel.flash.fastboot import Fastboot
from keel.flash.files import Files
from keel.flash.heimdall import Heimdall
from keel.flash.job import Choices, Job, check_fit

REPORT_VERSION = 1
MAX_SECONDS = 24 * 3600

_METHODS_OF_OPTION = {
    "device": ("fastboot",),
    "pit": ("heimdall",),
    "identity": ("fastboot", "heimdall"),
    "to": ("files",),
}


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--dry-run", action="store_true", help="print the commands, and touch no device")
    add("--yes", action="store_true", help="do not ask; the Knox fuse still needs its own answer")
    add("--table", metavar="FILE", type=Path, help="also write this partition table, first")
    add("--first-stage", action="store_true", help="also write the first-stage loader")
    add("--partition", metavar="NAME", help="on a phone, BOOT (the default) or RECOVERY")
    add("--probe", action="store_true", help="on a phone, write the bundle's probe, not Keel")
    add("--device", metavar="SERIAL", help="for fastboot: a serial number, or tcp:HOST:PORT")
    add("--pit", metavar="FILE", type=Path, help="for a phone: its table, as read earlier")
    add("--identity", metavar="NAME", help="accept a device that gives this product or chip")
    add("--to", metavar="FOLDER", type=Path, help="for QEMU: where the machine's images go")
    add("--timeout", metavar="SECONDS", type=float, default=180, help="for each step (180)")
    add("--journal", metavar="FOLDER", type=Path, help="default: ~/.local/state/keel/flash")
    add("--json", action="store_true", help="print the report as JSON")


def choices(arguments: argparse.Namespace) -> Choices:
    return Choices(arguments.table, arguments.first_stage, arguments.partition, arguments.probe)


def _device(job: Job, arguments: argparse.Namespace) -> Device:
    method = job.plan.method
    for option, methods in _METHODS_OF_OPTION.items():
        if getattr(arguments, option) is not None and method not in methods:
            raise KeelError(f"--{option} does not apply to {job.board}", f"leave out --{option}")
    if not 0 < arguments.timeout <= MAX_SECONDS:
        raise KeelError("--timeout is out of range", f"give up to {MAX_SECONDS} seconds")
    identity = job.plan.identity if arguments.identity is None else arguments.identity
    if method == "fastboot":
        return Fastboot(job, arguments.device, identity, arguments.timeout)
    if method == "heimdall":
        return Heimdall(job, arguments.pit, identity, arguments.timeout)
    if not job.bundle:
        raise KeelError(f"{job.board} takes only a bundle or a saved set", "name one of those")
    if not arguments.to:
        raise KeelError(f"{job.board} is written to files", "name their folder with --to")
    return Files(job, arguments.to)


def carry_out(job: Job, arguments: argparse.Namespace) -> int:
    device = _device(job, arguments)
    if (sizes := job.sizes_in_table()) is not None:
        check_fit(job.writes, sizes, f"the table {arguments.table}")
    session.warn(job)
    if arguments.dry_run:
        _print_commands(device.commands(), arguments.json)
        return 0

    record = journal.Journal(arguments.journal or journal.default_home(), job.board)
    flash = session.Session(job, device, record)
    succeeded = False
    try:
        flash.run(assume_yes=arguments.yes)
        succeeded = True
    finally:
        if arguments.json:
            _print_json(flash, succeeded)
    if not arguments.json:
        _print_success(flash, arguments.to)
    session.say(job.after)
    return 0


def _print_commands(commands: list[list[str]], as_json: bool) -> None:
    if as_json:
        print(json.dumps({"version": REPORT_VERSION, "commands": commands}, indent=2))
    else:
        print(*map(shlex.join, commands), sep="\n")


def _print_json(flash: session.Session, succeeded: bool) -> None:
    contents = flash.job.contents
    document = {
        "version": REPORT_VERSION,
        "ok": succeeded,
        "board": flash.job.board,
        "partitions": flash.states,
        "journal": str(flash.journal.path),
        "saved": str(flash.saved) if flash.saved else None,
        "qemu": contents.qemu if contents else [],
    }
    print(json.dumps(document, indent=2))


def _print_success(flash: session.Session, folder: Path | None) -> None:
    print(f"Wrote {', '.join(flash.states)}. The journal is {flash.journal.path}")
    if flash.saved:
        print(f"To go back: {flash.way_back()}")
    if folder and flash.job.contents and flash.job.contents.qemu:
        print(f"To boot: cd {shlex.quote(str(folder))} && {shlex.join(flash.job.contents.qemu)}")
