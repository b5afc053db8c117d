# SPDX-License-Identifier: BSD-3-Clause
"""Anchored edits to a kernel's source. docs/kernels.md describes the format.

An edit only ever adds lines, and marks each, so deleting the marked lines undoes it exactly.
"""

import re
import tomllib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, TypeVar

from keel.errors import KeelError

FORMAT_VERSION = 1
_MARKS = (" /* keel hook */\n", " # keel hook\n")
_PREPROCESSED = (".c", ".h", ".S")
_ACTIONS = ("swap", "prologue", "before", "after", "instead", "append")

Span = tuple[int, int]  # a first line, and the line after the last
Insertion = tuple[int, list[str]]  # lines to add before the numbered one
Item = TypeVar("Item")


@dataclass(frozen=True)
class Edit:
    file: str
    why: str
    within: str = ""
    at: str = ""
    guard: str = "CONFIG_KEEL"
    when: str = ""
    unless: str = ""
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

    def applies(self, features: Collection[str]) -> bool:
        return (not self.when or self.when in features) and self.unless not in features


@dataclass(frozen=True)
class Feature:
    """A way in which a tree differs from Linux 6.1, known by a line that one file has or lacks."""

    name: str
    means: str
    file: str
    has: str = ""
    lacks: str = ""

    def is_in(self, text: str) -> bool:
        return bool(self.has) == bool(re.search(self.has or self.lacks, detach(text), re.MULTILINE))


def _require_in_tree(file: str) -> None:
    if Path(file).is_absolute() or ".." in Path(file).parts:
        raise ValueError("`file` must lie within the tree")


def _parse_feature(table: dict[str, Any]) -> Feature:
    if table.keys() not in [{"name", "means", "file", test} for test in ("has", "lacks")]:
        raise ValueError("it needs just `name`, `means`, `file`, and `has` or `lacks`")
    if not all(isinstance(value, str) and value for value in table.values()):
        raise ValueError("each value must be a string, and not empty")
    feature = Feature(**table)
    if not re.fullmatch(r"[a-z][a-z0-9-]*", feature.name):
        raise ValueError("`name` must be in lower case, with hyphens")
    _require_in_tree(feature.file)
    re.compile(feature.has or feature.lacks)
    return feature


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
    functions = edit.within.split("|") if edit.within else []
    if not all(name.isidentifier() for name in [*functions, *swap]):
        raise ValueError("`within` and the keys of `swap` must be identifiers")
    for file in edit.file.split("|"):
        _require_in_tree(file)
        if table.keys() & {"swap", "prologue", "instead"} and not file.endswith(_PREPROCESSED):
            raise ValueError("in a file with no preprocessor, an edit can only add lines")
    re.compile(edit.at)
    return edit


def _load(path: Path, kind: str, parse: Callable[[dict[str, Any]], Item]) -> list[Item]:
    place = str(path)
    try:
        document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        if document.pop("version", None) != FORMAT_VERSION:
            raise ValueError(f"its version is not {FORMAT_VERSION}")
        if document.keys() - {"edit", "feature"} or not all(
            isinstance(tables, list) and all(type(table) is dict for table in tables)
            for tables in document.values()
        ):
            raise ValueError("it may hold only `version` and [[edit]] and [[feature]] tables")
        items = []
        for number, table in enumerate(document.get(kind, []), 1):
            place = f"{path}, {kind} {number}"
            items.append(parse(table))
        return items
    except (ValueError, re.error) as error:
        raise KeelError(f"{place}: {error}", "see docs/kernels.md for the format") from error


def load(path: Path) -> list[Edit]:
    return _load(path, "edit", _parse_edit)


def load_features(path: Path) -> list[Feature]:
    return _load(path, "feature", _parse_feature)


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
    heading = re.compile(rf"^(?=\w)(?!ENDPROC).*\b{name}\(")
    for number, line in enumerate(lines):
        if name not in line:
            continue
        if re.match(rf"(SYM_\w*START\w*|ENTRY)\({name}\)|{name}:", line):
            start, end = number, _find(lines, rf"^(SYM_\w*END|ENDPROC)\({name}\)", number)
        elif heading.match(line):
            start = _find(lines, r"[{;]", number) or 0
            end = _find(lines, r"^}", start) if lines[start].rstrip() == "{" else None
        else:
            continue
        if end is not None:
            yield start + 1, end


def _places(lines: Sequence[str], edit: Edit) -> list[Span]:
    spans = [(0, len(lines))]
    if edit.within:
        spans = sorted(span for name in edit.within.split("|") for span in _bodies(lines, name))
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
