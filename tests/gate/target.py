# SPDX-License-Identifier: BSD-3-Clause
"""A locked guest, stopped in a system call on its second CPU, and where things are in it."""

import itertools
import struct
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

from gate.stub import Stub
from keel import image, monitor, process, toolchain, vmlinux
from keel.guest import start_guest
from keel.options import BootOptions

# Not the first: its record is at offset zero, which would hide a missing index.
CPU = 1
PAGE = image.PAGE_SIZE
CALL_READ_COUNTER = 12

# Two processes, each stopped in a system call that nothing else in the boot makes.
_COMMAND = ["busybox", "sh", "-c", f"times >/dev/null; taskset {1 << CPU} sync; echo survived"]


def symbols(program):
    return {symbol.name: symbol.address for symbol in vmlinux.symbols(program)}


def assemble(source):
    """The code, and its symbols' offsets."""
    with tempfile.TemporaryDirectory() as folder:
        text, program, binary = (Path(folder, name) for name in ("a.S", "a.o", "a.bin"))
        text.write_text(source + "\n")
        process.output([toolchain.CC, "-c", text, "-o", program])
        process.output([f"{toolchain.CROSS_COMPILE}objcopy", "-O", "binary", program, binary])
        return binary.read_bytes(), symbols(program)


class Target:
    def __init__(self, guest, stub, mode):
        self.guest = guest
        self.stub = stub
        self.kernel = symbols(guest.machine.vmlinux)
        self._borrowed = []

        stub.select(stub.run_all_to(self.kernel["__arm64_sys_times"]))
        (self.other_root,) = stub.system("TTBR0_EL1")
        assert stub.run_all_to(self.kernel["__arm64_sys_sync"]) == CPU
        # The other CPU stands still from now on, and must not do so holding a lock of the monitor.
        stub.select(1 - CPU)
        while stub.registers().pc < self.kernel["_text"]:
            stub.step()
        stub.select(CPU)
        self.stopped_at = stub.registers()
        self.own_root, self.tpidr, kernel_root = stub.system("TTBR0_EL1", "TPIDR_EL1", "TTBR1_EL1")
        self._image_offset = self.kernel["swapper_pg_dir"] - kernel_root

        offsets = symbols(monitor.build(mode, testing=True) / "monitor.elf")
        base = self.physical(self.kernel["_text"]) - -(-offsets["monitor_end"] // 65536) * 65536
        assert stub.read_physical(base + offsets["manifest"], 8) == b"KEELMFNT"
        self.monitor = {name: base + offset for name, offset in offsets.items()}

        code, labels = assemble(Path(__file__).with_name("trampoline.S").read_text())
        place = self.kernel["__arm64_sys_times"]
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
            "<3Q", self.stub.read_physical(self.monitor["monitor"], 24)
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
def stopped_guest(mode):
    options = BootOptions(mode=mode, cpus=2, memory_mib=512, firmware="none", policy=None, gdb=True)
    with start_guest(options, _COMMAND) as guest, closing(Stub(guest.machine.gdb_socket)) as stub:
        yield Target(guest, stub, mode)
