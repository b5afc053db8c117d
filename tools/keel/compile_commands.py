# SPDX-License-Identifier: BSD-3-Clause
"""Prints compile_commands.json for the monitor, for clangd and the like. `make` runs it."""

import json

from keel import monitor
from keel.architecture import ARCHITECTURES


def entries() -> list[dict[str, object]]:
    """A file that several monitors share is given as the first of them compiles it."""
    found: dict[str, dict[str, object]] = {}
    for arch in ARCHITECTURES.values():
        for mode in ("el2", "el1"):
            compilation = monitor.describe(mode, testing=True, arch=arch)
            for file in map(str, compilation.files):
                entry = {"directory": str(compilation.folder), "file": file}
                found.setdefault(file, {**entry, "arguments": [*compilation.command, "-c", file]})
    return list(found.values())


if __name__ == "__main__":
    print(json.dumps(entries(), indent=1))
