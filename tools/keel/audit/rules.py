# SPDX-License-Identifier: BSD-3-Clause
"""Each rule's refusals, with the lines that give them and the tests and proofs that name them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from keel.audit.sources import Source, without_comments
from keel.paths import SOURCE_ROOT

ABI = SOURCE_ROOT / "monitor" / "include" / "keel" / "abi.h"

_TESTS = ("tests", "userspace/attempts", "kernel-hooks/linux/security/keel/selftest")
_PROOFS = ("proofs",)
_DEFINITION = re.compile(r'X\((\w+), (\d+), \d+,[\s\\]*"(.*?)"\)')


@dataclass(frozen=True)
class Refusal:
    rule: int
    name: str
    meaning: str
    code: list[str]
    tests: list[str]
    proofs: list[str]


def _mentions(folders: Iterable[str]) -> dict[str, set[str]]:
    files = defaultdict(set)
    for folder in folders:
        for path in (SOURCE_ROOT / folder).rglob("*"):
            if path.is_file() and "__pycache__" not in path.parts:
                for name in _names(path.read_text(errors="replace")):
                    files[name].add(str(path.relative_to(SOURCE_ROOT)))
    return files


def _names(text: str) -> set[str]:
    return set(re.findall(r"\b(?:KEEL_)?([A-Z][A-Z_0-9]+)\b", text))


def _code(path: Path) -> list[str]:
    return without_comments(path.read_text()).splitlines()


def list_refusals(sources: Sequence[Source]) -> list[Refusal]:
    """Rule 0, a request that cannot be met, is no rule."""
    uses = defaultdict(list)
    for source in sources:
        for number, line in enumerate(_code(source.path), 1):
            for name in dict.fromkeys(re.findall(r"\bKEEL_(\w+)", line)):
                uses[name].append(f"{source.name}:{number}")
    tests, proofs = _mentions(_TESTS), _mentions(_PROOFS)
    return [
        Refusal(int(rule), name, meaning, uses[name], sorted(tests[name]), sorted(proofs[name]))
        for name, rule, meaning in _DEFINITION.findall(ABI.read_text())
        if rule != "0"
    ]
