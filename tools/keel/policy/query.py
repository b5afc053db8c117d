# SPDX-License-Identifier: BSD-3-Clause
"""The lines that `keel policy query` reads, and its answers."""

import re
from dataclasses import dataclass, field
from functools import lru_cache

from keel.policy.engine import Cause, Context, Engine

_IOCTL = re.compile(r"ioctl=(0[xX][0-9a-fA-F]{1,8})")
_SENTENCES = {
    "no-rule": "no rule allows it",
    "boolean": "a rule allows it only when {}",
    "constraint": "a constraint denies it: {}",
    "role": "no roleallow rule leads from the source's role to the target's",
    "module": "the bounds allow it, but the module's own types are not allowed it",
    "ioctl": "no allowx rule lists this command",
}


class QueryError(Exception):
    """A line that cannot be answered."""


@dataclass
class Answer:
    allowed: list[str] = field(default_factory=list)
    auditallow: list[str] = field(default_factory=list)
    dontaudit: list[str] = field(default_factory=list)
    permissive: bool = False
    denied: dict[str, list[Cause]] = field(default_factory=dict)

    def explanation(self) -> list[str]:
        """One line for each cause, with the permissions that it denies."""
        groups: dict[Cause, list[str]] = {}
        for permission, causes in self.denied.items():
            for cause in causes:
                groups.setdefault(cause, []).append(permission)
        lines = [
            f"denied {{ {' '.join(names)} }}: "
            + (f"for its bound {cause.bound}, " if cause.bound else "")
            + _SENTENCES[cause.kind].format(cause.detail)
            for cause, names in groups.items()
        ]
        if lines and self.permissive:
            lines.append("the source is permissive: denials are logged, not enforced")
        return lines


def _quote(word: str) -> str:
    return repr(word if len(word) <= 200 else f"{word[:200]}...")


class Session:
    def __init__(self, engine: Engine, *, why: bool) -> None:
        self._engine = engine
        self._why = why
        self._context = lru_cache(maxsize=1 << 16)(self._parse)
        self._names = lru_cache(maxsize=1 << 16)(engine.names)

    def _parse(self, text: str) -> Context:
        context = self._engine.parse(text)
        if context is None:
            form = "user:role:type:level" if self._engine.image.mls else "user:role:type"
            raise QueryError(f"{_quote(text)} is not a valid context ({form}) in this policy")
        return context

    def answer(self, words: list[str]) -> Answer:
        """`words` are two contexts, a class and, to ask about only some, permissions."""
        if len(words) < 3:
            raise QueryError("expected `scontext tcontext class [permission...]`")
        engine = self._engine
        source, target = self._context(words[0]), self._context(words[1])
        class_ = engine.class_number(words[2])
        if not class_:
            raise QueryError(f"the policy has no class {_quote(words[2])}")
        bits = engine.permissions(class_)
        asked = [word for word in words[3:] if word not in ("{", "}")]
        commands = {word: int(match[1], 16) for word in asked if (match := _IOCTL.fullmatch(word))}
        named = ["ioctl" if word in commands else word for word in asked]
        if unknown := [name for name in named if name not in bits]:
            raise QueryError(f"the class {words[2]} has no permission {_quote(unknown[0])}")

        wanted = sum({bits[name] for name in named}) or 0xFFFFFFFF
        decision = engine.decide(source, target, class_)
        answer = Answer(
            self._names(class_, decision.allowed & wanted),
            self._names(class_, decision.auditallow & wanted),
            self._names(class_, ~decision.auditdeny & wanted),
            decision.permissive,
        )
        if asked:
            answer.allowed = [
                word
                for word in asked
                if word in answer.allowed
                or (
                    word in commands and engine.allows_ioctl(source, target, class_, commands[word])
                )
            ]
        for word in (asked or bits) if self._why else ():
            bit = bits["ioctl" if word in commands else word]
            if not decision.allowed & bit:
                answer.denied[word] = engine.causes(source, target, class_, bit)
            elif word not in answer.allowed:
                answer.denied[word] = [Cause("ioctl", "", "")]
        return answer
