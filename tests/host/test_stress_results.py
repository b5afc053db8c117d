# SPDX-License-Identifier: BSD-3-Clause
"""The host's verdicts on the stress set: each way in which a run can be wrong fails it."""

import pytest

from keel.options import BootOptions
from keel.stress import layers, runner
from keel.stress.results import Part

HEALTHY = {"tainted": "0", "mode": "el1", "locked": "1", "disabled_checks": "0", "refusals": "0"}


def read(*lines):
    part = Part("any")
    assert [part.take(line) for line in lines] == [False] * (len(lines) - 1) + [True]
    return part


def test_a_part_passes_fails_or_skips():
    assert read("fact pages 3", "end 0").facts == {"pages": "3"}
    assert read("end of the log", "end 0").result == "pass"
    assert read("skip no OP-TEE here", "end 0").skipped == "no OP-TEE here"
    assert read("pages is 0", "end 1").faults == ["pages is 0"]
    assert read("skip late", "end 137").result == "fail"


@pytest.mark.parametrize(
    ("here", "stock", "result"),
    [
        ({"a": "pass", "b": "fail"}, {"a": "pass", "b": "fail"}, "pass"),
        ({"a": "pass", "b": "fail"}, {"a": "pass", "b": "pass"}, "fail"),
        ({"a": "pass ok=1"}, {"a": "pass ok=2"}, "fail"),
        ({"a": "pass"}, {"a": "pass", "b": "pass"}, "fail"),
        ({"a": "fail"}, {"a": "fail"}, "fail"),
        ({}, {}, "fail"),
    ],
)
def test_cases_must_match_stock_and_some_must_pass(here, stock, result):
    part = Part("vm-selftests", cases=here)
    part.compare(stock)
    assert part.result == result


@pytest.mark.parametrize(
    ("facts", "console", "result"),
    [
        ({}, "Out of memory: Killed process 7", "pass"),
        ({"refusals": "1"}, "", "fail"),
        ({"tainted": "512"}, "", "fail"),
        ({"mode": "el2"}, "", "fail"),
        ({"disabled_checks": "2"}, "", "fail"),
        ({}, "[ 9.1] WARNING: CPU: 2 PID: 264", "fail"),
    ],
)
def test_health(facts, console, result):
    part = Part("health", facts=HEALTHY | facts)
    part.judge_health("el1", console)
    assert part.result == result


def test_every_script_is_a_part():
    assert {path.stem for path in (layers.SOURCES / "parts").iterdir()} == set(runner.PARTS)


def test_the_stock_kernel_is_consulted_on_a_board_with_no_firmware(
    monkeypatch, empty_cache, tmp_path
):
    (tmp_path / "Image").write_bytes(b"stock")
    monkeypatch.setattr(runner.ownkernel, "stock_image", lambda options: tmp_path / "Image")
    monkeypatch.setattr(runner.rootfs, "base_layers", lambda arch: [])
    monkeypatch.setattr(layers, "for_parts", lambda arch, parts: [])

    def boot(options, parts, scale, on_part, console=False):
        part = Part(parts[0], cases={"mremap": "pass" if options.mode == "off" else "fail"})
        on_part(part)
        return [part, Part("health")]

    monkeypatch.setattr(runner, "_boot", boot)
    options = BootOptions(board="xlnx-zcu102")
    part, _ = runner.run(options, ["vm-selftests"], "quick", lambda part: None, console=False)
    assert "mremap: fail, but under the stock kernel: pass" in part.faults
