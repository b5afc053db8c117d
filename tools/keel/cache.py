# SPDX-License-Identifier: BSD-3-Clause
"""Build results, kept outside the checkout and found by the content of their inputs."""

import fcntl
import hashlib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from keel import process
from keel.errors import KeelError, quote_tail
from keel.paths import SOURCE_ROOT

MANIFEST = "manifest.json"
MANIFEST_VERSION = 1
HEARTBEAT_SECONDS = 20
KEPT_ENTRIES = 4
KEPT_SECONDS = 24 * 3600

# A Path stands for its name and content (a directory's, recursively), not for where it lies.
Input = str | bytes | Path

# Builds see only these variables, so that the caller's CFLAGS or MAKEFLAGS cannot alter a result.
_INHERITED = ("PATH", "HOME", "TMPDIR")


def root() -> Path:
    return Path(os.environ.get("KEEL_CACHE") or Path.home() / ".cache" / "keel").absolute()


def directory(*parts: str) -> Path:
    """A directory of the cache, made if need be."""
    path = root().joinpath(*parts)
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise KeelError(
            f"cannot use {root()} as the cache: {error.strerror}",
            "set KEEL_CACHE to a directory that you can write",
        ) from error
    return path


def progress(message: str) -> None:
    print(f"keel: {message}", file=sys.stderr, flush=True)


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _placeless(word: str) -> str:
    """A path or an -I flag, as it would read wherever the sources and the cache lay."""
    if "/" in word:
        for name, place in (("CACHE", root()), ("SOURCES", SOURCE_ROOT)):
            word = re.sub(rf"^(-I)?{re.escape(str(place))}/", rf"\1${name}/", word)
    return word


def _describe(item: Input) -> object:
    if isinstance(item, str):
        return _placeless(item)
    if isinstance(item, bytes):
        return {"bytes": hashlib.sha256(item).hexdigest()}
    if item.is_dir():
        children = sorted(child for child in item.iterdir() if child.name != "__pycache__")
        return {"directory": item.name, "holds": [_describe(child) for child in children]}
    return {"file": item.name, "sha256": sha256(item), "runs": bool(item.stat().st_mode & 0o100)}


def key(inputs: Sequence[Input]) -> str:
    description = json.dumps([MANIFEST_VERSION, *map(_describe, inputs)])
    return hashlib.sha256(description.encode()).hexdigest()[:20]


@contextmanager
def lock(name: str) -> Iterator[None]:
    """Exclude other builders of `name`. Not re-entrant."""
    with (directory("locks") / name).open("w") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            progress(f"waiting for another build of {name}")
            fcntl.flock(file, fcntl.LOCK_EX)
        yield


@dataclass
class Build:
    """An entry being made: what is left in `out` becomes the entry, and `scratch` is discarded."""

    title: str
    out: Path
    scratch: Path
    log: Path
    manifest: dict[str, object] = field(default_factory=dict)
    started: float = field(default_factory=time.monotonic)

    def run(
        self,
        argv: process.Argv,
        *,
        cwd: Path | None = None,
        env: Mapping[str, str] | None = None,
        remedy: str = "correct the error above; `keel doctor` checks for missing packages",
    ) -> None:
        """Run one step, logging its output. `env` adds to a minimal environment."""
        environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        environment |= {"LC_ALL": "C", **(env or {})}
        with self.log.open("ab", buffering=0) as log:
            log.write(os.fsencode(f"$ {shlex.join(map(str, argv))}\n"))
            with process.child(
                argv, stdout=log, stderr=log, cwd=cwd or self.scratch, env=environment
            ) as step:
                status = self._wait(step)
        if status != 0:
            tail = quote_tail(self.log.read_text(errors="replace"), 40)
            raise KeelError(f"{self.title} failed; the log, {self.log}, ends:{tail}", remedy)

    def _wait(self, step: subprocess.Popen[bytes]) -> int:
        while True:
            try:
                return step.wait(timeout=HEARTBEAT_SECONDS)
            except subprocess.TimeoutExpired:
                last = self.log.read_text(errors="replace").splitlines()[-1]
                elapsed = time.monotonic() - self.started
                progress(f"  {elapsed:3.0f} s  {' '.join(last.split())[:70]}")


def entry(name: str, inputs: Sequence[Input], make: Callable[[Build], None], *, title: str) -> Path:
    """The directory that `make` fills from `inputs`; it is called only if there is none yet.

    `title` reads as an activity: "building the monitor". An entry appears whole or not at all.
    """
    while True:
        wanted = key(inputs)
        path = directory("store") / f"{name}-{wanted}"
        if path.is_dir():
            os.utime(path)
            return path
        with lock(name), _staging(name, title) as build:
            if path.is_dir() or key(inputs) != wanted:
                continue
            progress(title)
            build.log.write_bytes(b"")
            make(build)
            # A source edited meanwhile may or may not be in the result, so no key describes it.
            if key(inputs) == wanted:
                record = {"version": MANIFEST_VERSION, "name": name, "key": wanted}
                text = json.dumps(record | build.manifest, indent=2)
                (build.out / MANIFEST).write_text(text + "\n")
                build.out.rename(path)
                _prune(name, build.scratch)


@contextmanager
def unkept(name: str, *, title: str) -> Iterator[Build]:
    """A build that makes no entry, under the lock of the entries called `name`."""
    with lock(name), _staging(name, title) as build:
        progress(title)
        build.log.write_bytes(b"")
        yield build


def manifest(path: Path) -> dict[str, Any]:
    """What was recorded about the entry at `path`."""
    return dict(json.loads((path / MANIFEST).read_text()))


@contextmanager
def _staging(name: str, title: str) -> Iterator[Build]:
    stage = directory("staging") / name
    _discard(stage)  # left by a builder that was killed outright
    try:
        build = Build(title, stage / "out", stage / "scratch", directory("logs") / f"{name}.log")
        build.out.mkdir(parents=True)
        build.scratch.mkdir()
        yield build
    finally:
        _discard(stage)


def _discard(stage: Path) -> None:
    for folder, _, _ in os.walk(stage):
        os.chmod(folder, 0o700)  # a copy of read-only sources is read-only
    shutil.rmtree(stage, ignore_errors=True)


def _prune(name: str, trash: Path) -> None:
    """Drop entries that are neither among the last used nor used lately."""
    entries = [
        path for path in directory("store").iterdir() if path.name.rpartition("-")[0] == name
    ]
    entries.sort(key=lambda path: path.stat().st_mtime, reverse=True)
    for path in entries[KEPT_ENTRIES:]:
        if time.time() - path.stat().st_mtime > KEPT_SECONDS:
            path.rename(trash / path.name)
