# SPDX-License-Identifier: BSD-3-Clause
"""Reads what bench/stress/run.sh prints, and judges what the guest cannot judge for itself."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from keel import status

_KERNEL_COMPLAINT = re.compile(
    r"WARNING: |BUG: |kernel BUG at|Internal error: |Unable to handle kernel|keel: refused"
    r"|avc: +denied|keel: denied"
)


@dataclass
class Part:
    name: str
    skipped: str | None = None  # the reason
    faults: list[str] = field(default_factory=list)
    facts: dict[str, str] = field(default_factory=dict)
    cases: dict[str, str] = field(default_factory=dict)  # outcomes, to hold against stock's
    output: list[str] = field(default_factory=list)
    seconds: float = 0

    @property
    def result(self) -> str:
        return "fail" if self.faults else "skip" if self.skipped else "pass"

    def take(self, line: str) -> bool:
        """Take in one line of this part's. True if it was the last."""
        match line.split(" ", 2):
            case ["end", code] if code.isdecimal():
                if code != "0":
                    self.faults.append(self.output[-1] if self.output else f"status {code}")
                return True
            case ["fact", key, value]:
                self.facts[key] = value
            case ["case", name, outcome]:
                self.cases[name] = outcome
            case ["skip", *reason] if reason:
                self.skipped = " ".join(reason)
            case _:
                self.output.append(line)
        return False

    def compare(self, stock: Mapping[str, str]) -> None:
        for name in sorted({*self.cases, *stock}):
            here, there = self.cases.get(name, "absent"), stock.get(name, "absent")
            if here != there:
                self.faults.append(f"{name}: {here}, but under the stock kernel: {there}")
        if not self.skipped and not any(o.startswith("pass") for o in self.cases.values()):
            self.faults.append("no case passed")

    def judge_health(self, mode: str, console: str) -> None:
        """For the last part, whose facts are the kernel's taint and the monitor's status."""
        self.faults += status.faults(self.facts, mode)
        if self.facts.get("tainted") != "0":
            self.faults.append(f"the kernel's taint is {self.facts.get('tainted', 'unknown')}")
        complaints = [line for line in console.splitlines() if _KERNEL_COMPLAINT.search(line)]
        self.faults += complaints[:10]
        shown = ("tainted", "locked", "refusals", "cpus_covered")
        self.facts = {key: value for key, value in self.facts.items() if key in shown}
