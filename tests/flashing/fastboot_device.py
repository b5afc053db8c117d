# SPDX-License-Identifier: BSD-3-Clause
"""A fastboot server on loopback, for the real client to talk to."""

import socket
import socketserver
import struct
import threading

from flashing.samples import MIB

_OUTSIDE_THE_TABLE = ("ptable", "xloader")


class UnpluggedError(Exception):
    pass


class Device(socketserver.TCPServer):
    """With `replies_left` set, the cable comes out before that reply."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Connection)
        self.address = f"tcp:127.0.0.1:{self.server_address[1]}"
        self.variables = {"product": "hikey960", "max-download-size": "134217728"}
        self.sizes = {"fastboot": 12 * MIB, "fip": 12 * MIB}
        self.written = {}
        self.connections = 0
        self.replies = 0
        self.replies_left = None
        self.hangs_on = None
        self.released = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    def close(self):
        self.released.set()
        self.shutdown()
        self.server_close()

    def shutdown_request(self, request):
        """A reset fails the client's read, as USB would. After a plain close it never ends."""
        request.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        request.close()

    def variable(self, name):
        partition = name.removeprefix("partition-size:")
        return hex(self.sizes[partition]) if partition in self.sizes else self.variables.get(name)


class _Connection(socketserver.StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self):
        self.server.connections += 1
        self.rfile.read(4)
        self.wfile.write(b"FB01")
        try:
            while command := self._receive():
                self._reply(self._obey(*command.decode().split(":", 1)))
        except (UnpluggedError, ConnectionError):
            pass

    def _receive(self):
        header = self.rfile.read(8)
        return self.rfile.read(struct.unpack(">Q", header)[0]) if len(header) == 8 else b""

    def _reply(self, text):
        device = self.server
        if device.replies_left is not None and device.replies >= device.replies_left:
            raise UnpluggedError
        device.replies += 1
        self.wfile.write(struct.pack(">Q", len(text)) + text.encode())

    def _obey(self, verb, argument=""):
        device = self.server
        if verb == "getvar":
            value = device.variable(argument)
            return "FAILunknown variable" if value is None else f"OKAY{value}"
        if verb == "download":
            self._reply(f"DATA{argument}")
            self.data = b""
            while len(self.data) < int(argument, 16) and (chunk := self._receive()):
                self.data += chunk
            return "OKAY"
        if verb == "flash" and argument == device.hangs_on:
            device.released.wait()
        elif verb == "flash" and argument in (*device.sizes, *_OUTSIDE_THE_TABLE):
            device.written[argument] = self.data
            return "OKAY"
        return "FAILrefused"
