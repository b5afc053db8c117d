# SPDX-License-Identifier: BSD-3-Clause
"""What a trial link shows: which files are in the program, and what reaches them from outside."""

from keel.errors import KeelError
from keel.trellis import graph
from keel.trellis.elf import Elf

_GRAPH_INPUT = f":({graph.SECTION})"


def _cross_references(table: str) -> dict[str, list[str]]:
    """By symbol: the file that defines it, then those that use it."""
    files: dict[str, list[str]] = {}
    current: list[str] = []
    for line in table.splitlines()[2:]:
        if not line.startswith(" "):
            name, _, line = line.partition(" ")  # noqa: PLW2901
            current = files[name] = []
        current.append(line.lstrip())
    return files


def _is_shared(file: str) -> bool:
    return file.endswith(".so") or (".so." in file and not file.endswith((".o", ")")))


def _check_tags(symbol: graph.Symbol, files: list[str]) -> None:
    """A tag on a declaration protects nothing unless the definition has it too."""
    if symbol.kind == "x" and (not files or _is_shared(files[0])):
        return
    for level, source in symbol.declarations.items():
        if level != symbol.tag and (level or symbol.tag or symbol.kind != "x"):
            found = "no tag" if symbol.tag is None else f"level {symbol.tag}"
            raise KeelError(
                f"{source} declares '{symbol.name}' at level {level}, "
                f"but its definition in {symbol.source or files[0]} has {found}",
                "put the tag in a header that both include, and compile both with keel cc",
            )


def read(output: str, link_map: str, shared: bool) -> tuple[graph.Program, set[str]]:
    """The program's graph, and the names of all global symbols in the link."""
    elf = Elf(output)
    with open(link_map, encoding="utf-8", errors="replace") as file:
        sections, _, table = file.read().partition("\nCross Reference Table\n")
    references = _cross_references(table)

    program = graph.Program()
    graphs = elf.contents(graph.SECTION)
    for line in sections.split("\n"):
        if line.endswith(_GRAPH_INPUT):
            start, _, size, _, name = line.removesuffix(_GRAPH_INPUT).split(maxsplit=4)
            text = graphs[int(start, 16) :][: int(size, 16)]
            program.add_object(name, text.decode(errors="replace"))
    if not graphs and any(name.startswith("__trellis_") for name in references):
        raise KeelError(
            f"the link has lost the sections {graph.SECTION}",
            "compile with keel cc, and discard them with neither a linker script nor objcopy",
        )

    exports = set(elf.exports())
    for name, symbol in program.globals.items():
        files = references.get(name, [])
        _check_tags(symbol, files)
        strangers = [file for file in files if name not in program.mentions.get(file, ())]
        if symbol.tag and strangers and strangers[0] == files[0]:
            raise KeelError(
                f"{symbol.source} tags '{name}', but the linker takes it from {files[0]}",
                "compile that file with keel cc too",
            )
        if name == "main":
            symbol.pin = "the program starts here"
        elif strangers:
            symbol.pin = f"{strangers[0].rpartition('/')[2]} names it, and has no levels"
        elif name in exports:
            symbol.pin = "it is exported to other objects"
        if shared and name in exports and symbol.tag and symbol.kind == "d":
            raise KeelError(
                f"{symbol.source}: '{name}' is tagged data that the library exports, "
                "so the loader could copy it to level 0",
                "make it static, or give it hidden visibility",
            )
    return program, set(references)
