# SPDX-License-Identifier: BSD-3-Clause
"""What `keel selftest` counts as a pass, and what it refuses to start."""

import struct
from dataclasses import fields, replace

import pytest

from keel import cli, image
from keel.selftest.verdict import Attempt, Finding, Refusal, Run

ATTEMPT = Attempt("alias", "R2", "", "TABLE_ACCESS", "stock", None)
UNCOVERED = replace(ATTEMPT, expects="uncovered")
CHECK = replace(ATTEMPT, expects=None, control="none")
SUCCEEDED, SKIPPED, FAILED = (Run(outcome, "") for outcome in ("succeeded", "skipped", "failed"))
REFUSED = Run("refused", "", (Refusal(1, "R2", "TABLE_ACCESS"),))


@pytest.mark.parametrize(
    ("attempt", "protected", "unprotected", "verdict"),
    [
        (ATTEMPT, REFUSED, SUCCEEDED, "passed"),
        (ATTEMPT, Run("refused-at-lock", ""), SUCCEEDED, "passed"),
        (replace(ATTEMPT, expects=None), Run("refused", ""), SUCCEEDED, "passed"),
        (ATTEMPT, replace(REFUSED, outcome="succeeded"), SUCCEEDED, "failed"),
        (ATTEMPT, replace(REFUSED, outcome="held"), SUCCEEDED, "failed"),
        (ATTEMPT, Run("unplanted", ""), SUCCEEDED, "failed"),
        (ATTEMPT, Run("refused", ""), SUCCEEDED, "failed"),
        (replace(ATTEMPT, rule="R4"), REFUSED, SUCCEEDED, "failed"),
        (replace(ATTEMPT, expects="LIVE_ENTRY"), REFUSED, SUCCEEDED, "failed"),
        (ATTEMPT, REFUSED, REFUSED, "failed"),
        (ATTEMPT, REFUSED, FAILED, "failed"),
        (ATTEMPT, REFUSED, None, "failed"),
        (ATTEMPT, SUCCEEDED, SKIPPED, "failed"),
        (ATTEMPT, REFUSED, SKIPPED, "skipped"),
        (ATTEMPT, SKIPPED, None, "skipped"),
        (ATTEMPT, None, SUCCEEDED, "passed"),
        (ATTEMPT, None, REFUSED, "failed"),
        (UNCOVERED, SUCCEEDED, SUCCEEDED, "uncovered"),
        (UNCOVERED, REFUSED, SUCCEEDED, "failed"),
        (CHECK, Run("held", ""), None, "passed"),
        (CHECK, FAILED, None, "failed"),
        (CHECK, None, SKIPPED, "skipped"),
        (CHECK, None, FAILED, "failed"),
    ],
)
def test_verdict(attempt, protected, unprotected, verdict):
    finding = Finding(attempt, protected, unprotected)
    assert finding.verdict == verdict
    assert bool(finding.problem) == (verdict == "failed")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("selftest --release", "no test code"),
        ("selftest --gdb", "several boots"),
        ("selftest --cpus 5", "at most 4 CPUs"),
        ("selftest --kernel stock", "stock was not built for Keel"),
        ("selftest --mode off --kernel keel", "keel was built for Keel"),
        ("run --mode off --kernel keel", "keel was built for Keel"),
    ],
)
def test_a_mistake_is_named_before_any_build(
    arguments, cause, empty_cache, tmp_path, monkeypatch, capsys
):
    header = struct.pack("<8xQQQ24x4s4x", 0, 4096, 0xA, b"ARM\x64")
    layout = image.Layout(*(1 for _ in fields(image.Layout)))
    (tmp_path / "stock").write_bytes(header + bytes(4096))
    (tmp_path / "keel").write_bytes(header + layout.pack())
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    assert cli.main(arguments.split()) == 125
    first, last = capsys.readouterr().err.splitlines()
    assert cause in first
    assert last.startswith("remedy: ")
    assert not empty_cache.exists()
