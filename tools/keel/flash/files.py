# SPDX-License-Identifier: BSD-3-Clause
"""A QEMU machine, whose flash and disk are files in one folder."""

import os
import shutil
from dataclasses import replace
from pathlib import Path

from keel import bundle
from keel.cache import sha256
from keel.errors import KeelError
from keel.flash import plan
from keel.flash.job import Job, Write, check_fit
from keel.flash.journal import Journal

# The manifest and the plan of what was last written, which say whose folder it is.
_RECORD = ".keel"


class Files:
    def __init__(self, job: Job, folder: Path) -> None:
        self.job = job
        self.folder = folder.absolute()

    def commands(self) -> list[list[str]]:
        copies = [["cp", str(w.path), str(self.folder / w.partition)] for w in self.job.writes]
        return [["mkdir", "-p", str(self.folder)], *copies]

    def _last_written(self) -> bundle.Contents | None:
        record = self.folder / _RECORD
        return bundle.read_bundle(record).contents if record.exists() else None

    def check(self, journal: Journal) -> str:
        last = self._last_written()
        if last and last.board != self.job.board:
            raise KeelError(
                f"{self.folder} is a {last.board}, and these images are for {self.job.board}",
                "name another folder with --to",
            )
        for write in self.job.writes:
            if not last and os.path.lexists(self.folder / write.partition):
                raise KeelError(
                    f"{self.folder / write.partition} exists, and Keel did not write it",
                    "move it away, or name another folder with --to",
                )
        check_fit(self.job.writes, {w.partition: w.size for w in self.job.writes}, "the machine")
        return str(self.folder)

    def save(self, journal: Journal) -> bool:
        last = self._last_written()
        if not last:
            return False
        record = self.folder / _RECORD / plan.FILE
        parts = [
            bundle.Part(
                target.file, f"{target.partition}, as it was", self.folder / target.partition
            )
            for target in plan.read_plan(record).write
        ]
        if not all(part.source.is_file() for part in parts):
            return False
        note = f"Read back from {self.folder.name!r}, and perhaps changed since it was built."
        saved = replace(last, warnings=[*last.warnings, note])
        bundle.write_bundle(journal.saved, saved, [*parts, _plan_part(record)])
        return True

    def write(self, write: Write, journal: Journal) -> None:
        assert self.job.bundle
        if write is self.job.writes[0]:
            source = self.job.bundle
            record = _plan_part(source.folder / plan.FILE)
            bundle.write_bundle(self.folder / _RECORD, source.contents, [record])
        partial = self.folder / f".{write.partition}.partial"
        try:
            shutil.copyfile(write.path, partial)
            if sha256(partial) != write.sha256:
                raise KeelError(f"{partial} does not read back as written", "check the disk")
            partial.replace(self.folder / write.partition)
        finally:
            partial.unlink(missing_ok=True)


def _plan_part(path: Path) -> bundle.Part:
    return bundle.Part(plan.FILE, "how to write these images", path)
