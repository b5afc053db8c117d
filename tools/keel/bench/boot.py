# SPDX-License-Identifier: BSD-3-Clause
"""Counts a boot's instructions, from power-on to the first instruction of bench/marker.c.

The guest's clock would include idle time, so a breakpoint stops QEMU and QEMU gives the count.
"""

import json
import socket
import struct
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from io import BufferedRWPair
from pathlib import Path

from keel import process, status
from keel.bench.suite import Measurement, require_clean_run
from keel.bench.workload import SOURCES
from keel.cpio import Archive
from keel.errors import KeelError, quote_tail
from keel.guest import BOOT_SECONDS
from keel.machine import prepare
from keel.options import BootOptions
from keel.programs import Program, build_layer

# Linked where no other program is, since a breakpoint knows no address spaces.
_MARKER = Program(
    "/bench/marker", (SOURCES / "marker.c",), ("-static", "-Wl,-Ttext-segment=0x36500000")
)
_ELF_ENTRY_OFFSET = 24
_THUMB = 1


@contextmanager
def _connect(path: Path, qemu: subprocess.Popen[bytes]) -> Iterator[BufferedRWPair]:
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(BOOT_SECONDS)
        while connection.connect_ex(str(path)) != 0:
            if qemu.poll() is not None:
                raise ConnectionError("QEMU has ended")
            time.sleep(0.02)
        with connection.makefile("rwb") as stream:
            yield stream


def _send_packet(gdb: BufferedRWPair, text: str) -> None:
    gdb.write(f"+${text}#{sum(text.encode()) % 256:02x}".encode())
    gdb.flush()


def _expect_packet(gdb: BufferedRWPair, start: bytes) -> None:
    received = b""
    while received[-3:-2] != b"#" and (byte := gdb.read(1)):
        received += byte
    if not received.partition(b"$")[2].startswith(start):
        raise ConnectionError("the machine stopped first")


def _instructions_so_far(qmp: BufferedRWPair) -> int:
    qmp.write(b'{"execute": "qmp_capabilities"}{"execute": "query-replay"}')
    qmp.flush()
    for line in qmp:
        if count := json.loads(line).get("return", {}).get("icount"):
            return int(count)
    raise ConnectionError("QEMU gave no count")


def _run_to(address: int, argv: list[str], gdb_socket: Path, console: Path) -> int:
    qmp_socket = gdb_socket.with_name("qmp")
    qmp_option = f"unix:{str(qmp_socket).replace(',', ',,')},server=on,wait=off"
    with (
        console.open("wb") as log,
        process.child([*argv, "-qmp", qmp_option], stdout=log, stderr=log) as qemu,
        _connect(gdb_socket, qemu) as gdb,
    ):
        _send_packet(gdb, f"Z1,{address:x},4")
        _expect_packet(gdb, b"OK")
        _send_packet(gdb, "c")
        _expect_packet(gdb, b"T05")
        with _connect(qmp_socket, qemu) as qmp:
            count = _instructions_so_far(qmp)
        _send_packet(gdb, "D")
        qemu.wait(BOOT_SECONDS)
    return count


def measure(options: BootOptions, *, whole_guest: bool) -> Measurement:
    """The marker is the whole guest's command, or else init and the only file there is."""
    layer = build_layer(options.architecture, "bench-marker", [_MARKER])
    marker = layer.with_name("marker")
    entry = struct.unpack_from("<I", marker.read_bytes(), _ELF_ENTRY_OFFSET)[0] & ~_THUMB
    policy = options.policy if whole_guest else None
    options = replace(options, gdb=True, layers=(*options.layers, layer), policy=policy)

    with tempfile.TemporaryDirectory(prefix="keel-") as name:
        folder = Path(name)
        machine = prepare(options, [_MARKER.destination], folder, shell=False)
        assert machine.gdb_socket
        if not whole_guest:
            archive = Archive()
            archive.add_path("/init", marker)
            archive.add_character_device("/dev/console", 5, 1)
            archive.write(Path(machine.argv[machine.argv.index("-initrd") + 1]))
        console = folder / "console"
        try:
            count = _run_to(entry, machine.argv, machine.gdb_socket, console)
        except (OSError, subprocess.TimeoutExpired) as error:
            raise KeelError(
                f"the timed boot in mode {options.mode} did not finish: {error}"
                + quote_tail(console.read_text(errors="replace")),
                f"try `keel run --release --mode {options.mode} --firmware none --console`",
            ) from error
        output = console.read_text(errors="replace").partition("marker reached")[2]

    require_clean_run(output, options.mode)
    counters = status.parse(output)
    entries = sum(int(value) for key, value in counters.items() if key.startswith("entries."))
    count -= int(counters.get("policy.hash_ns", 0))  # the stock kernel verifies nothing
    return Measurement((count,), entries, int(counters.get("tlb_invalidations", 0)))
