# SPDX-License-Identifier: BSD-3-Clause
"""What each way of writing provides, and how it runs its tool."""

import os
import select
import shlex
import subprocess
import sys
import time
from dataclasses import dataclass
from typing import Protocol

from keel import process
from keel.errors import KeelError
from keel.flash.job import Write
from keel.flash.journal import Journal

HEARTBEAT_SECONDS = 10
MAX_OUTPUT = 1024 * 1024


class Device(Protocol):
    def commands(self) -> list[list[str]]:
        """The checks and then the writes, for a dry run. It touches nothing."""

    def check(self, journal: Journal) -> str:
        """Refuses a device that the job does not suit, writing nothing. Returns its name."""

    def save(self, journal: Journal) -> bool:
        """Keeps what is about to be overwritten, if there is any and it can be read."""

    def write(self, write: Write, journal: Journal) -> None: ...


@dataclass(frozen=True)
class Outcome:
    succeeded: bool
    output: str


def printable(text: str) -> str:
    """A device's words cannot drive the terminal."""
    return "".join(c if c.isprintable() or c in "\n\t" else " " for c in text)


def run_tool(argv: list[str], seconds: float, journal: Journal) -> Outcome:
    """Both tools wait for ever for a device that has gone, so each run has a time limit."""
    output = b""
    started = time.monotonic()
    with process.child(argv, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as tool:
        assert tool.stdout
        while (left := started + seconds - time.monotonic()) > 0:
            if not select.select([tool.stdout], [], [], min(left, HEARTBEAT_SECONDS))[0]:
                print(f"  waiting, {time.monotonic() - started:.0f} s", file=sys.stderr, flush=True)
            elif chunk := os.read(tool.stdout.fileno(), 4096):
                output = (output + chunk)[-MAX_OUTPUT:]
            else:
                break
        try:
            status = tool.wait(max(left, 0))
        except subprocess.TimeoutExpired:
            status = None
    text = printable(output.decode(errors="replace"))
    journal.record("command", argv=argv, status=status, output=text)
    if status is None:
        raise KeelError(
            f"`{shlex.join(argv)}` did not end within {seconds:g} s",
            "check the cable and the device's mode, or raise --timeout",
        )
    return Outcome(status == 0, text)
