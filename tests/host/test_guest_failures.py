# SPDX-License-Identifier: BSD-3-Clause
"""How a console is judged, with a script in QEMU's place."""

import subprocess

import pytest

from keel import guest, process
from keel.loading import U_BOOT_FAILED
from keel.options import BootOptions


def failure_of(script, timeout=30):
    with (
        process.child(
            ["sh", "-c", script], stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        ) as qemu,
        pytest.raises(guest.GuestError) as failure,
    ):
        guest.Guest(qemu, None, BootOptions(timeout=timeout)).wait()
    return failure.value


@pytest.fixture(autouse=True)
def short_grace(monkeypatch):
    monkeypatch.setattr(guest, "LAST_WORDS_SECONDS", 0.1)


@pytest.mark.parametrize("prefix", ["", "(XEN) DOM1: "])
@pytest.mark.parametrize("then", ["exit", "sleep 100"])
def test_the_monitor_stops_the_boot_and_powers_off_or_parks(prefix, then):
    error = failure_of(f"echo before; echo '{prefix}keel: stopped: no EL2'; {then}")
    assert type(error) is guest.BootStoppedError
    assert error.reason == "no EL2"
    assert "| before" in error.cause


@pytest.mark.parametrize(
    ("line", "kind", "cause"),
    [
        ("[1.0] Kernel panic - not syncing: boom", guest.GuestPanicError, "panicked: boom"),
        ("(XEN) Panic on CPU 0:", guest.GuestPanicError, "Xen"),
        ("[1.0] Initramfs unpacking failed: write error", guest.GuestError, "unpacked"),
        (U_BOOT_FAILED, guest.GuestError, "boot failed"),
    ],
)
def test_a_fatal_line_ends_the_wait(line, kind, cause):
    error = failure_of(f"echo '{line}'; sleep 100")
    assert type(error) is kind
    assert cause in error.cause


@pytest.mark.parametrize("script", ["sleep 100", "yes flood"])
def test_a_hang_times_out_whether_silent_or_noisy(script):
    error = failure_of(script, timeout=0.2)
    assert type(error) is guest.GuestTimeoutError
    assert "did not start" in error.cause


def test_an_early_exit_shows_the_last_words():
    error = failure_of("printf 'qemu: no such machine' >&2")
    assert "powered off" in error.cause
    assert "| qemu: no such machine" in error.cause
