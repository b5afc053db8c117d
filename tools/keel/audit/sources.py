# SPDX-License-Identifier: BSD-3-Clause
"""The files that go into the monitor, as its compiler lists them, and their lines of code."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from keel.monitor import Compilation
from keel.paths import SOURCE_ROOT

ISOLATION, SERVICES, CODE, LIBRARY = "isolation", "services", "code", "library"

# The first that matches. The isolation group is all that keeps R1 to R7 for a kernel whose text
# never changes.
_PARTS = (
    (r"monitor/(code/|include/keel/code\.h|arch/arm/code\.c)", "modules and jump labels", CODE),
    (r"monitor/core/|monitor/include/keel/abi\.h", "core", ISOLATION),
    (r"monitor/arch/", "architecture and mode", ISOLATION),
    (r"el1-shim/", "way in", ISOLATION),
    (r"monitor/(policy/|include/keel/module\.h)", "policy engine", SERVICES),
    (r"monitor/selinux/", "SELinux's state", SERVICES),
    (r"capability-vault/|monitor/include/keel/(vault|store|rights)\.h", "vault", SERVICES),
    (r"monitor/(levels/|include/keel/(levels|ticket|trellis)\.h)", "levels", SERVICES),
    (r"", "shared by the services", SERVICES),
)
_STRING_OR_COMMENT = re.compile(
    r"""("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])')|//[^\n]*|/\*.*?\*/""", re.DOTALL
)


@dataclass(frozen=True)
class Source:
    name: str
    part: str
    group: str
    lines: int
    path: Path


def without_comments(text: str) -> str:
    """Every line keeps its number."""
    return _STRING_OR_COMMENT.sub(lambda found: found[1] or "\n" * found[0].count("\n"), text)


def count_lines(text: str) -> int:
    """Those that are neither blank nor only a comment."""
    return sum(bool(line.strip()) for line in without_comments(text).splitlines())


def _included(compilation: Compilation) -> set[Path]:
    rules = compilation.run("-M", *compilation.files)
    words = re.findall(r"(?:\\ |[^\s\\])+", rules)
    names = (word.replace("\\ ", " ") for word in words if word[-1] != ":")
    return {(compilation.folder / name).resolve() for name in names}


def list_sources(compilation: Compilation) -> list[Source]:
    """Leaves out the compiler's own headers, which hold no code."""
    sources = []
    libraries = {name: path.resolve() for name, path in compilation.libraries.items()}
    for path in sorted(_included(compilation)):
        for library, folder in libraries.items():
            if path.is_relative_to(folder):
                name = f"{library}/{path.relative_to(folder)}"
                sources.append(_source(path, name, library, LIBRARY))
                break
        else:
            if path.is_relative_to(SOURCE_ROOT):
                name = str(path.relative_to(SOURCE_ROOT))
                part, group = next((p, g) for pattern, p, g in _PARTS if re.match(pattern, name))
                sources.append(_source(path, name, part, group))
    return sources


def _source(path: Path, name: str, part: str, group: str) -> Source:
    return Source(name, part, group, count_lines(path.read_text(errors="replace")), path)


def own(sources: Iterable[Source]) -> list[Source]:
    return [source for source in sources if source.group != LIBRARY]
