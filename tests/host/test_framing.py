# SPDX-License-Identifier: BSD-3-Clause
"""The guest's own encoder, compiled for the host, against the decoder."""

import ctypes
import random
import subprocess
import tempfile

import pytest

from keel.errors import KeelError
from keel.framing import Decoder, Frame, Kind
from keel.rootfs import CFLAGS, GUEST_SOURCES


@pytest.fixture
def encode(tmp_path):
    """Each test loads its own copy, whose sequence starts at zero."""
    library = tmp_path / "frame.so"
    command = ["gcc", *CFLAGS, "-shared", "-fPIC", "-o", library, GUEST_SOURCES / "frame.c"]
    subprocess.run(command, check=True)
    send = ctypes.CDLL(str(library)).frame_send

    def encode(kind, data):
        with tempfile.TemporaryFile() as file:
            send(file.fileno(), ord(kind.value), data, ctypes.c_size_t(len(data)))
            file.seek(0)
            return file.readlines()

    return encode


def through_xen(stream):
    """Xen breaks lines at its buffer's size and puts a prefix before each."""
    lines = stream.splitlines(keepends=True)
    pieces = [line[at : at + 126] for line in lines for at in range(0, len(line), 126)]
    return b"".join(b"(XEN) DOM1: " + piece.rstrip(b"\r\n") + b"\r\n" for piece in pieces)


@pytest.mark.parametrize("xen", [False, True])
def test_output_survives_kernel_messages_at_any_point(encode, xen):
    rng = random.Random(3)
    sent = {Kind.STDOUT: b"", Kind.STDERR: b""}
    stream, messages = b"", []
    for _ in range(1000):
        kind, data = rng.choice(list(sent)), rng.randbytes(rng.randrange(200))
        sent[kind] += data
        for line in encode(kind, data):
            cuts = sorted(rng.choices(range(len(line)), k=rng.choice([0, 0, 1, 2, 3])))
            for start, end in zip([0, *cuts], [*cuts, None], strict=True):
                stream += line[start:end]
                if end is not None:
                    messages.append(f"[{len(messages)}] a@k;")
                    stream += messages[-1].encode() + b"\r\n"
    if xen:
        stream = through_xen(stream)

    decoder, items = Decoder(), []
    at = 0
    while at < len(stream):
        size = rng.randrange(1, 300)
        items += decoder.feed(stream[at : at + size])
        at += size
    frames = [item for item in items if isinstance(item, Frame)]
    for kind, data in sent.items():
        assert b"".join(frame.payload for frame in frames if frame.kind == kind) == data
    console = "".join(item for item in items if isinstance(item, str))
    assert all(message in console for message in messages)


def test_a_frame_in_the_middle_of_a_message(encode):
    (line,) = encode(Kind.EXITED, b"\x07")
    items = Decoder().feed(b"[1] half" + line + b" and half\r\n")
    assert items == [Frame(Kind.EXITED, b"\x07"), "[1] half", " and half"]


def test_frames_fit_xens_line_buffer(encode):
    assert max(map(len, encode(Kind.STDOUT, bytes(1000)))) < 126


def test_the_sequence_wraps(encode):
    lines = encode(Kind.STDOUT, bytes(75 * 66_000))
    assert len(Decoder().feed(b"".join(lines))) == len(lines) > 0x10000


def test_any_damaged_byte_is_reported_and_never_delivered(encode):
    first, second = encode(Kind.STDOUT, bytes(range(100)))
    for at in range(len(first) - 1):
        damaged = first[:at] + bytes([first[at] ^ 1]) + first[at + 1 :]
        with pytest.raises(KeelError, match="lost"):
            Decoder().feed(damaged + second)
