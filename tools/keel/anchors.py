# SPDX-License-Identifier: BSD-3-Clause
"""Anchored edits to a kernel's source. docs/kernels.md describes the format.

An edit only ever adds lines, and marks each, so deleting the marked lines undoes it exactly.
"""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from keel.errors import KeelError

FORMAT_VERSION = 1
_MARKS = (" /* keel hook */\n", " # keel hook\n")
_PREPROCESSED = (".c", ".h", ".S")
_ACTIONS = ("swap", "prologue", "before", "after", "instead", "append")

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

    @property
    def anchor(self) -> str:
        return ", ".join(filter(None, [self.within, self.at, *self.swap])) or "end of file"

    def __str__(self) -> str:
        return f"{self.file}: {self.anchor}"


def _parse_edit(table: dict[str, Any]) -> Edit:
    swap = table.get("swap", {})
    if unknown := table.keys() - {item.name for item in fields(Edit)}:
        raise ValueError(f"unknown key {min(unknown)!r}")
    if not table.keys() >= {"file", "why"}:
        raise ValueError("it needs `file` and `why`")
    if not table.keys() & _ACTIONS:
        raise ValueError(f"it needs one of {', '.join(_ACTIONS)}")
    if not isinstance(swap, dict):
        raise ValueError("`swap` must be a table")
    for key, value in [*(item for item in table.items() if item[0] != "swap"), *swap.items()]:
        if not isinstance(value, str):
            raise ValueError(f"`{key}` must be a string")
        if key != "at" and re.search(r"\\$", value, re.MULTILINE):
            raise ValueError(f"a line of `{key}` ends in a backslash, where its mark must go")

    edit = Edit(**table)
    if Path(edit.file).is_absolute() or ".." in Path(edit.file).parts:
        raise ValueError("`file` must lie within the tree")
    if not all(name.isidentifier() for name in [*filter(None, [edit.within]), *swap]):
        raise ValueError("`within` and the keys of `swap` must be identifiers")
    if table.keys() & {"swap", "prologue", "instead"} and not edit.file.endswith(_PREPROCESSED):
        raise ValueError("in a file with no preprocessor, an edit can only add lines")
    re.compile(edit.at)
    return edit


def load(path: Path) -> list[Edit]:
    place = str(path)
    try:
        document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        if document.pop("version", None) != FORMAT_VERSION:
            raise ValueError(f"its version is not {FORMAT_VERSION}")
        tables = document.pop("edit", [])
        if document or not isinstance(tables, list) or not all(type(t) is dict for t in tables):
            raise ValueError("it may hold only `version` and [[edit]] tables")
        edits = []
        for number, table in enumerate(tables, 1):
            place = f"{path}, edit {number}"
            edits.append(_parse_edit(table))
        return edits
    except (ValueError, re.error) as error:
        raise KeelError(f"{place}: {error}", "see docs/kernels.md for the format") from error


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
