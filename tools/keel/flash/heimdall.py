# SPDX-License-Identifier: BSD-3-Clause
"""A Samsung phone in download mode."""

from pathlib import Path

from keel.errors import KeelError, quote_tail
from keel.flash.device import run_tool
from keel.flash.job import Job, Write, check_fit
from keel.flash.journal import Journal
from keel.flash.tables import read_pit

USB_DEVICES = Path("/sys/bus/usb/devices")
_DOWNLOAD_MODE = {("04e8", product) for product in ("6601", "685d", "68c3")}
_DETECT = ["heimdall", "detect"]
_PIT = "phone.pit"


def count_phones() -> int:
    """Heimdall takes the first that it finds, and cannot say how many there are."""
    return sum(
        (vendor.read_text().strip(), vendor.with_name("idProduct").read_text().strip())
        in _DOWNLOAD_MODE
        for vendor in USB_DEVICES.glob("*/idVendor")
    )


class Heimdall:
    def __init__(self, job: Job, pit: Path | None, identity: str, seconds: float) -> None:
        self.job = job
        self.given_pit = pit.absolute() if pit else None
        self.pit = self.given_pit or Path("JOURNAL", _PIT)
        self.identity = identity
        self.seconds = seconds

    def _download(self) -> list[str]:
        return ["heimdall", "download-pit", "--output", str(self.pit), "--no-reboot"]

    def _flash(self, write: Write) -> list[str]:
        """With --pit, Heimdall writes nothing to a phone whose own table differs."""
        first_session = self.given_pit and write is self.job.writes[0]
        argv = ["heimdall", "flash", "--pit", str(self.pit), f"--{write.partition}"]
        return [*argv, str(write.path), "--no-reboot", *([] if first_session else ["--resume"])]

    def commands(self) -> list[list[str]]:
        checks = [_DETECT] if self.given_pit else [_DETECT, self._download()]
        return [*checks, *map(self._flash, self.job.writes)]

    def check(self, journal: Journal) -> str:
        if (phones := count_phones()) > 1:
            raise KeelError(f"{phones} phones are in download mode", "unplug all but one")
        if not run_tool(_DETECT, self.seconds, journal).succeeded:
            raise KeelError(
                "no phone is in download mode",
                "switch it off, hold Volume Down, Home and Power, and connect it",
            )
        if not self.given_pit:
            self.pit = journal.folder / _PIT
            outcome = run_tool(self._download(), self.seconds, journal)
            if not outcome.succeeded:
                raise KeelError(
                    f"heimdall could not read the phone's table:{quote_tail(outcome.output, 5)}",
                    "check the cable, and enter download mode again",
                )
        pit = read_pit(self.pit)
        if pit.chip != self.identity:
            raise KeelError(
                f"the phone's chip is {pit.chip!r}, and {self.job.board} is {self.identity!r}",
                "connect the right phone; if it is the right one, give its name with --identity",
            )
        check_fit(self.job.writes, pit.sizes, "the phone")
        return f"a phone with the chip {pit.chip}"

    def save(self, journal: Journal) -> bool:
        return False

    def write(self, write: Write, journal: Journal) -> None:
        outcome = run_tool(self._flash(write), self.seconds, journal)
        # Heimdall also exits with 0 when it has only printed its usage.
        if not outcome.succeeded or f"{write.partition} upload successful" not in outcome.output:
            raise KeelError(
                f"heimdall could not write {write.partition}:{quote_tail(outcome.output, 5)}",
                "check the cable, and enter download mode again. For a phone that takes only one "
                f"command each time, add --pit {self.pit}",
            )
