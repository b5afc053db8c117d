# SPDX-License-Identifier: BSD-3-Clause
"""The line of each key in a TOML text, which tomllib does not tell."""

import functools
import re
import tomllib
from collections import deque

Key = tuple[str | int, ...]

_STRING = r'"""(?:\\.|[^\\])*?"{3,5}|' r"'''.*?'{3,5}|" r'"(?:\\.|[^"\\])*"|' r"'[^']*'"
_TOKEN = re.compile(rf"""#[^\n]*|{_STRING}|[][{{}},=\n]|[^][{{}},=\s#"']+""", re.DOTALL)


@functools.lru_cache(maxsize=1)
def key_lines(text: str) -> dict[Key, int]:
    """`text` is valid TOML. An array's elements have their indices as keys."""
    return _Walk(text).lines


class _Walk:
    def __init__(self, text: str) -> None:
        self.lines: dict[Key, int] = {}
        self._tokens: deque[tuple[str, int]] = deque()
        self._lengths: dict[Key, int] = {}  # of the arrays of tables so far
        line = 1
        for token in _TOKEN.findall(text + "\n"):
            if not token.startswith("#"):
                self._tokens.append((token, line))
            line += token.count("\n")
        table: Key = ()
        while self._tokens:
            if self._accept("["):
                table = self._header()
            elif not self._accept("\n"):
                self._pair(table)

    def _accept(self, *wanted: str) -> bool:
        found = self._tokens[0][0] in wanted
        if found:
            self._tokens.popleft()
        return found

    def _key(self, table: Key, end: str) -> Key:
        line, spelling = self._tokens[0][1], ""
        while not self._accept(end):
            spelling += self._tokens.popleft()[0]
        nested = tomllib.loads(f"{spelling} = 0")
        while nested:
            if table in self._lengths:
                table += (self._lengths[table] - 1,)
            ((name, nested),) = nested.items()
            table += (name,)
            self.lines.setdefault(table, line)
        return table

    def _header(self) -> Key:
        is_array = self._accept("[")
        table = self._key((), "]")
        if is_array:
            index = self._lengths.get(table, 0)
            self._lengths[table] = index + 1
            table += (index,)
            self.lines[table] = self._tokens.popleft()[1]
        return table

    def _pair(self, table: Key) -> None:
        self._value(self._key(table, "="))

    def _value(self, key: Key) -> None:
        self.lines.setdefault(key, self._tokens[0][1])
        if self._accept("["):
            index = 0
            while not self._accept("]"):
                if not self._accept(",", "\n"):
                    self._value((*key, index))
                    index += 1
        elif self._accept("{"):
            while not self._accept("}"):
                if not self._accept(","):
                    self._pair(key)
        else:
            while self._tokens[0][0] not in (",", "]", "}", "\n"):
                self._tokens.popleft()
