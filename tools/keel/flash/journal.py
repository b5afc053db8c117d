# SPDX-License-Identifier: BSD-3-Clause
"""A record of one flash, on disk before each step is taken."""

import json
import os
import tempfile
from datetime import UTC, datetime
from pathlib import Path

VERSION = 1


def default_home() -> Path:
    """Not the cache: a journal and its saved images cannot be made again."""
    state = os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state"
    return Path(state, "keel", "flash")


class Journal:
    def __init__(self, home: Path, board: str) -> None:
        home.mkdir(parents=True, exist_ok=True)
        prefix = f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{board}-"
        self.folder = Path(tempfile.mkdtemp(prefix=prefix, dir=home)).absolute()
        self.path = self.folder / "journal.jsonl"
        self.saved = self.folder / "saved"
        self.record("start", version=VERSION, board=board)

    def record(self, event: str, **details: object) -> None:
        line = {"time": datetime.now(UTC).isoformat(timespec="seconds"), "event": event, **details}
        with self.path.open("a", encoding="utf-8") as file:
            file.write(json.dumps(line) + "\n")
            file.flush()
            os.fsync(file.fileno())
