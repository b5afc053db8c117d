# SPDX-License-Identifier: BSD-3-Clause
"""A board in fastboot mode."""

import re

from keel.errors import KeelError, quote_tail
from keel.flash.device import Outcome, run_tool
from keel.flash.job import Job, Write, check_fit
from keel.flash.journal import Journal

_LIST = ["fastboot", "devices"]
_NETWORK = ("tcp:", "udp:")
_DOWNLOAD_SIZE = "max-download-size"


class Fastboot:
    def __init__(self, job: Job, serial: str | None, identity: str, seconds: float) -> None:
        self.job = job
        self.serial = serial
        self.identity = identity
        self.seconds = seconds

    def _command(self, *arguments: str) -> list[str]:
        return ["fastboot", "-s", self.serial or "SERIAL", *arguments]

    def _on_network(self) -> bool:
        return bool(self.serial and self.serial.startswith(_NETWORK))

    def _measured(self) -> list[str]:
        """The partitions whose size the device must report. A new table gives its own."""
        writes = [] if self.job.table else self.job.writes
        return [write.partition for write in writes if not write.target.size]

    def _variables(self) -> list[str]:
        sizes = [f"partition-size:{partition}" for partition in self._measured()]
        return ["product", *([_DOWNLOAD_SIZE] if self.job.table else sizes)]

    def commands(self) -> list[list[str]]:
        checks = [self._command("getvar", name) for name in self._variables()]
        writes = [self._flash(write) for write in self.job.writes]
        return [*([] if self._on_network() else [_LIST]), *checks, *writes]

    def check(self, journal: Journal) -> str:
        if not self._on_network():
            self.serial = self._only_device(run_tool(_LIST, self.seconds, journal))
        product = self._ask("product", journal)
        if product != self.identity:
            raise KeelError(
                f"the device calls itself {product!r}, and {self.job.board} is {self.identity!r}",
                "connect the right board; if it is the right one, give its name with --identity",
            )
        if table := self.job.table:
            self._check_server(table, _number(self._ask(_DOWNLOAD_SIZE, journal)))
        else:
            sizes = {
                partition: size
                for partition in self._measured()
                if (size := _number(self._ask(f"partition-size:{partition}", journal), 16))
            }
            check_fit(self.job.writes, sizes, "the device")
        return f"{product} ({self.serial})"

    def _only_device(self, listing: Outcome) -> str:
        lines = [line for line in listing.output.splitlines() if line.endswith("fastboot")]
        serials = [line.removesuffix("fastboot").strip() for line in lines]
        if any(serial.startswith("no permissions") for serial in serials):
            raise KeelError(
                "a fastboot device is connected, and you may not use it",
                "install android-sdk-platform-tools-common, and join the group plugdev",
            )
        matching = [serial for serial in serials if self.serial in (None, serial)]
        if not matching:
            raise KeelError(
                f"no fastboot device{f' {self.serial!r}' if self.serial else ''} is connected",
                "put the board in fastboot mode, as its guide says",
            )
        if len(matching) > 1:
            raise KeelError(
                f"{len(matching)} fastboot devices are connected: {', '.join(matching)}",
                "unplug all but one, or, if their serial numbers differ, give --device",
            )
        return matching[0]

    def _ask(self, variable: str, journal: Journal) -> str:
        """Empty if the device does not know the variable."""
        outcome = run_tool(self._command("getvar", variable), self.seconds, journal)
        if found := re.search(rf"^{re.escape(variable)}: (.*)$", outcome.output, re.MULTILINE):
            return found[1].strip()
        if "remote:" in outcome.output:
            return ""
        raise KeelError(
            f"the device did not answer about {variable}:{quote_tail(outcome.output, 5)}",
            "check the cable and the device's mode",
        )

    def _check_server(self, table: Write, download_size: int) -> None:
        """Each server takes one format of table, and writes any other without complaint."""
        expected = table.target.download_size
        if expected and download_size != expected:
            raise KeelError(
                f"this table is for a server whose {_DOWNLOAD_SIZE} is {expected}, "
                f"and the device's is {download_size}",
                "start the server that the board's guide names for this table",
            )

    def save(self, journal: Journal) -> bool:
        return False

    def _flash(self, write: Write) -> list[str]:
        return self._command("flash", write.partition, str(write.path))

    def write(self, write: Write, journal: Journal) -> None:
        outcome = run_tool(self._flash(write), self.seconds, journal)
        if not outcome.succeeded:
            raise KeelError(
                f"fastboot could not write {write.partition}:{quote_tail(outcome.output, 5)}",
                "check the cable, and that the board is still in fastboot mode",
            )


def _number(text: str, base: int = 0) -> int:
    """Sizes of partitions are hexadecimal, with or without 0x. 0 stands for no answer."""
    try:
        return int(text, base)
    except ValueError:
        return 0
