# SPDX-License-Identifier: BSD-3-Clause
"""The proofs' declarations and the loop cutter. tests/full/test_proofs.py runs CBMC."""

import re

import pytest

from keel.audit import proofs, rules
from keel.errors import KeelError
from keel.paths import SOURCE_ROOT
from proofs import cuts, runner

DECLARED = proofs.load()


def test_every_call_is_proved_or_listed_as_not_proved():
    calls = set(re.findall(r"\tKEEL_CALL_(\w+) = ", rules.ABI.read_text()))
    covered = {call for proof in DECLARED.proofs for call in proof.calls}
    assert covered | set(DECLARED.not_proved) == calls


def test_declarations_fit_the_tree():
    numbers = {rule.number for rule in rules.list_rules([], [])}
    for proof in DECLARED.proofs:
        assert proof.claim and proof.bounds and set(proof.rules) <= numbers, proof.name
        assert (SOURCE_ROOT / proof.harness).is_file()
        for fault in proof.faults:
            assert runner.with_fault(fault) != (SOURCE_ROOT / fault.file).read_text()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("version = 2", "version is not 1"),
        ("version = 1\n[proof.a]\nharness = 'a.c'\nentry = 'a'", "claim"),
        ("version = 1\n[proof.a]\nharness = 'a.c'\nunwnid = 2", "unwnid"),
        ("version = 1\n[proof.a]\nharness = 'a.c'\ncuts = ['f.0']", "cuts"),
    ],
)
def test_a_bad_declaration_is_refused_by_name(tmp_path, text, cause):
    (tmp_path / "part").mkdir()
    (tmp_path / "part/proofs.toml").write_text(text)
    with pytest.raises(KeelError, match=cause):
        proofs.load(tmp_path)


@pytest.mark.parametrize(
    ("loop", "changed"),
    [
        ("i < n; i++) sum += a[i];", ["i", "sum"]),
        ("; --left) { int own = 1; own <<= 1; mask >>= own; }", ["left", "mask"]),
        ("step(&walk);) if (a == b || a <= c || a != d) reply.status = 1;", ["reply", "walk"]),
        (";) { if (x) y = 1; else z = 2; }", ["y", "z"]),
        (";) { use(&list[0], &p->word); p->word = a & b; }", []),
    ],
)
def test_a_cut_forgets_each_variable_that_its_loop_changes(loop, changed):
    assert cuts.changed_variables(loop) == changed


def test_a_cut_needs_its_loop():
    with pytest.raises(KeelError, match="f has 1 loops"):
        cuts.apply('void f(void) { while (g("for (")) {} }', {"f.1": proofs.Cut()})
