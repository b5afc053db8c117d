# SPDX-License-Identifier: BSD-3-Clause
"""Where the levels go: the linker script, and the check that the linker kept to it."""

from keel.errors import KeelError
from keel.trellis import graph
from keel.trellis.elf import Elf, Segment

PAGE = 0x1000
# The monitor gives a level every 2 MiB slot that it touches, wherever the program is loaded.
HOLE = 0x200000


def _inputs(symbols: list[graph.Symbol], kinds: str) -> str:
    names = [
        f"{graph.SECTIONS[kind]}.trellis.{name}"
        for symbol in symbols
        for kind, name in symbol.sections
        if kind in kinds
    ]
    return f"*({' '.join(names)})" if names else ""


def placed(program: graph.Program) -> dict[int, list[graph.Symbol]]:
    """What is to be sealed, by level."""
    levels: dict[int, list[graph.Symbol]] = {}
    for symbol in program.symbols:
        if symbol.level and symbol.sections:
            levels.setdefault(symbol.level, []).append(symbol)
    return dict(sorted(levels.items()))


def _after_hole(level: int, inputs: str) -> str:
    """A load address of its own makes it start a segment, even after other code."""
    name = f".trellis.{level}.text"
    place = f"ALIGN({PAGE}) + {HOLE} : AT(ADDR({name}))"
    return f"{name} {place} {{ KEEP(*(.text.trellis.{level})) {inputs} }}"


def script(program: graph.Program) -> str:
    """An addition to the linker's own layout. Before .text, so that no level borders the heap."""
    lines = [f"/DISCARD/ : {{ *({graph.SECTION}) }}"]
    for level, symbols in placed(program).items():
        lines.append(_after_hole(level, f"{_inputs(symbols, 't')} {_inputs(symbols, 'r')}"))
        data, zeroes = _inputs(symbols, "od"), _inputs(symbols, "b")
        if data or zeroes:
            first = f"KEEP(*(.data.trellis.{level}))"
            lines += [
                f".trellis.{level}.data ALIGN({PAGE}) : {{ {first} {data} }}",
                f".trellis.{level}.bss : {{ {zeroes} }}",
            ]
    if len(lines) > 1:
        lines.append(_after_hole(0, ""))
    return "\n".join(["SECTIONS {", *lines, "} INSERT BEFORE .text;\n"])


def whole_pages(size: int) -> int:
    return -(-size // PAGE) * PAGE


def _is_apart(own: Segment, other: Segment) -> bool:
    """In memory by a hole, and in the file by a page, since a mapping shows whole pages."""
    end, file_end = whole_pages(own.address + own.size), whole_pages(own.offset + own.filled)
    in_memory = other.address >= end + HOLE or other.address + other.size <= own.address - HOLE
    in_file = other.offset >= file_end or other.offset + other.filled <= own.offset
    return in_memory and (in_file or not other.filled)


def segments(elf: Elf, level: int) -> list[Segment]:
    """A level's code, and its data if it has any."""
    names = (f".trellis.{level}.text", f".trellis.{level}.data")
    starts = [elf.sections[name].address for name in names if name in elf.sections]
    own = [segment for segment in elf.segments if segment.address in starts]
    others = [segment for segment in elf.segments if segment not in own]
    if (
        not own
        or len(own) != len(starts)
        or any(start % PAGE for start in starts)
        or any(data.address != whole_pages(own[0].address + own[0].size) for data in own[1:])
        or not all(_is_apart(segment, other) for segment in own for other in others)
    ):
        raise KeelError(
            f"the linker did not give level {level} segments of its own",
            "link without a linker script, -N, or options that place sections",
        )
    if any(0 <= address - own[0].address < own[0].size for address in elf.veneers()):
        raise KeelError(
            f"the linker put a veneer, which other levels may use, among level {level}'s code",
            "a call has to reach its target: use fewer levels, -marm, and no musttail",
        )
    return own
