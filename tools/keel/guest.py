# SPDX-License-Identifier: BSD-3-Clause
"""Boots a guest, runs a command in it, and says why if that never finishes."""

import math
import queue
import re
import subprocess
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from keel import process
from keel.errors import KeelError, quote_tail
from keel.framing import Decoder, Frame, Kind
from keel.loading import U_BOOT_FAILED
from keel.machine import Machine, prepare
from keel.options import BootOptions

BOOT_SECONDS = 180
LAST_WORDS_SECONDS = 1.0
POWER_OFF_SECONDS = 5.0
CONSOLE_LINES = 100_000

_SEE_MORE = "`keel run --console` shows the whole console"
_RESIGN = "see the reason above; what has changed since it was signed must be built again"
_POWER_DOWN = "reboot: Power down"


@dataclass(frozen=True)
class Result:
    status: int
    stdout: bytes
    stderr: bytes
    console: str

    @property
    def kernel_trouble(self) -> str | None:
        """The first oops or warning."""
        found = re.search(r"Internal error: .*|WARNING: CPU.*|BUG: .*", self.console)
        return found[0] if found else None


class GuestError(KeelError):
    """The guest did not finish its command. `stdout` and `stderr` hold what it had written."""

    def __init__(self, cause: str, remedy: str, console: str, stdout: bytes, stderr: bytes) -> None:
        tail = quote_tail(console)
        super().__init__(cause + (f"\nthe console ends:{tail}" if tail else ""), remedy)
        self.console = console
        self.stdout = stdout
        self.stderr = stderr


class BootStoppedError(GuestError):
    """The monitor refused to go on."""

    @property
    def reason(self) -> str:
        return self.console.partition("keel: stopped: ")[2].partition("\n")[0]


class BootRefusedError(GuestError):
    """A stage of the firmware would not start the next."""


class GuestPanicError(GuestError):
    """The kernel, or the hypervisor under it, panicked."""


class GuestTimeoutError(GuestError):
    """The time limit passed."""


@dataclass(frozen=True)
class _Failure:
    kind: type[GuestError]
    cause: str
    remedy: str


_FATAL_LINES = {
    r"keel: stopped: (.*)": _Failure(
        BootStoppedError,
        "the monitor stopped the system",
        "change what it names, or the --mode; it never goes on with less protection",
    ),
    r"Kernel panic - not syncing: (.*)": _Failure(
        GuestPanicError,
        "the guest's kernel panicked",
        f"--mode off tells whether the stock kernel does too; {_SEE_MORE}",
    ),
    r"^\(XEN\) (Panic on CPU.*|Domain \d+ .*crashed.*)": _Failure(
        GuestPanicError, "Xen stopped the guest", f"try without --under xen; {_SEE_MORE}"
    ),
    r"Initramfs unpacking failed: (.*)": _Failure(
        GuestError, "the guest's files could not be unpacked", "give more --memory, or add less"
    ),
    r"^ERROR: +((?:BL2: )?Failed to load .*)": _Failure(
        BootRefusedError, "TF-A refused the firmware", _RESIGN
    ),
    r'^## Error: ("bootm" returned.*)': _Failure(
        BootRefusedError, "U-Boot refused the FIT", _RESIGN
    ),
    rf"^({U_BOOT_FAILED})": _Failure(
        GuestError, "the boot failed", "see U-Boot's message above, and check --kernel"
    ),
}

Sink = Callable[[bytes], object]


class Guest:
    """A running QEMU. Output goes to the `on_*` callbacks, which by default keep it."""

    def __init__(self, qemu: subprocess.Popen[bytes], machine: Machine, options: BootOptions):
        self.machine = machine
        self._qemu = qemu
        self._options = options
        self._stdout = bytearray()
        self._stderr = bytearray()
        self.on_stdout: Sink = self._stdout.extend
        self.on_stderr: Sink = self._stderr.extend
        self.on_console: Callable[[str], object] = lambda _line: None
        self.on_uart: Sink = lambda _data: None

        self._decoder = Decoder()
        self._lines: deque[str] = deque(maxlen=CONSOLE_LINES)
        self._powered_on = time.monotonic()
        self._started = False
        self._status: int | None = None
        self._off = False
        self._failure: _Failure | None = None

        # A thread drains the UART, or QEMU would block while the caller is busy with gdb.
        self._chunks: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        threading.Thread(target=self._drain, daemon=True).start()

    @property
    def console(self) -> str:
        """What has been read so far that is not the command's output."""
        return "\n".join([*self._lines, self._decoder.unfinished_line])

    @property
    def is_off(self) -> bool:
        return self._off

    def send(self, data: bytes) -> None:
        """Type at the console."""
        if self._qemu.stdin:
            with suppress(BrokenPipeError):
                self._qemu.stdin.write(data)

    def wait(self) -> Result:
        """Run until the command ends."""
        self._run_until(lambda: self._status is not None)
        return Result(self._status or 0, bytes(self._stdout), bytes(self._stderr), self.console)

    def shows(self, pattern: str, seconds: float) -> bool:
        """Whether the console comes to match, before the time is up or the machine is off."""
        deadline = time.monotonic() + seconds
        while not re.search(pattern, self.console):
            if self._off or time.monotonic() > deadline:
                return False
            self.poll(0.1)
        return True

    def wait_for_power_off(self) -> None:
        self._read_until(lambda: self._off, time.monotonic() + POWER_OFF_SECONDS)

    def poll(self, seconds: float = 0) -> None:
        """Take in what arrives within `seconds`, and raise if the guest has failed."""
        self._read_until(lambda: self._off or bool(self._failure), time.monotonic() + seconds)
        self._raise_failure()

    def _drain(self) -> None:
        with suppress(ValueError, OSError):  # the pipe is closed when the guest is abandoned
            while self._qemu.stdout and (chunk := self._qemu.stdout.read(65536)):
                self._chunks.put(chunk)
        self._chunks.put(b"")

    def _run_until(self, done: Callable[[], bool]) -> None:
        def settled() -> bool:
            return done() or self._off or self._failure is not None

        limit = math.inf if self._options.gdb else self._options.timeout or math.inf
        boot_limit = min(limit, BOOT_SECONDS) if limit < math.inf else limit
        self._read_until(lambda: self._started or settled(), self._powered_on + boot_limit)
        if self._started:
            self._read_until(settled, self._powered_on + limit)
        if done():
            return
        self._raise_failure()
        what = "finish its command" if self._started else "start its command"
        if self._off:
            raise self._error(
                _Failure(
                    GuestError,
                    f"the machine powered off, reset or was killed before it could {what}",
                    f"see its last lines above; {_SEE_MORE}",
                )
            )
        if self._started:
            seconds, remedy = limit, "give a longer --timeout, or find the hang with --gdb"
        else:
            seconds, remedy = boot_limit, "find the hang with --gdb; --timeout 0 waits for ever"
        cause = f"timed out: the guest did not {what} within {seconds:g} s"
        raise self._error(_Failure(GuestTimeoutError, cause, remedy))

    def _raise_failure(self) -> None:
        if self._failure:
            self._read_until(lambda: self._off, time.monotonic() + LAST_WORDS_SECONDS)
            raise self._error(self._failure)

    def _error(self, failure: _Failure) -> GuestError:
        output = bytes(self._stdout), bytes(self._stderr)
        return failure.kind(failure.cause, failure.remedy, self.console, *output)

    def _read_until(self, done: Callable[[], bool], deadline: float) -> None:
        # What arrived in time counts even if it is read late, but a flood cannot put off the end.
        backlog = self._chunks.qsize()
        while not done() and (backlog > 0 or time.monotonic() < deadline):
            backlog -= 1
            with suppress(queue.Empty):
                self._take(self._chunks.get(timeout=min(max(deadline - time.monotonic(), 0), 1)))

    def _take(self, chunk: bytes) -> None:
        self.on_uart(chunk)
        self._off |= not chunk
        for item in self._decoder.feed(chunk or b"\n"):
            if isinstance(item, Frame):
                self._take_frame(item)
            else:
                self._take_line(item)

    def _take_frame(self, frame: Frame) -> None:
        match frame.kind:
            case Kind.STARTED:
                self._started = True
            case Kind.STDOUT:
                self.on_stdout(frame.payload)
            case Kind.STDERR:
                self.on_stderr(frame.payload)
            case Kind.EXITED:
                self._status = frame.payload[0]

    def _take_line(self, line: str) -> None:
        self._lines.append(line)
        self.on_console(line)
        # Xen runs on after its only guest has gone.
        self._off |= self._options.under == "xen" and line.endswith(_POWER_DOWN)
        for pattern, failure in _FATAL_LINES.items():
            if not self._failure and (match := re.search(pattern, line)):
                cause = f"{failure.cause}: {match[1]}"
                self._failure = _Failure(failure.kind, cause, failure.remedy)


@contextmanager
def start_guest(
    options: BootOptions, command: Sequence[str], *, shell: bool = False
) -> Iterator[Guest]:
    """Build what is stale and power on. With `shell`, a shell follows the command.

    Leaving the block ends QEMU.
    """
    with tempfile.TemporaryDirectory(prefix="keel-") as folder:
        machine = prepare(options, command, Path(folder), shell=shell)
        with power_on(machine, options) as guest:
            yield guest


@contextmanager
def power_on(machine: Machine, options: BootOptions) -> Iterator[Guest]:
    with process.child(
        machine.argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as qemu:
        while machine.gdb_socket and not machine.gdb_socket.exists() and qemu.poll() is None:
            time.sleep(0.02)
        yield Guest(qemu, machine, options)


def run_guest(options: BootOptions, command: Sequence[str]) -> Result:
    """Boot, run `command` and return what it did. Raises GuestError if it does not finish."""
    with start_guest(options, command) as guest:
        return guest.wait()
