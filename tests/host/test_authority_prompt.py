# SPDX-License-Identifier: BSD-3-Clause
"""The client's prompt, at a terminal and on a pipe."""

import os
import pty
import subprocess
import termios

import pytest

from keel import rootfs
from keel.paths import SOURCE_ROOT
from keel.policy import build

REFUSED = b"[a credential is one line of 1 to 255 bytes]\n"


@pytest.fixture(scope="module")
def prompt():
    sources = [SOURCE_ROOT / "tests/authority/prompt.c", rootfs.AUTHORITY_SOURCES / "client.c"]
    headers = [rootfs.AUTHORITY_SOURCES / "include", rootfs.MONITOR_INCLUDE]
    return build.program("prompt", sources, headers, [*rootfs.GUEST_INCLUDES, "-fsanitize=address"])


@pytest.mark.parametrize(("typed", "read"), [(b"secret\n", b"[secret]\n"), (b"sec\x03", REFUSED)])
def test_a_terminal_shows_nothing_typed_and_gets_its_echo_back(prompt, typed, read):
    ours, theirs = pty.openpty()
    command = ["setsid", "--wait", "--ctty", prompt]
    with subprocess.Popen(command, stdin=theirs, stdout=subprocess.PIPE) as child:
        assert os.read(ours, 100) == b"Credential: "
        os.write(ours, typed)
        assert child.communicate(timeout=30)[0] == read
    assert os.read(ours, 100) == b"\r\n"
    assert termios.tcgetattr(theirs)[3] & termios.ECHO
    os.close(ours)
    os.close(theirs)


@pytest.mark.parametrize(
    ("given", "read"),
    [
        (b"\xef\xbb\xbf two words \r\nnext\n", b"[ two words ]\n"),
        (b"unended", b"[unended]\n"),
        (b"x" * 255 + b"\r\n", b"[" + b"x" * 255 + b"]\n"),
        (b"x" * 256 + b"\n", REFUSED),
        (b"x" * 5000, REFUSED),
        (b"a\0b\n", REFUSED),
        (b"", REFUSED),
    ],
    ids=range(7),
)
def test_with_no_terminal_it_is_a_line_of_input(prompt, given, read):
    done = subprocess.run(
        [prompt], input=given, capture_output=True, start_new_session=True, check=True
    )
    assert done.stdout == read
