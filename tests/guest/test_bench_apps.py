# SPDX-License-Identifier: BSD-3-Clause
"""What the suite `app` and the harness claim to measure. The counts ignore the host's speed."""

from dataclasses import replace

import pytest

from keel import rootfs
from keel.bench import workload
from keel.bench.suite import Request, all_suites, counting_options
from keel.board import DEFAULT_BOARD
from keel.errors import KeelError
from keel.guest import run_guest
from keel.initramfs import GuestFile
from targets import ARMV7_BOARD


def counting(board=DEFAULT_BOARD, **changes):
    options = counting_options(board, "el2", aslr=False, testing=True)
    return replace(options, policy=rootfs.POLICY_SOURCES, **changes)


def measure(options, rows, command=()):
    return all_suites()["app"].measure(Request(options, rows, 1, False, command))


def test_cold_is_colder_than_warm_and_leaves_nothing_cold():
    rows = measure(counting(), ["tiny-cold", "tiny-warm", "tiny-zygote", "curl-warm"])
    warm, cold = rows["tiny-warm"], rows["tiny-cold"]
    assert cold.median > 2 * warm.median
    assert cold.entries > warm.entries + 10
    assert warm.median < rows["tiny-zygote"].median < rows["curl-warm"].median


def test_the_users_arguments_stay_text(tmp_path):
    """The script fails unless it gets them as they are. Its sleep is left out of the count."""
    words = ["$(reboot) `x`; '\"", "", "--cycles", "a\nb *"]
    script = tmp_path / "my program"
    script.write_text('#!/bin/sh\nsleep 1; printf "%s\\0" "$@" | cmp - /expected\n')
    script.chmod(0o755)
    (tmp_path / "expected").write_text("".join(f"{word}\0" for word in words))
    options = counting(files=(GuestFile(script), GuestFile(tmp_path / "expected")))
    rows = measure(options, ["own-warm", "own-cold"], ["/my program", *words])
    assert rows["own-warm"].median < rows["own-cold"].median < 1e8
    assert rows["own-warm"].wall[0] > 1e9


def test_a_command_that_fails_is_not_measured():
    with pytest.raises(KeelError, match=r"(?s)\?\[2Jno luck.*sh ended with status 3.*keel run"):
        measure(counting(), ["own-warm"], ["sh", "-c", "printf '\\033[2Jno luck\\n' >&2; exit 3"])


def fault_with_cycles(board):
    (job,) = all_suites()["micro"].jobs(counting(board))
    options = counting(board, layers=tuple(job.layers))
    result = run_guest(options, [job.program, "--cycles", "1", "fault"])
    (sample,) = workload.read_run(result.stdout.decode(), options).samples["fault"]
    return sample, result.stderr.decode()


def test_the_pmu_counts_the_monitors_cycles_too():
    """QEMU's PMU obeys the filters and takes a nanosecond for a cycle. EL2 has over 3% of them."""
    sample, _ = fault_with_cycles(DEFAULT_BOARD)
    assert sample.cycles == pytest.approx(sample.nanoseconds, rel=0.005)


def test_a_machine_with_no_pmu_still_gives_times():
    """QEMU's device tree for ARMv7 names none."""
    sample, remarks = fault_with_cycles(ARMV7_BOARD)
    assert sample.nanoseconds > 0 and sample.cycles is None
    assert "no cycles are counted" in remarks
