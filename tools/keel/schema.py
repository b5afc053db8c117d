# SPDX-License-Identifier: BSD-3-Clause
"""Reads a TOML file that people write into dataclasses, and names the line of each mistake.

A dataclass's fields are a table's keys, and those with no default are required. A field may be an
int, bool, str, Literal, Path (a file beside this one), tuple[T, ...], dict[str, T], T | None,
another dataclass, or Annotated[T, f], where f converts the value or raises ValueError(remedy).
"""

import dataclasses
import difflib
import re
import tomllib
import types
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

from keel.errors import KeelError
from keel.toml_lines import Key, key_lines

MAX_FILE_SIZE = 64 * 1024
MAX_TEXT = 400
MAX_NUMBER = 1 << 48
UNKNOWN = "?"  # what a draft has in place of a value
NOT_A_KEY = {"key": False}  # as a field's metadata: the reader's caller fills it in

Record = TypeVar("Record")


@dataclass(frozen=True)
class Mistake:
    file: str
    line: int
    cause: str
    remedy: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.cause}"


class MistakesError(KeelError):
    """Reads as the first of its mistakes."""

    def __init__(self, mistakes: Iterable[Mistake]) -> None:
        self.mistakes = sorted(dict.fromkeys(mistakes), key=lambda mistake: mistake.line)
        first, *others = self.mistakes
        super().__init__(f"{first}" + (f" (and {len(others)} more)" * bool(others)), first.remedy)


def matching(pattern: str, description: str) -> Callable[[object], str]:
    """For Annotated: text that goes where other characters have meaning."""

    def convert(value: object) -> str:
        if not isinstance(value, str) or not re.fullmatch(pattern, value):
            raise ValueError(f"write {description}, in quotes")
        return value

    return convert


def one_of(choices: Mapping[str, Record]) -> Callable[[object], Record]:
    """For Annotated: a name that stands for a value."""

    def convert(value: object) -> Record:
        if not isinstance(value, str) or value not in choices:
            raise ValueError(suggest(str(value), choices))
        return choices[value]

    return convert


def suggest(word: str, choices: Iterable[str]) -> str:
    listed = list(choices)
    near = difflib.get_close_matches(word[:MAX_TEXT], listed, n=1)
    return (f"did you mean {near[0]}? " if near else "") + f"choose from: {', '.join(listed)}"


def read(kind: type[Record], path: Path, *, version: int) -> Record:
    document = Document(path, version)
    return document.convert(kind, document.table)


class Document:
    def __init__(self, path: Path, version: int) -> None:
        self.path = path
        self.mistakes: list[Mistake] = []
        self.moved: dict[Key, Key] = {}  # where in the file a value is, if not under its own key
        self._text = self._read()
        try:
            self.table = tomllib.loads(self._text)
        except (ValueError, RecursionError) as error:
            cause, _, place = str(error).partition(" (at ")
            found = re.match(r"line (\d+)", place)
            line = int(found[1]) if found else len(self._text.splitlines())
            remedy = "correct the TOML: text goes in straight quotes, and a key appears once"
            raise self._fatal(line, f"this is not TOML: {cause[:MAX_TEXT]}", remedy) from None
        if type(found_version := self.table.pop("version", None)) is not int or (
            found_version != version
        ):
            cause = f"the format's version is {_shown(found_version)}"
            self.blame(("version",), cause, f"this Keel reads only `version = {version}`")
            self.raise_mistakes()

    def blame(self, key: Key, cause: str, remedy: str) -> None:
        """Notes a mistake at the line of the key, or else of the nearest table around it."""
        self.mistakes.append(Mistake(str(self.path), self.line(key), cause, remedy))

    def line(self, key: Key) -> int:
        lines = key_lines(self._text)
        for length in range(len(key), 0, -1):
            if key[:length] in self.moved:
                key = self.moved[key[:length]] + key[length:]
                break
        return next((lines[key[:n]] for n in range(len(key), 0, -1) if key[:n] in lines), 1)

    def raise_mistakes(self) -> None:
        if self.mistakes:
            raise MistakesError(self.mistakes)

    def convert(self, kind: type[Record], table: object) -> Record:
        record: Record = self._convert(kind, table, ())
        self.raise_mistakes()
        return record

    def _fatal(self, line: int, cause: str, remedy: str) -> MistakesError:
        return MistakesError([Mistake(str(self.path), line, cause, remedy)])

    def _read(self) -> str:
        with self.path.open("rb") as file:
            content = file.read(MAX_FILE_SIZE + 1)
        if len(content) > MAX_FILE_SIZE:
            raise self._fatal(1, f"it is larger than {MAX_FILE_SIZE} bytes", "name the right file")
        try:
            return content.decode("utf-8-sig")
        except UnicodeDecodeError as error:
            line = content.count(b"\n", 0, error.start) + 1
            raise self._fatal(line, "this is not UTF-8", "save the file as UTF-8") from None

    def _convert(self, kind: Any, value: object, key: Key) -> Any:
        if value == UNKNOWN:
            self.blame(key, f"{spell(key)} is still unknown", "fill it in, as its comment says")
            return None
        try:
            return self._value(kind, value, key)
        except ValueError as error:
            self.blame(key, f"{spell(key)} cannot be {_shown(value)}", str(error))
            return None

    def _value(self, kind: Any, value: Any, key: Key) -> Any:
        origin, arguments = get_origin(kind), get_args(kind)
        if origin in (Union, types.UnionType):
            return self._value(arguments[0], value, key)
        if origin is Annotated:
            return arguments[1](value)
        if origin is Literal:
            return one_of({choice: choice for choice in arguments})(value)
        if origin is tuple:
            _expect(type(value) is list, "write an array")
            return tuple(self._convert(arguments[0], v, (*key, i)) for i, v in enumerate(value))
        if origin is dict:
            _expect(type(value) is dict, "write a table")
            return {k: self._convert(arguments[1], v, (*key, k)) for k, v in value.items()}
        if dataclasses.is_dataclass(kind):
            _expect(type(value) is dict, "write a table")
            return self._record(kind, value, key)
        if kind is bool:
            _expect(type(value) is bool, "write true or false, without quotes")
        elif kind is int:
            in_range = type(value) is int and 0 <= value < MAX_NUMBER
            _expect(in_range, f"write an integer from 0 to {MAX_NUMBER - 1:#x}, without quotes")
        else:
            plain = type(value) is str and value.isprintable() and 0 < len(value) <= MAX_TEXT
            _expect(plain, f"write one line of up to {MAX_TEXT} printable characters, quoted")
        if kind is Path:
            value = self.path.absolute().parent / value
            _expect(len(value.name) < 100 and value.is_file(), "name a file beside this one")
        return value

    def _record(self, kind: Any, table: dict[str, object], key: Key) -> Any:
        fields = {f.name: f for f in dataclasses.fields(kind) if f.metadata.get("key", True)}
        before = len(self.mistakes)
        unknown = [name for name in table if name not in fields]
        for name in unknown:
            self.blame((*key, name), f"unknown key {spell((*key, name))}", suggest(name, fields))
        for name, field in fields.items():
            required = field.default is field.default_factory is dataclasses.MISSING
            # A misspelt key is one mistake, not two.
            if required and name not in table and not unknown:
                self.blame(key, f"{spell((*key, name))} is missing", f"add `{name}` here")
        values = {
            name: self._convert(fields[name].type, value, (*key, name))
            for name, value in table.items()
            if name in fields
        }
        return kind(**values) if len(self.mistakes) == before else None


def spell(key: Key) -> str:
    text = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in key)[1:]
    return text[:MAX_TEXT] if text.isprintable() else ascii(text[:MAX_TEXT])


def _shown(value: object) -> str:
    if isinstance(value, list | dict):
        return "an array" if isinstance(value, list) else "a table"
    if type(value) is int and abs(value) > 0xFFF:
        return f"{value:#x}"[:60]
    return "missing" if value is None else ascii(value)[:60]


def _expect(holds: bool, remedy: str) -> None:
    if not holds:
        raise ValueError(remedy)
