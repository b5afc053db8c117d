# SPDX-License-Identifier: BSD-3-Clause
"""The one kind of failure that a user is meant to see."""


class KeelError(Exception):
    """What went wrong, and what to do about it."""

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(cause, remedy)
        self.cause = cause
        self.remedy = remedy

    def __str__(self) -> str:
        return f"{self.cause}\nremedy: {self.remedy}"


def quote_tail(text: str, lines: int = 25) -> str:
    """The end of a log, set off so that it can follow a cause."""
    kept = [line for line in text.splitlines() if line.strip()][-lines:]
    return "".join(f"\n  | {line}" for line in kept)
