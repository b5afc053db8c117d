# SPDX-License-Identifier: BSD-3-Clause
"""A locked guest, stopped in a system call on its second CPU, and where things are in it."""

import itertools
import struct
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

from gate.stub import Stub
from keel import image, monitor, process, vmlinux
from keel.architecture import ARM64
from keel.board import DEFAULT_BOARD
from keel.guest import start_guest
from keel.options import BootOptions

# Not the first: its record is at offset zero, which would hide a missing index.
CPU = 1
PAGE = image.PAGE_SIZE
CALL_READ_COUNTER = 12
_ARMV7_NAMES = "", "TTBR0", "TTBR1"

# Two processes, each stopped in a system call that nothing else in the boot makes.
_COMMAND = ["busybox", "sh", "-c", f"times >/dev/null; taskset {1 << CPU} sync; echo survived"]


def symbols(program):
    return {symbol.name: symbol.address for symbol in vmlinux.symbols(program)}


def assemble(source, arch=ARM64):
    """The code, and its symbols' offsets."""
    with tempfile.TemporaryDirectory() as folder:
        text, program, binary = (Path(folder, name) for name in ("a.S", "a.o", "a.bin"))
        text.write_text(("" if arch is ARM64 else ".syntax unified; .arm\n") + source + "\n")
        process.output([arch.cc, "-c", text, "-o", program])
        process.output([arch.tool("objcopy"), "-O", "binary", program, binary])
        return binary.read_bytes(), symbols(program)


class Target:
    def __init__(self, guest, stub, mode, arch):
        self.arch = arch
        self.guest = guest
        self.stub = stub
        self.kernel = symbols(guest.machine.vmlinux)
        self._borrowed = []

        is_arm64 = arch is ARM64
        prefix, ttbr0, ttbr1 = ("__arm64_", "TTBR0_EL1", "TTBR1_EL1") if is_arm64 else _ARMV7_NAMES
        self.ttbr0 = ttbr0
        self.vectors = self.kernel["vectors" if is_arm64 else "keel_vectors"]
        stub.select(stub.run_all_to(self.kernel[f"{prefix}sys_times"]))
        (self.other_root,) = stub.system(ttbr0)
        assert stub.run_all_to(self.kernel[f"{prefix}sys_sync"]) == CPU
        # The other CPU stands still from now on, and must not do so holding a lock of the monitor.
        stub.select(1 - CPU)
        while stub.registers().pc < self.kernel["_text"]:
            stub.step()
        stub.select(CPU)
        self.stopped_at = stub.registers()
        self.own_root, kernel_root = stub.system(ttbr0, ttbr1)
        # On ARMv7 TTBR1 points at the last of the root's four tables.
        self._image_offset = self.kernel["swapper_pg_dir"] - kernel_root + (not is_arm64) * 4 * PAGE

        offsets = symbols(monitor.build(mode, testing=True, arch=arch) / "monitor.elf")
        base = self.physical(self.kernel["_text"]) - -(-offsets["monitor_end"] // 65536) * 65536
        base -= (not is_arm64) * image.ARMV7_TEXT_OFFSET
        assert stub.read_physical(base + offsets["manifest"], 8) == b"KEELMFNT"
        self.monitor = {name: base + offset for name, offset in offsets.items()}

        code, labels = assemble(Path(__file__).with_name(f"trampoline_{arch}.S").read_text(), arch)
        place = self.kernel[f"{prefix}sys_times"]
        self.borrow(place, code)
        self.labels = {name: place + offset for name, offset in labels.items()}

    def physical(self, address):
        return address - self._image_offset

    def borrow(self, address, data):
        self._borrowed.append((address, self.stub.read(address, len(data))))
        self.stub.write(address, data)

    def give_back(self):
        for address, data in reversed(self._borrowed):
            self.stub.write(address, data)

    def monitor_memory(self):
        """The (start, size) of every run of frames that the monitor counts as its own."""
        table, first, count = struct.unpack(
            "<3Q" if self.arch is ARM64 else "<I4x2Q",
            self.stub.read_physical(self.monitor["monitor"], 24),
        )
        states = struct.unpack(f"<{count}I", self.stub.read_physical(table, 4 * count))
        own = states[self.monitor["monitor_start"] // PAGE - first]
        runs, frame = [], first
        for state, group in itertools.groupby(states):
            length = len(list(group))
            if state == own:
                runs.append((frame * PAGE, length * PAGE))
            frame += length
        (published,) = struct.unpack("<16xQ", self.stub.read(self.kernel["keel_log"], 24))
        assert sum(size for _, size in runs) == published
        return runs


@contextmanager
def stopped_guest(mode, board=DEFAULT_BOARD):
    options = BootOptions(
        board=board, mode=mode, cpus=2, memory_mib=512, firmware="none", policy=None, gdb=True
    )
    arch = options.architecture
    with (
        start_guest(options, _COMMAND) as guest,
        closing(Stub(guest.machine.gdb_socket, arch.bits)) as stub,
    ):
        yield Target(guest, stub, mode, arch)
