# SPDX-License-Identifier: BSD-3-Clause
"""Anchored edits to a kernel's source. docs/kernels.md describes the format.

An edit only ever adds lines, and marks each, so deleting the marked lines undoes it exactly.
"""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from keel.errors import KeelError

FORMAT_VERSION = 1
_MARKS = (" /* keel hook */\n", " # keel hook\n")
_PREPROCESSED = (".c", ".h", ".S")

Span = tuple[int, int]  # a first line, and the line after the last
Insertion = tuple[int, list[str]]  # lines to add before the numbered one


@dataclass(frozen=True)
class Edit:
    file: str
    why: str
    within: str = ""
    at: str = ""
    guard: str = "CONFIG_KEEL"
    swap: dict[str, str] = field(default_factory=dict)
    prologue: str | None = None
    before: str | None = None
    after: str | None = None
    instead: str | None = None
    append: str | None = None

    def __str__(self) -> str:
        anchors = [self.within, self.at, *self.swap]
        return f"{self.file}: {', '.join(filter(None, anchors)) or 'end of file'}"


def load(path: Path) -> list[Edit]:
    try:
        document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        if document.get("version") != FORMAT_VERSION:
            raise ValueError(f"its version is not {FORMAT_VERSION}")
        return [Edit(**table) for table in document.get("edit", [])]
    except (ValueError, TypeError) as error:
        raise KeelError(f"{path}: {error}", "see docs/kernels.md for the format") from error


def _split(text: str) -> list[str]:
    """Unlike splitlines, this leaves form feeds within their lines."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def detach(text: str) -> str:
    return "".join(line for line in _split(text) if not line.endswith(_MARKS))


def _find(lines: Sequence[str], pattern: str, start: int, end: int | None = None) -> int | None:
    search = re.compile(pattern).search
    numbers = range(start, len(lines) if end is None else end)
    return next((number for number in numbers if search(lines[number])), None)


def _bodies(lines: Sequence[str], name: str) -> Iterator[Span]:
    """The lines between the braces, or the assembler's brackets, of each definition of `name`."""
    heading = re.compile(rf"^(?=\w).*\b{name}\(")
    for number, line in enumerate(lines):
        if name not in line:
            continue
        if re.match(rf"(SYM_\w*START\w*|ENTRY)\({name}\)", line):
            start, end = number, _find(lines, rf"^(SYM_\w*END|ENDPROC)\({name}\)", number)
        elif heading.match(line):
            start = _find(lines, r"[{;]", number) or 0
            end = _find(lines, r"^}", start) if lines[start].rstrip() == "{" else None
        else:
            continue
        if end is not None:
            yield start + 1, end


def _places(lines: Sequence[str], edit: Edit) -> list[Span]:
    spans = list(_bodies(lines, edit.within)) if edit.within else [(0, len(lines))]
    if edit.at:
        search = re.compile(edit.at).search
        spans = [(n, n + 1) for start, end in spans for n in range(start, end) if search(lines[n])]
    return [
        (start, end)
        for start, end in spans
        if all(_find(lines, rf"\b{name}\b", start, end) is not None for name in edit.swap)
    ]


def _insertions(edit: Edit, span: Span) -> Iterator[Insertion]:
    start, end = span

    def guarded(*texts: str) -> list[str]:
        lines = [line for text in texts for line in text.splitlines()]
        wanted = edit.file.endswith(_PREPROCESSED)
        return [f"#ifdef {edit.guard}", *lines, "#endif"] if wanted else lines

    if edit.prologue is not None:
        # The extra block keeps the function's declarations at the start of one.
        yield start, guarded(edit.prologue, "{")
        yield end, guarded("}")
    for old, new in edit.swap.items():
        yield (
            start,
            guarded(f'#pragma push_macro("{old}")', f"#undef {old}", f"#define {old} {new}"),
        )
        yield end, guarded(f'#pragma pop_macro("{old}")')
    if edit.before is not None:
        yield start, guarded(edit.before)
    if edit.instead is not None:
        yield start, [f"#ifdef {edit.guard}", *edit.instead.splitlines(), "#else"]
        yield end, ["#endif"]
    for text in (edit.after, edit.append):
        if text is not None:
            yield end, guarded(text)


def attach(text: str, edits: Sequence[Edit]) -> tuple[str, list[Edit]]:
    """One file's text with its edits made, and the edits whose anchors it lacks."""
    lines = _split(detach(text))
    added: dict[int, list[str]] = defaultdict(list)
    missing = []
    for edit in edits:
        places = _places(lines, edit)
        # Nothing can follow a last line that has no line end and still be undone exactly.
        if not places or (places[-1][1] == len(lines) and not text.endswith("\n")):
            missing.append(edit)
            continue
        mark = _MARKS[0] if edit.file.endswith(_PREPROCESSED) else _MARKS[1]
        for span in places:
            for number, new in _insertions(edit, span):
                added[number] += [line + mark for line in new]
    numbered = enumerate([*lines, ""])
    return "".join("".join(added.get(number, ())) + line for number, line in numbered), missing
