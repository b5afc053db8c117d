# SPDX-License-Identifier: BSD-3-Clause
"""The boot suite, by its counts: they repeat, whatever the host's speed."""

from dataclasses import replace

import pytest

from boot_suite import WITHIN, measure, options_for, run_unwatched
from keel.bench import records
from keel.bench.boot_guest import MARKER
from keel.layout import MIB


@pytest.fixture(scope="module")
def stock():
    return measure(options_for("stock"))


@pytest.fixture(scope="module")
def el1():
    return measure(options_for("el1"))


@pytest.fixture(scope="module")
def unwatched(tmp_path_factory):
    """The marker, then the same with one service after another ended."""
    kills = "".join(
        f"busybox killall {name}; busybox sleep 1; {MARKER}; "
        for name in ("zygote", "pm", "context-manager")
    )
    options = replace(options_for("el1"), firmware="chain")
    command = ["sh", "-c", f"{MARKER}; {MARKER}; {kills}"]
    return run_unwatched(options, command, tmp_path_factory.mktemp("boot"))


def test_the_headline_is_its_stages_and_nothing_else(el1):
    assert el1["boot"].median == sum(el1[row].median for row in WITHIN)
    for row in (*WITHIN, "tf-a", "op-tee", "u-boot", "unpack", "hash"):
        assert el1[row].median > 100_000, row


def test_what_keel_does_not_touch_counts_the_same(stock, el1):
    for row in ("tf-a", "op-tee", "u-boot", "unpack", "kernel"):
        assert el1[row].median == pytest.approx(stock[row].median, rel=0.05), row


def test_only_keel_has_a_monitor_and_hashes(stock, el1):
    assert {"monitor", "hash", "memory"} & set(stock) == set()
    assert stock["boot"].entries is None
    assert el1["boot"].entries > el1["boot"].monitor_invalidations > 0
    assert stock["boot"].kernel_invalidations > 0
    assert el1["lock"].median > 10 * stock["lock"].median


def test_the_monitors_memory_is_apart_from_the_policy_and_the_vault(el1):
    ram = options_for("el1").memory_mib * MIB
    frame_table = ram // 4096 * 4
    assert frame_table < el1["memory"].median < 0.005 * ram
    assert el1["memory-share"].median == 100 * el1["memory"].median / ram
    assert el1["memory-policy"].median > 2 * MIB  # two images
    assert el1["memory-vault"].median == 8 * MIB


def test_the_guests_own_clock_agrees_with_the_count(el1, unwatched):
    (run,) = records.read_log(unwatched.stdout.decode()).runs
    seen = {row: taken.median for row, taken in run.measurements("nanoseconds").items()}
    for row in ("unpack", "hash"):  # which hold no idle time
        assert seen[row] == pytest.approx(el1[row].median, rel=0.05)
    parts = ("reset-to-clock", "clock-to-init", "init-to-answer")
    assert seen["reset-to-answer"] == sum(seen[row] for row in parts)
    assert seen["reset-to-clock"] > sum(el1[row].median for row in ("tf-a", "op-tee", "u-boot"))
    assert seen["init-to-answer"] > el1["services"].median * 0.95


def test_a_boot_is_timed_once_and_only_if_each_service_answers(unwatched):
    again, zygote, installer, manager = unwatched.stderr.decode().splitlines()
    assert "timed already" in again
    assert "/run/zygote" in zygote
    assert "/run/installer" in installer
    assert "the context manager does not answer" in manager
