# SPDX-License-Identifier: BSD-3-Clause
"""The functions of C files, from Clang's syntax tree, with each node's place in the text."""

import json
import re
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from keel import process

_TRANSPARENT = ("ParenExpr", "ImplicitCastExpr", "CStyleCastExpr", "ConstantExpr")


@dataclass(eq=False)
class Node:
    kind: str
    file: Path | None = None
    start: int = 0
    end: int = 0
    in_macro: bool = False  # its text is not its own, so it cannot be changed
    type: str = ""
    operator: str = ""
    name: str = ""  # that it declares or refers to
    variable: str = ""  # the identity of that declaration, if it is a variable's
    is_enumerator: bool = False
    is_static: bool = False
    value: str = ""
    children: list["Node"] = field(default_factory=list)

    @property
    def text(self):
        return " ".join(
            re.sub(rb"(?s)/\*.*?\*/", b"", _read(self.file)[self.start : self.end]).decode().split()
        )

    @property
    def line(self):
        return _read(self.file).count(b"\n", 0, self.start) + 1

    @property
    def bare(self):
        """Without brackets, casts and hints."""
        if self.callee == "__builtin_expect":
            return self.children[1].bare
        return self.children[0].bare if self.kind in _TRANSPARENT else self

    @property
    def callee(self):
        return self.children[0].bare.name if self.kind == "CallExpr" else ""

    def walk(self):
        yield self
        for child in self.children:
            yield from child.walk()


@cache
def _read(file):
    return file.read_bytes()


def _end_of(location, text):
    """Clang gives only the name of a macro, so step over its arguments."""
    place = location.get("expansionLoc", location)
    end = place["offset"] + place["tokLen"]
    depth = 0
    if place is not location and text[end : end + 1] == b"(":
        for bracket in re.compile(rb"[()]").finditer(text, end):
            depth += 1 if bracket[0] == b"(" else -1
            if depth == 0:
                return bracket.end()
    return end


def _node(raw, file, parent=None):
    declared = raw.get("referencedDecl", raw)
    node = Node(
        raw.get("kind", ""),
        file,
        type=raw.get("type", {}).get("qualType", ""),
        operator=raw.get("opcode", "->" if raw.get("isArrow") else ""),
        name=declared.get("name", ""),
        variable=declared["id"] if declared.get("kind") == "VarDecl" else "",
        is_enumerator=declared.get("kind") == "EnumConstantDecl",
        is_static=raw.get("storageClass") == "static",
        value=str(raw.get("value", "")),
    )
    first, last = (raw.get("range", {}).get(side) for side in ("begin", "end"))
    if first and last:
        node.start = first.get("expansionLoc", first)["offset"]
        node.end = _end_of(last, _read(file))
        is_one_macro = "expansionLoc" in first and node.end == _end_of(first, _read(file))
        if is_one_macro and parent and (parent.start, parent.end) == (node.start, node.end):
            node.in_macro = parent.in_macro or parent.kind not in _TRANSPARENT
    node.children = [_node(child, file, node) for child in raw.get("inner", ())]
    return node


def _tree(source, flags):
    current = ""

    def note_file(item):
        """Clang names a location's file only where it differs from the last one's."""
        nonlocal current
        if "offset" in item:
            current = item.setdefault("file", current)
        return item

    dump = process.output(
        ["clang-14", *flags, "-fsyntax-only", "-Xclang", "-ast-dump=json", source]
    )
    return json.loads(dump, object_hook=note_file)


def without_hints(text):
    """LIKELY() would hide its condition in a macro. Every offset stays as it is."""
    return re.sub(rb"(?<!#define )\bLIKELY\(", b"      (", text)


def functions(units, wanted):
    """Those defined in the `wanted` files. `units` maps each file to compile to its flags."""
    found = {}
    for source, flags in units.items():
        for raw in _tree(source, flags)["inner"]:
            body = raw.get("inner", [{}])
            if raw["kind"] != "FunctionDecl" or all(n.get("kind") != "CompoundStmt" for n in body):
                continue
            file = Path(raw["loc"].get("expansionLoc", raw["loc"])["file"]).resolve()
            if file in wanted and (file, raw["name"]) not in found:
                found[file, raw["name"]] = _node(raw, file)
    return [found[key] for key in sorted(found)]
