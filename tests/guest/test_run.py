# SPDX-License-Identifier: BSD-3-Clause
"""`keel run` on the stock kernel, so that a failure here is the tooling's."""

import os
import pty
import random
import re
import select
import signal
import socket
import subprocess
import termios
import time
from pathlib import Path

import pytest

from keel import rootfs
from keel.guest import run_guest, start_guest
from keel.options import BootOptions
from keel.paths import SOURCE_ROOT

RUN = ("run", "--mode", "off", "--timeout", "150")
QUICK = (*RUN, "--firmware", "none", "--cpus", "1")
AWKWARD = [
    "",
    " ",
    "a  b",
    "--",
    "--mode",
    "'",
    '"',
    "$HOME",
    "`x`;",
    "\\",
    "\n",
    "é",
    "\udcff",
    "*",
]


@pytest.fixture(scope="module", autouse=True)
def chain():
    """One boot through the whole chain, which also builds what the other tests need."""
    script = """
        python3 -c 'import sqlite3; print(*sqlite3.connect(":memory:").execute("select 6*7"))'
        sqlite3 :memory: 'select 6 * 8'
        bash -c 'echo $((7 ** 2))'
        stress-ng --fork 1 --fork-ops 5 --quiet && echo stressed
        nproc
        xtest -t regression 1004 | grep 'test case.* of which'
        cat /sys/devices/system/cpu/cpu*/cpuidle/state1/usage | grep -qv '^0$' && echo suspended
    """
    options = BootOptions(mode="off", layers=(rootfs.xtest_layer(),))
    return run_guest(options, ["sh", "-ec", script])


def test_the_chain_boots_in_order(chain):
    assert re.search(r"(?s)BL1.*BL2.*BL31.*U-Boot.*autoboot: +0.*Linux.*optee", chain.console)


def test_the_guests_programs_work(chain):
    expected = ["(42,)", "48", "49", "stressed", "4", "1 test case of which 0 failed", "suspended"]
    assert (chain.status, chain.stderr) == (0, b"")
    assert chain.stdout.decode().splitlines() == expected


@pytest.mark.parametrize("machine", [(), ("--under", "xen", "--cpus", "2")], ids=["direct", "xen"])
def test_arguments_files_output_and_status_arrive_intact(keel, tmp_path, machine):
    data = random.Random(5).randbytes(10_000)
    (tmp_path / "a, file").write_bytes(data)
    (tmp_path / "tree/sub").mkdir(parents=True)
    (tmp_path / "tree/sub/tool").write_text("#!/bin/sh\nprintf 'keel: stopped: no newline' >&2\n")
    (tmp_path / "tree/sub/tool").chmod(0o755)
    script = """
        while echo '<2>noise' >/dev/kmsg; do usleep 20000; done &
        printf '%s\\0' "$@"; cat '/a, file'; /tmp/tree/sub/tool
        grep -q 'x="a;b"' /proc/cmdline && exit 7
    """
    result = keel(
        *(*RUN, *machine, "--append", 'x="a;b"'),
        *("--add", tmp_path / "a, file", "--add", f"{tmp_path}/tree:/tmp"),
        *("--", "sh", "-c", script, "sh", *AWKWARD),
    )
    stderr = result.stderr.removeprefix(b"keel: fetching xen from Debian bookworm\n")
    assert (result.returncode, stderr) == (7, b"keel: stopped: no newline")
    assert result.stdout == b"".join(os.fsencode(word) + b"\0" for word in AWKWARD) + data


def test_an_unknown_command_and_no_network_when_warm(keel):
    result = keel(*QUICK, "--", "absent", KEEL_MIRROR="file:/absent")
    assert result.returncode == 127
    assert result.stderr == b"keel-relay: absent: No such file or directory\n"


def test_a_panic_is_reported(keel):
    result = keel(*QUICK, "--", "sh", "-c", "echo c >/proc/sysrq-trigger")
    assert (result.returncode, result.stdout) == (125, b"")
    assert re.fullmatch(
        rb"(?s)keel: error: .*panicked: sysrq triggered crash\n.*\| .*\nremedy: .*", result.stderr
    )


def test_a_hang_is_reported(keel):
    result = keel(*QUICK, "--timeout", "8", "--", "sleep", "1000")
    assert result.returncode == 125
    assert re.fullmatch(rb"(?s)keel: error: timed out.* 8 s\n.*\| .*\nremedy: .*", result.stderr)


def test_icount_repeats_exactly():
    options = BootOptions(mode="off", cpus=1, firmware="none", icount=True)
    clock = ["grep", "^now at", "/proc/timer_list"]
    first, second = (run_guest(options, clock).stdout for _ in range(2))
    assert first == second != b""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_leaves_no_qemu(tmp_path, number):
    with subprocess.Popen(
        [SOURCE_ROOT / "keel", *QUICK, "--console", "--", "sleep", "1000"],
        stdin=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        env=os.environ | {"TMPDIR": str(tmp_path)},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # noqa: PLW1509
    ) as keel:
        assert b"Booting Linux" in keel.stderr.readline()
        (qemu,) = subprocess_ids(keel.pid)
        ended = os.pidfd_open(qemu)
        keel.send_signal(number)
        keel.communicate(timeout=30)
    assert select.select([ended], [], [], 10)[0], "QEMU is still running"
    os.close(ended)
    if number != signal.SIGKILL:
        assert keel.returncode == 128 + number
        assert list(tmp_path.iterdir()) == []


def subprocess_ids(parent):
    for status in Path("/proc").glob("[0-9]*/status"):
        try:
            if f"\nPPid:\t{parent}\n" in status.read_text():
                yield int(status.parent.name)
        except OSError:
            continue


def test_gdb_finds_the_machine_paused():
    options = BootOptions(mode="off", cpus=1, firmware="none", gdb=True)
    with start_guest(options, ["true"]) as guest, socket.socket(socket.AF_UNIX) as stub:
        guest.poll(0.5)
        assert guest.console == ""
        stub.connect(str(guest.machine.gdb_socket))
        stub.sendall(b"$c#63")
        guest.poll(150)
        assert guest.wait().status == 0


def test_without_a_terminal_the_tour_ends_in_power_off(keel):
    result = keel(*QUICK, "--console")
    assert result.returncode == 0
    assert b"The stock kernel" in result.stdout
    assert result.stderr.endswith(b"reboot: Power down\n")


def test_with_a_terminal_the_tour_ends_in_a_shell():
    ours, theirs = pty.openpty()
    settings = termios.tcgetattr(theirs)

    def expect(text):
        seen, deadline = b"", time.monotonic() + 150
        while text not in seen:
            assert select.select([ours], [], [], max(deadline - time.monotonic(), 0))[0], seen
            seen += os.read(ours, 4096)

    keel = subprocess.Popen([SOURCE_ROOT / "keel", *QUICK], stdin=theirs, stdout=theirs)
    try:
        expect(b"bash-")
        # The program that answers is the one that waits, so Ctrl-C cannot come before it starts.
        os.write(ours, b"echo $((6 * 7)) | cat - /dev/tty\r")
        expect(b"42\r")
        os.write(ours, b"\x03")
        expect(b"bash-")
        os.write(ours, b"exit\r")
        expect(b"Power down")
        assert keel.wait(timeout=30) == 0
        assert termios.tcgetattr(theirs) == settings
    finally:
        keel.kill()
        keel.wait()
        os.close(ours)
        os.close(theirs)
