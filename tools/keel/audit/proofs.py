# SPDX-License-Identifier: BSD-3-Clause
"""What each proof declares of itself, in tests/proofs/*/proofs.toml. See docs/proofs.md."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from keel.errors import KeelError
from keel.paths import SOURCE_ROOT

FOLDER = SOURCE_ROOT / "tests" / "proofs"
VERSION = 1


@dataclass(frozen=True)
class Fault:
    """A change to the trusted code that its proof must notice."""

    name: str
    file: str
    old: str
    new: str


@dataclass(frozen=True)
class Cut:
    """A loop's invariant, as a C statement, and the parts of the state that it changes."""

    holds: str = ""
    changes: str = "0"


@dataclass(frozen=True)
class Proof:
    name: str
    claim: str
    bounds: str
    harness: str
    entry: str
    calls: list[str] = field(default_factory=list)
    rules: list[int] = field(default_factory=list)
    architectures: list[str] = field(default_factory=lambda: ["arm64"])
    sources: list[str] = field(default_factory=list)
    includes: list[str] = field(default_factory=list)
    defines: list[str] = field(default_factory=list)
    capacities: dict[str, int | str] = field(default_factory=dict)  # macros, and smaller values
    scattered: list[str] = field(default_factory=list)  # arrays that are indexed by NAME_at()
    replace: dict[str, str] = field(default_factory=dict)
    unwind: int = 1
    loops: dict[str, int] = field(default_factory=dict)
    cuts: dict[str, Cut] = field(default_factory=dict)
    options: list[str] = field(default_factory=list)
    solver: str = "minisat"
    seconds: int = 300
    faults: list[Fault] = field(default_factory=list)


@dataclass(frozen=True)
class Declarations:
    proofs: list[Proof]
    not_proved: dict[str, str]  # a call, and why

    def of_call(self, call: str) -> list[str]:
        return [proof.name for proof in self.proofs if call in proof.calls]


def _proof(folder: Path, name: str, tables: dict[str, Any]) -> Proof:
    defaults, own = tables.get("defaults", {}), tables["proof"][name]
    keys = defaults | own
    for merged in ("capacities", "replace", "loops"):
        keys[merged] = defaults.get(merged, {}) | own.get(merged, {})
    keys["harness"] = f"tests/proofs/{folder.name}/{keys['harness']}"
    keys["faults"] = [Fault(**fault) for fault in keys.get("faults", [])]
    keys["cuts"] = {loop: Cut(**tables["cuts"][loop]) for loop in keys.get("cuts", [])}
    return Proof(name=f"{folder.name}/{name}", **keys)


def load(root: Path = FOLDER) -> Declarations:
    found = Declarations([], {})
    for path in sorted(root.glob("*/proofs.toml")):
        try:
            tables = tomllib.loads(path.read_text(encoding="utf-8-sig"))
            if tables["version"] != VERSION:
                raise ValueError(f"its version is not {VERSION}")
            found.proofs.extend(_proof(path.parent, n, tables) for n in tables.get("proof", {}))
            found.not_proved.update(tables.get("not_proved", {}))
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise KeelError(
                f"{path} does not declare proofs: {error}", "correct it; see docs/proofs.md"
            ) from error
    return found
