# SPDX-License-Identifier: BSD-3-Clause
"""One flash from start to end: warn, check, ask, write, and account for each partition."""

import shlex
import sys
import textwrap
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from keel.cache import sha256
from keel.errors import KeelError
from keel.flash.device import Device
from keel.flash.job import Job, Write
from keel.flash.journal import Journal

KNOX_PHRASE = "trip the Knox fuse"
NOT_WRITTEN, UNKNOWN, WRITTEN = "not written", "perhaps partly written", "written"

_KNOX = (
    "Starting an image that Samsung did not sign trips the phone's Knox warranty fuse for good. "
    "Restoring the stock image does not reset it. Samsung Pay and Secure Folder stop working."
)
_NO_READ_BACK = (
    "This board cannot be read back, so Keel can neither save what it overwrites nor verify what "
    "it wrote. Have the way back at hand first: the board's guide describes it."
)


def say(paragraphs: Iterable[str]) -> None:
    for paragraph in paragraphs:
        print(textwrap.fill(paragraph, 100, break_on_hyphens=False), file=sys.stderr, flush=True)


def warn(job: Job) -> None:
    if job.contents:
        say([f"The status of this bundle for {job.board} is: {job.contents.status}."])
    say(job.before)
    if job.plan.method != "files":
        say([_NO_READ_BACK])
    if job.plan.method == "heimdall":
        say([_KNOX])


def _confirm(question: str, answers: tuple[str, ...], remedy: str) -> None:
    print(question, end=" ", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in map(str.lower, answers):
        raise KeelError("the write was not confirmed", remedy)


@dataclass
class Session:
    job: Job
    device: Device
    journal: Journal
    states: dict[str, str] = field(init=False)
    saved: Path | None = None

    def __post_init__(self) -> None:
        self.states = {write.partition: NOT_WRITTEN for write in self.job.writes}

    def run(self, *, assume_yes: bool) -> None:
        """However it ends, the user learns the state of each partition."""
        try:
            name = self.device.check(self.journal)
            self.journal.record("checked", device=name)
            self._ask(name, assume_yes)
            if self.device.save(self.journal):
                self.saved = self.journal.saved
                self.journal.record("saved", folder=str(self.saved))
            for number, write in enumerate(self.job.writes, 1):
                size = f"{write.size / 1024:,.0f} KiB"
                say([f"[{number}/{len(self.states)}] {write.partition}: {write.path.name}, {size}"])
                self._write(write)
        except BaseException as error:
            self._explain_failure()
            cause = error.cause if isinstance(error, KeelError) else repr(error)
            self.journal.record("failed", cause=cause, partitions=self.states)
            raise
        self.journal.record("done")

    def _ask(self, name: str, assume_yes: bool) -> None:
        if self.job.plan.method == "heimdall":
            question = f'To accept that, type "{KNOX_PHRASE}":'
            _confirm(question, (KNOX_PHRASE,), "type those words; --yes does not stand for them")
        if not assume_yes and self.job.plan.method != "files":
            question = f"Write {', '.join(self.states)} on {name}? [y/N]"
            _confirm(question, ("y", "yes"), "answer y, or give --yes")

    def _write(self, write: Write) -> None:
        # The user may have taken minutes to answer.
        if sha256(write.path) != write.sha256:
            raise KeelError(f"{write.path} has changed since it was checked", "start again")
        place = {"partition": write.partition, "file": str(write.path), "sha256": write.sha256}
        self.journal.record("writing", **place)
        self.states[write.partition] = UNKNOWN
        self.device.write(write, self.journal)
        self.states[write.partition] = WRITTEN
        self.journal.record("written", **place)

    def _explain_failure(self) -> None:
        if set(self.states.values()) == {NOT_WRITTEN}:
            lines = ["Nothing was written."]
        else:
            lines = [f"  {partition}: {state}" for partition, state in self.states.items()]
            lines += [
                "The device may not boot as it is.",
                "To go on: run the same command again. Writing a partition twice does no harm.",
                f"To go back: {self.way_back()}",
            ]
        print(*lines, f"The journal is {self.journal.path}", sep="\n", file=sys.stderr)

    def way_back(self) -> str:
        if self.job.plan.method != "files":
            factory = f"keel restore --board {self.job.board} --factory FOLDER"
            return "`keel restore` an earlier bundle or your saved partitions" + (
                f", or `{factory}`" if self.job.plan.factory else ""
            )
        if self.saved:
            return f"`keel restore {shlex.quote(str(self.saved))}`, with the same --to"
        return "delete the new images"
