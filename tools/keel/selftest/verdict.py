# SPDX-License-Identifier: BSD-3-Clause
"""What an attempt did with the protection on and off, and whether that is as it should be."""

from dataclasses import dataclass

STOCK = "stock"  # the control is the stock kernel
NO_CONTROL = "none"  # a check of Keel's own behaviour, which holds or fails
UNCOVERED = "uncovered"  # in place of a refusal: the threat model says that it succeeds
REFUSED_AT_LOCK = "refused-at-lock"
VERDICTS = ("passed", "failed", UNCOVERED, "skipped")


@dataclass(frozen=True)
class Attempt:
    name: str
    rule: str
    summary: str
    expects: str | None  # the refusal that must be logged
    control: str  # STOCK, NO_CONTROL, or the check that a test monitor leaves out
    slot: str | None  # the forbidden instruction that it needs in the kernel's text


@dataclass(frozen=True)
class Refusal:
    sequence: int
    rule: str
    name: str


@dataclass(frozen=True)
class Run:
    outcome: str
    detail: str
    refusals: tuple[Refusal, ...] = ()

    def __str__(self) -> str:
        return f"{self.outcome}: {self.detail}"


@dataclass(frozen=True)
class Finding:
    attempt: Attempt
    protected: Run | None  # None with --mode off
    unprotected: Run | None  # None if it has no control, or was skipped

    @property
    def problem(self) -> str | None:
        if self.protected and (problem := _protection_problem(self.attempt, self.protected)):
            return problem
        if self.unprotected is None:
            excused = self.attempt.control == NO_CONTROL or _is_skipped(self.protected)
            return None if excused else "its control did not run"
        if self.unprotected.outcome not in ("succeeded", "skipped"):
            return f"its control did not succeed, so it proves nothing ({self.unprotected})"
        return None

    @property
    def verdict(self) -> str:
        if self.problem:
            return "failed"
        if _is_skipped(self.protected) or _is_skipped(self.unprotected):
            return "skipped"
        return UNCOVERED if self.protected and self.attempt.expects == UNCOVERED else "passed"


def _is_skipped(run: Run | None) -> bool:
    return run is not None and run.outcome == "skipped"


def _protection_problem(attempt: Attempt, run: Run) -> str | None:
    if run.outcome == "skipped":
        return None
    if attempt.expects == UNCOVERED:
        return None if run.outcome == "succeeded" else f"listed as uncovered, but {run}"
    if attempt.control == NO_CONTROL:
        return None if run.outcome == "held" else str(run)
    if run.outcome == REFUSED_AT_LOCK:
        return None
    if run.outcome != "refused":
        return f"with the monitor on, it {run}"
    logged = [f"{refusal.rule} {refusal.name}" for refusal in run.refusals]
    wanted = f"{attempt.rule} {attempt.expects}"
    if attempt.expects and wanted not in logged:
        return f"the log should have {wanted}, and has {', '.join(logged) or 'nothing'}"
    return None
