# SPDX-License-Identifier: BSD-3-Clause
"""Stops a machine at an address, and reads QEMU's count of the instructions executed so far.

That count covers every exception level and, unlike the guest's clock, stands still in idle.
"""

import json
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from keel.architecture import ARM64
from keel.errors import KeelError, quote_tail
from keel.guest import BOOT_SECONDS, Guest, power_on
from keel.machine import Machine
from keel.options import BootOptions

_THUMB = 1
_POLL_SECONDS = 0.2


class _Line:
    """One of QEMU's control sockets. While it waits, it watches the guest for a failure."""

    def __init__(self, connection: socket.socket, guest: Guest) -> None:
        self._connection = connection
        self._guest = guest
        self._received = b""

    def send(self, text: str) -> None:
        self._connection.sendall(text.encode())

    def read_to(self, end: bytes) -> bytes:
        deadline = time.monotonic() + BOOT_SECONDS
        while end not in self._received:
            try:
                chunk = self._connection.recv(65536)
            except TimeoutError:
                self._guest.poll()
                if self._guest.is_off or time.monotonic() > deadline:
                    raise
                continue
            if not chunk:
                raise ConnectionError("QEMU has ended")
            self._received += chunk
        text, _, self._received = self._received.partition(end)
        return text


class Stopwatch:
    def __init__(self, guest: Guest, gdb: _Line, qmp: _Line, options: BootOptions) -> None:
        self.guest = guest
        self.count = 0  # from power-on to the latest stop
        self._address: int | None = None  # of that stop
        self._gdb = gdb
        self._qmp = qmp
        self._link_register = (30, 8) if options.architecture is ARM64 else (14, 4)
        self._ask_qmp("qmp_capabilities")

    def run_to(self, address: int, what: str) -> int:
        """Gives `count`. `what` names the place, for an error."""
        place = f"1,{address & ~_THUMB:x},4"
        try:
            if address == self._address:  # as where Xen's guest starts at Xen's own address
                self._ask_gdb("s", "T05")
            self._address = address
            self._ask_gdb(f"Z{place}", "OK")
            self._ask_gdb("c", "T05")
            self._ask_gdb(f"z{place}", "OK")
            self.count = self._ask_qmp("query-replay")["icount"]
        except OSError as error:
            result = self.guest.wait()  # raises, unless the guest's command ran
            raise KeelError(
                f"the timed boot never reached {what}"
                + quote_tail(result.stderr.decode(errors="replace")),
                "see that `keel run` works, and that System.map belongs to the kernel",
            ) from error
        return self.count

    def time_call(self, address: int, what: str) -> int:
        """The instructions from the next call of a function to its return."""
        start = self.run_to(address, what)
        number, size = self._link_register
        registers = bytes.fromhex(self._ask_gdb("g"))
        caller = int.from_bytes(registers[number * size :][:size], "little")
        return self.run_to(caller, f"the end of {what}") - start

    def let_go(self) -> None:
        self._ask_gdb("D", "OK")

    def _ask_gdb(self, request: str, expected: str = "") -> str:
        self._gdb.send(f"+${request}#{sum(request.encode()) % 256:02x}")
        reply = self._gdb.read_to(b"#").partition(b"$")[2].decode()
        if not reply.startswith(expected):
            raise ConnectionError(f"QEMU answered {reply!r}")
        return reply

    def _ask_qmp(self, command: str) -> dict[str, int]:
        self._qmp.send(json.dumps({"execute": command}))
        while True:
            reply: dict[str, dict[str, int]] = json.loads(self._qmp.read_to(b"\n"))
            if "error" in reply:
                raise KeelError(f"QEMU refused {command}: {reply['error']}", "run `keel doctor`")
            if "return" in reply:
                return reply["return"]


@contextmanager
def _connect(path: Path, guest: Guest) -> Iterator[_Line]:
    with socket.socket(socket.AF_UNIX) as connection:
        while connection.connect_ex(str(path)) != 0:
            guest.poll(0.02)
            if guest.is_off:
                raise KeelError(
                    f"QEMU ended at once{quote_tail(guest.console)}", "run `keel doctor`"
                )
        connection.settimeout(_POLL_SECONDS)
        yield _Line(connection, guest)


@contextmanager
def start(machine: Machine, options: BootOptions) -> Iterator[Stopwatch]:
    """`machine` is made with `gdb`, so it waits at its first instruction."""
    assert machine.gdb_socket
    qmp_socket = machine.gdb_socket.with_name("qmp")
    qmp_option = f"unix:{str(qmp_socket).replace(',', ',,')},server=on,wait=off"
    machine = replace(machine, argv=[*machine.argv, "-qmp", qmp_option])
    with (
        power_on(machine, replace(options, gdb=False)) as guest,  # which keeps the time limits
        _connect(qmp_socket.with_name("gdb"), guest) as gdb,
        _connect(qmp_socket, guest) as qmp,
    ):
        yield Stopwatch(guest, gdb, qmp, options)
