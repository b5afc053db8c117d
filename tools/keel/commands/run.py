# SPDX-License-Identifier: BSD-3-Clause
"""keel run: build what is stale, boot it, and run a command or the tour."""

import argparse
import os
import re
import select
import shlex
import sys
import termios
import tty
from typing import TextIO

from keel import debugger
from keel.cache import progress
from keel.cli import Subparsers
from keel.guest import Guest, Sink, start_guest
from keel.options import BootOptions, add_boot_arguments, boot_options

# Keel's own failures, apart from the statuses that commands commonly give.
FAILURE_STATUS = 125

_ESCAPE = b"\x1d"  # Ctrl-]
_XEN_NEXT_DOMAIN = b"\x01" * 3
_BANNERS = re.compile(
    r"(BL31|SP_MIN): v|U-Boot \d|Xen version|^keel: |optee: revision|Linux version \S+"
)


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "run",
        help="build what is stale and boot it",
        usage="%(prog)s [OPTIONS] [-- COMMAND...]",
        description="Build what is stale and boot it in QEMU. With a command: print only its "
        "output and exit with its status. Without: show a tour, then a shell if there is a "
        f"terminal. The status is {FAILURE_STATUS} if Keel or the guest fails.",
    )
    add_boot_arguments(parser)
    parser.add_argument("--console", action="store_true", help="copy the console to stderr")
    parser.add_argument("command", nargs="*", metavar="COMMAND", help="what to run in the guest")
    parser.set_defaults(handler=_run, error_status=FAILURE_STATUS)


def _run(arguments: argparse.Namespace) -> int:
    options = boot_options(arguments)
    shell = not arguments.command and os.isatty(0) and os.isatty(1)
    command = arguments.command or _tour(options)
    with start_guest(options, command, shell=shell) as guest:
        guest.on_stdout, guest.on_stderr = _writer(sys.stdout), _writer(sys.stderr)
        if arguments.console:
            guest.on_console = lambda line: print(line, file=sys.stderr)
        elif not arguments.command:
            guest.on_console = _show_banner
        if options.gdb:
            gdb = ["gdb-multiarch", "-x", str(debugger.write_script(guest.machine, options))]
            progress(f"paused; attach with: {shlex.join(gdb)}")
        status = guest.wait().status
        if shell:
            _interact(guest, options)
        elif not arguments.command:
            guest.wait_for_power_off()
    return status


def _tour(options: BootOptions) -> list[str]:
    return ["tour", options.mode, "test" if options.test_kernel else "release"]


def _writer(stream: TextIO) -> Sink:
    def write(data: bytes) -> None:
        stream.buffer.write(data)
        stream.buffer.flush()

    return write


def _show_banner(line: str) -> None:
    """Show each stage of the boot as it announces itself."""
    if _BANNERS.search(line):
        print(re.sub(r"^\[[ 0-9.]+\] |^NOTICE: +| \(keel@.*", "", line), flush=True)


def _interact(guest: Guest, options: BootOptions) -> None:
    print("\nThis is the guest's shell. `exit` powers off; Ctrl-] ends QEMU at once.", flush=True)
    guest.on_console = lambda _line: None
    guest.on_uart = _writer(sys.stdout)
    saved = termios.tcgetattr(0)
    try:
        tty.setraw(0, termios.TCSANOW)
        # The guest holds its shell back until this newline, so that no prompt is missed.
        guest.send((_XEN_NEXT_DOMAIN if options.under else b"") + b"\n")
        while not guest.is_off:
            guest.poll(0.01)
            if select.select([0], [], [], 0)[0]:
                keys = os.read(0, 4096)
                if not keys or _ESCAPE in keys:
                    break
                guest.send(keys)
    finally:
        termios.tcsetattr(0, termios.TCSADRAIN, saved)
