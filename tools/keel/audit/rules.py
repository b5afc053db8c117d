# SPDX-License-Identifier: BSD-3-Clause
"""Each rule and its refusals: the lines that give them, their tests, and the rule's proofs."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from keel.audit.proofs import Proof
from keel.audit.sources import Source, without_comments
from keel.paths import SOURCE_ROOT

ABI = SOURCE_ROOT / "monitor" / "include" / "keel" / "abi.h"
THREAT_MODEL = SOURCE_ROOT / "docs" / "threat-model.md"

_TESTS = ("tests", "userspace/attempts", "kernel-hooks/linux/security/keel/selftest")
# These name refusals and provoke none.
_NOT_TESTS = ("tests/stored/", "tests/proofs/", "tests/mutation/")
_STATEMENT = re.compile(r"^\| R(\d+) \| (.*?) \| .*\|$", re.MULTILINE)
_DEFINITION = re.compile(r'X\((\w+), (\d+), \d+,[\s\\]*"(.*?)"\)')


@dataclass(frozen=True)
class Refusal:
    rule: int
    name: str
    meaning: str
    code: list[str]
    tests: list[str]
    proofs: list[str]


@dataclass(frozen=True)
class Rule:
    number: int
    statement: str
    code: list[str]
    tests: list[str]
    proofs: list[str]


def _tests_by_name() -> dict[str, set[str]]:
    files = defaultdict(set)
    for folder in _TESTS:
        for path in (SOURCE_ROOT / folder).rglob("*"):
            file = str(path.relative_to(SOURCE_ROOT))
            if path.is_file() and "__pycache__" not in file and not file.startswith(_NOT_TESTS):
                for name in _names(path.read_text(errors="replace")):
                    files[name].add(file)
    return files


def _names(text: str) -> set[str]:
    return set(re.findall(r"\b(?:KEEL_)?([A-Z][A-Z_0-9]+)\b", text))


def _code(path: Path) -> list[str]:
    return without_comments(path.read_text()).splitlines()


def _proofs_of(rule: int, proofs: Sequence[Proof]) -> list[str]:
    return [proof.name for proof in proofs if rule in proof.rules]


def list_refusals(sources: Sequence[Source], proofs: Sequence[Proof]) -> list[Refusal]:
    """Rule 0, a request that cannot be met, is no rule."""
    uses = defaultdict(list)
    for source in sources:
        for number, line in enumerate(_code(source.path), 1):
            for name in dict.fromkeys(re.findall(r"\bKEEL_(\w+)", line)):
                uses[name].append(f"{source.name}:{number}")
    tests = _tests_by_name()
    return [
        Refusal(
            int(rule), name, meaning, uses[name], sorted(tests[name]), _proofs_of(int(rule), proofs)
        )
        for name, rule, meaning in _DEFINITION.findall(ABI.read_text())
        if rule != "0"
    ]


def list_rules(refusals: Sequence[Refusal], proofs: Sequence[Proof]) -> list[Rule]:
    rules = []
    for number, statement in _STATEMENT.findall(THREAT_MODEL.read_text(encoding="utf-8")):
        own = [refusal for refusal in refusals if refusal.rule == int(number)]
        code = dict.fromkeys(line for refusal in own for line in refusal.code)
        tests = {test for refusal in own for test in refusal.tests}
        proved = _proofs_of(int(number), proofs)
        rules.append(Rule(int(number), statement, list(code), sorted(tests), proved))
    return rules
