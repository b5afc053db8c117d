# SPDX-License-Identifier: BSD-3-Clause
"""From the first character to a full selftest, each step needing little beyond the one before."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from keel import machine, smoke
from keel.board import find_board
from keel.errors import KeelError
from keel.guest import run_guest
from keel.options import BootOptions
from keel.port.check import find_mistakes
from keel.schema import MistakesError
from keel.selftest.boots import run_selftest

STEPS = ("description", "console", "probe", "linux", "lock", "cpus", "selftest")


@dataclass(frozen=True)
class Outcome:
    step: str
    passed: bool
    detail: str
    remedy: str = ""


def climb(name: str, mode: str | None, last: str, timeout: float) -> Iterator[Outcome]:
    """Ends with the first step that fails."""
    ladder = _Ladder(name, mode, timeout)
    for step in STEPS[: STEPS.index(last) + 1]:
        action: Callable[[], str] = getattr(ladder, step)
        try:
            yield Outcome(step, True, action())
        except KeelError as error:
            yield Outcome(step, False, error.cause, error.remedy)
            return


@dataclass
class _Ladder:
    name: str
    mode: str | None
    timeout: float

    @cached_property
    def options(self) -> BootOptions:
        return replace(smoke.options_for(self.name, self.mode, {}), timeout=self.timeout)

    @cached_property
    def facts(self) -> dict[str, str]:
        return smoke.run_probe(self.options)

    def description(self) -> str:
        if mistakes := find_mistakes(find_board(self.name)):
            raise MistakesError(mistakes)
        return "no mistake"

    def console(self) -> str:
        if not self.facts:
            raise KeelError(
                "the probe printed nothing",
                "check the console's kind and base, and that RAM starts where `ram` says",
            )
        return "the probe speaks"

    def probe(self) -> str:
        found = self.facts.get("mode")
        if found is None:
            raise KeelError(f"the probe died after its {list(self.facts)[-1]} line", "check [tree]")
        if found not in ("el2", self.options.mode):
            remedy = 'write modes = ["el1"]' if found == "el1" else "mend that first"
            raise KeelError(f"the probe's choice of mode is {found}", remedy)
        return "; ".join(f"{topic} {self.facts[topic]}" for topic in ("CPU", "timer", "mode"))

    def linux(self) -> str:
        """Until this passes, the fault is in the tree or the kernel's drivers, and not Keel's."""
        result = run_guest(replace(self.options, mode="off"), ["nproc"])
        if result.stdout.split() != [b"%d" % self.options.cpus]:
            raise KeelError(
                f"the stock kernel did not start all {self.options.cpus} CPUs",
                "check `cpus`, and /psci in the tree",
            )
        return "the stock kernel runs a program"

    def lock(self) -> str:
        if run_guest(replace(self.options, cpus=1), ["keelctl", "status"]).status != 0:
            raise KeelError("the kernel found no monitor", "see `keel run --console`")
        return f"the monitor locks one CPU, in {self.options.mode} mode"

    def cpus(self) -> str:
        image, _ = machine.boot_image(self.options, machine.check_options(self.options))
        for check in smoke.smoke_test(self.options, image):
            if not check.passed:
                raise KeelError(f"{check.name}: {check.detail}", "see `keel run --console`")
        return f"{self.options.cpus} start, stop and restart under the monitor"

    def selftest(self) -> str:
        findings = run_selftest(replace(self.options, cpus=min(self.options.cpus, 2)))
        if failed := [finding.attempt.name for finding in findings if finding.problem]:
            raise KeelError(f"failed: {', '.join(failed)}", "`keel selftest NAME` says why")
        counts = Counter(finding.verdict for finding in findings)
        return ", ".join(f"{count} {verdict}" for verdict, count in counts.items())
