# SPDX-License-Identifier: BSD-3-Clause
"""Just enough of gdb's remote protocol to run one CPU of QEMU."""

import re
import select
import socket
import struct
from dataclasses import dataclass
from pathlib import Path

PATIENCE_SECONDS = 180
_CHUNK = 1024
_CORE = {64: struct.Struct("<33QI"), 32: struct.Struct("<17I")}
_CPSR = 25
_PACKET = re.compile(rb"\$([^#]*)#..", re.DOTALL)


@dataclass
class Registers:
    x: list[int]  # the last is the link register
    sp: int
    pc: int
    pstate: int


class Stub:
    def __init__(self, path: Path, bits=64):
        self._bits = bits
        self._socket = socket.socket(socket.AF_UNIX)
        self._socket.settimeout(PATIENCE_SECONDS)
        self._socket.connect(str(path))
        self._unread = b""
        self._dump = path.with_name("memory.bin")
        self._thread = "1"
        self._document("target.xml")  # QEMU offers system registers only after this
        found = re.findall(
            r'name="(\w+)"[^>]*regnum="(\d+)"', self._document("system-registers.xml")
        )
        self._numbers = {name: int(number) for name, number in found}

    def close(self):
        self._socket.close()

    def _send(self, *packets):
        # Each acknowledges the last reply: a byte sent while the guest runs would stop it.
        framed = (f"+${packet}#{sum(packet.encode()) % 256:02x}" for packet in packets)
        self._socket.sendall("".join(framed).encode())

    def _receive(self, seconds=PATIENCE_SECONDS):
        while not (packet := _PACKET.search(self._unread)):
            if not select.select([self._socket], [], [], seconds)[0]:
                raise TimeoutError("QEMU's gdb stub does not answer")
            data = self._socket.recv(65536)
            if not data:
                raise ConnectionError("QEMU has ended")
            self._unread += data
        self._unread = self._unread[packet.end() :]
        return packet[1].decode()

    def _ask(self, *packets):
        self._send(*packets)
        replies = [self._receive() for _ in packets]
        for packet, reply in zip(packets, replies, strict=True):
            assert reply and not re.fullmatch(r"E\d\d", reply), f"{packet[:40]} gave {reply!r}"
        return replies

    def _document(self, name):
        text = ""
        while True:
            (reply,) = self._ask(f"qXfer:features:read:{name}:{len(text):x},{_CHUNK:x}")
            text += reply[1:]
            if reply.startswith("l"):
                return text

    def select(self, cpu):
        self._thread = f"{cpu + 1:x}"
        self._ask(f"Hg{self._thread}")

    def registers(self):
        *x, sp, pc, pstate = _CORE[self._bits].unpack_from(bytes.fromhex(self._ask("g")[0]))
        if self._bits == 32:  # SP comes before LR
            x[-1], sp = sp, x[-1]
        return Registers(x, sp, pc, pstate)

    def set_registers(self, *banks):
        """On ARMv7 each goes to the registers of the mode that it names. The last is left on."""
        packets = []
        for bank in banks:
            values = [*bank.x, bank.sp]
            if self._bits == 32:
                values[-2:] = bank.sp, bank.x[-1]
                packets.append(f"P{_CPSR:x}={struct.pack('<I', bank.pstate).hex()}")
            packets.append(f"G{_CORE[self._bits].pack(*values, bank.pc, bank.pstate).hex()}")
        self._ask(*packets)

    def bank(self, pstate):
        """ARMv7: changes to another mode, and returns its registers."""
        self._ask(f"P{_CPSR:x}={struct.pack('<I', pstate).hex()}")
        return self.registers()

    def system(self, *names):
        """System registers, which the stub can read but not write."""
        replies = self._ask(*(f"p{self._numbers[name]:x}" for name in names))
        return [int.from_bytes(bytes.fromhex(reply), "little") for reply in replies]

    def read(self, address, size):
        pieces = (f"m{address + at:x},{min(_CHUNK, size - at):x}" for at in range(0, size, _CHUNK))
        return bytes.fromhex("".join(self._ask(*pieces)))

    def write(self, address, data):
        """Writes even what the guest may only read."""
        for at in range(0, len(data), _CHUNK):
            piece = data[at : at + _CHUNK]
            self._ask(f"M{address + at:x},{len(piece):x}:{piece.hex()}")

    def read_physical(self, address, size):
        command = f'pmemsave {address:#x} {size:#x} "{self._dump}"'
        assert self._ask(f"qRcmd,{command.encode().hex()}") == ["OK"]
        return self._dump.read_bytes()

    def add_breakpoints(self, *addresses):
        self._ask(*(f"Z1,{address:x},4" for address in addresses))

    def remove_breakpoints(self, *addresses):
        self._ask(*(f"z1,{address:x},4" for address in addresses))

    def run_all_to(self, address):
        """Returns the CPU that got there."""
        self.add_breakpoints(address)
        (stop,) = self._ask("vCont;c")
        self.remove_breakpoints(address)
        return int(re.search(r"thread:(\w+)", stop)[1], 16) - 1

    def release(self):
        self._send("vCont;c")

    def run(self, seconds):
        """Runs only the selected CPU, to a breakpoint or for this long."""
        self._send(f"vCont;c:{self._thread}")
        try:
            self._receive(seconds)
        except TimeoutError:
            self._socket.sendall(b"\x03")
            self._receive()

    def step(self):
        """One instruction, past any breakpoint. A pending interrupt stays pending."""
        self._ask(f"vCont;s:{self._thread}")
