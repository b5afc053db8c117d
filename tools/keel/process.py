# SPDX-License-Identifier: BSD-3-Clause
"""Child processes that never outlive the command that started them."""

import os
import shutil
import signal
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from keel.errors import KeelError, quote_tail

Argv = Sequence[str | Path]
Stream = int | IO[bytes]


def require(program: str | Path) -> None:
    if shutil.which(program) is None:
        raise KeelError(
            f"{program} is not installed", "run `keel doctor`: it names the packages to install"
        )


@contextmanager
def child(
    argv: Argv,
    *,
    stdout: Stream,
    stderr: Stream,
    stdin: Stream = subprocess.DEVNULL,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
) -> Iterator[subprocess.Popen[bytes]]:
    """Start a program. Leaving the block ends it and everything that it started."""
    require(argv[0])
    require("setpriv")
    # The parent-death signal covers the one exit that cannot unwind: SIGKILL.
    with subprocess.Popen(
        ["setpriv", "--pdeathsig", "TERM", "--", *argv],
        bufsize=0,
        stdin=stdin,
        stdout=stdout,
        stderr=stderr,
        cwd=cwd,
        env=env,
        start_new_session=True,
    ) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                _stop_group(process)


def _stop_group(process: subprocess.Popen[bytes]) -> None:
    try:
        # SIGTERM first: it lets make delete the targets that it had half written.
        os.killpg(process.pid, signal.SIGTERM)
        with suppress(subprocess.TimeoutExpired):
            process.wait(timeout=2)
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def output(argv: Argv, *, remedy: str = "run `keel doctor`", cwd: Path | None = None) -> str:
    """The standard output of a short command that has to succeed."""
    environment = {**os.environ, "LC_ALL": "C"}
    with child(
        argv, stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=environment, cwd=cwd
    ) as process:
        stdout, stderr = process.communicate()
    if process.returncode != 0:
        raise KeelError(f"{argv[0]} failed:{quote_tail(stderr.decode(errors='replace'))}", remedy)
    return stdout.decode(errors="replace")
