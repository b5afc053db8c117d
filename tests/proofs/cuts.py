# SPDX-License-Identifier: BSD-3-Clause
"""Induction over a loop, added to preprocessed C so that the trusted sources need no annotation.

`for (start; test; step) body` becomes: prove the invariant, forget all that the loop may change,
assume the invariant, and then either leave or run the body once and prove the invariant again.
"""

import re
from collections.abc import Iterator, Mapping

from keel.audit.proofs import Cut
from keel.errors import KeelError

_NOT_CODE = re.compile(r"""^#.*$|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])+'""", re.M)
_VARIABLE = r"(?<![\w.])(?<!->)([A-Za-z_]\w*)"
_CHANGES = (
    rf"{_VARIABLE}(?:\.\w+)*\s*(?:(?:[-+*/%|&^]|<<|>>)?=(?!=)|\+\+|--)",
    rf"(?:\+\+|--|[(,=]\s*&)\s*{_VARIABLE}\b(?!\s*(?:\[|->))",
)


def _past_bracket(code: str, start: int) -> int:
    depth = 0
    for found in re.finditer(r"[(){}]", code[start:]):
        depth += 1 if found[0] in "({" else -1
        if depth == 0:
            return start + found.end()
    raise ValueError("a bracket is not closed")


def _semicolons(code: str, start: int) -> Iterator[int]:
    """Those outside any bracket that opens after `start`."""
    while found := re.compile(r"[;({]").search(code, start):
        if found[0] == ";":
            yield found.start()
        start = found.end() if found[0] == ";" else _past_bracket(code, found.start())


def _past_statement(code: str, start: int) -> int:
    if re.compile(r"\s*\{").match(code, start):
        return _past_bracket(code, start)
    if re.compile(r"\s*do\b").match(code, start):
        raise ValueError("its body is a bare `do`")
    keyword = re.compile(r"\s*(for|while|if|switch)\b").match(code, start)
    if not keyword:
        return next(_semicolons(code, start)) + 1
    end = _past_statement(code, _past_bracket(code, start))
    otherwise = re.compile(r"\s*else\b").match(code, end) if keyword[1] == "if" else None
    return _past_statement(code, otherwise.end()) if otherwise else end


def _function(code: str, name: str) -> tuple[int, int]:
    for found in re.finditer(rf"\b{name}\s*\(", code):
        parameters_end = _past_bracket(code, found.start())
        if re.compile(r"\s*\{").match(code, parameters_end):
            return found.start(), _past_bracket(code, parameters_end)
    raise ValueError("the harness includes no such function")


def changed_variables(loop: str) -> list[str]:
    """Those that this text assigns or lends out, and does not itself declare."""
    names = {name for pattern in _CHANGES for name in re.findall(pattern, loop)}
    declared = re.findall(r"\b(?!else\b|return\b|do\b)\w+[\s*]+(\w+)\s*=(?!=)", loop)
    return sorted(names - set(declared))


def _forget(name: str, function: str) -> str:
    # A pointer that keeps its object is one that CBMC can still follow.
    if re.search(rf"\w\s+\*{name}\b", function):
        return f"{name} += ({{ long any; any; }});"
    return f"{name} = ({{ __typeof__({name}) any; any; }});"


def _insertions(code: str, name: str, cut: Cut) -> list[tuple[int, int, str]]:
    """Each is a place, the length of what goes from there, and what comes in its stead."""
    function, _, number = name.split()[0].partition(".")
    first, last = _function(code, function)
    loops = list(re.compile(r"\b(for|while)\s*\(").finditer(code, first, last))
    if int(number) >= len(loops):
        raise ValueError(f"{function} has {len(loops)} loops")
    loop = loops[int(number)]
    close = _past_bracket(code, loop.start()) - 1
    end = _past_statement(code, close + 1)
    is_for = loop[1] == "for"
    marks = _semicolons(code, loop.end())
    test, step = (next(marks) + 1, next(marks) + 1) if is_for else (loop.end(), close)
    forgotten = "".join(_forget(v, code[first:last]) for v in changed_variables(code[test:end]))
    head = (
        f"({{ {cut.holds}; {forgotten} forget({cut.changes});"
        f" assuming = 1; {cut.holds}; assuming = 0; }}),"
        + ("" if code[test:step].strip("; \t\n") else "1")
    )
    tail = f"({{ keeps(&before, {cut.changes}); {cut.holds}; __CPROVER_assume(0); }})"
    joint = ("," if code[step:close].strip() else "") if is_for else ";"
    return [
        (loop.start(), len(loop[1]), "{ struct state before = now; for"),
        (test, 0, head if is_for else f";{head}"),
        (close, 0, joint + tail),
        (end, 0, "}"),
    ]


def apply(text: str, cuts: Mapping[str, Cut]) -> str:
    """A name is `function.place`, counting its loops' keywords from 0, and then any remark."""
    code = _NOT_CODE.sub(lambda found: " " * len(found[0]), text)
    insertions = []
    for name, cut in cuts.items():
        try:
            insertions += _insertions(code, name, cut)
        except ValueError as error:
            raise KeelError(f"cannot cut {name}: {error}", "correct proofs.toml") from error
    for place, length, new in sorted(insertions, reverse=True):
        text = text[:place] + new + text[place + length :]
    return text
