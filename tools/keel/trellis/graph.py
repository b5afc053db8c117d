# SPDX-License-Identifier: BSD-3-Clause
"""The whole program's functions and data and who uses which, from what the plugin records.

Each object file has a section of lines, whose fields are separated by tabs. The first line is

    trellis-graph, version, identity, order, "malloc" or "-", source file

and each of the rest is a symbol, numbered from 0:

    four letters, tag, tag of a declaration, name, start of a string, uses, folded constants...

The letters are its kind (f function, d data, k constant without a name in the source, x not defined
here, r what the loader and assembly use), its binding (g global, w weak, l local, i for inlining
only), a key of PINS, and a key of SECTIONS. A use is a letter and a symbol's number.
"""

from keel.errors import KeelError
from keel.trellis.order import Order

SECTION = ".trellis.graph"
VERSION = "1"

CALL = "c"  # or any use of data
POINTER = "p"  # takes the address of a function
AT_EXIT = "e"  # registers it for exit
OPTIMISED = "o"  # appears only after optimising

PINS = {
    "t": "it is thread-local",
    "c": "it is a common symbol",
    "s": "it names its own section",
    "v": "it describes a C++ type, which any level may meet",
    "u": "the loader resolves it",
}
SECTIONS = {"t": ".text", "r": ".rodata", "o": ".data.rel.ro", "d": ".data", "b": ".bss"}


class Symbol:
    def __init__(self, name: str) -> None:
        self.name = name
        self.kind = "x"
        self.binding = "g"
        self.source = ""
        self.label = ""
        self.tag: int | None = None
        self.declarations: dict[int, str] = {}  # tag: a file that declares it so
        self.pin = ""  # why it has to be at level 0
        self.sections: list[tuple[str, str]] = []  # key of SECTIONS, and the rest of the name
        self.uses: list[tuple[str, Symbol]] = []
        self.constants: list[tuple[int, str]] = []  # tagged ones that it names: level, name
        # What inference finds. A symbol that nothing reaches has no level.
        self.level: int | None = None
        self.causes: list[tuple[str, Symbol]] = []  # the uses that decide it


class Program:
    def __init__(self) -> None:
        self.symbols: list[Symbol] = []
        self.globals: dict[str, Symbol] = {}
        self.mentions: dict[str, set[str]] = {}  # the names in each object file's graph
        self.orders: dict[str, str] = {}  # of the files with tags: a file that has it
        self.replaces_malloc = False

    def add_object(self, file: str, section: str) -> None:
        """`ld -r` joins several files' graphs in one section."""
        mentions = self.mentions.setdefault(file, set())
        for unit in f"\n{section}".split("\ntrellis-graph\t")[1:]:
            header, *rows = (line.split("\t") for line in unit.rstrip("\n").split("\n"))
            if header[0] != VERSION:
                raise KeelError(
                    f"{file} has a graph of version {header[0]!r}, not {VERSION}",
                    "compile it again",
                )
            try:
                self._add_unit(header, rows)
                mentions.update(row[3] for row in rows)
            except (IndexError, KeyError, ValueError) as error:
                raise KeelError(f"the graph in {file} is damaged", "compile it again") from error

    def order(self, given: Order) -> Order:
        """The one order of all that is tagged. `given` is the link's own."""
        orders = dict(self.orders)
        if given.is_declared:
            orders.setdefault(given.encode(), "the link")
        if len(orders) > 1:
            one, other, *_ = orders.values()
            raise KeelError(
                f"{one} and {other} have different orders of levels",
                "compile every file with the same -ftrellis-order",
            )
        return Order.decode(next(iter(orders))) if orders else given

    def _symbol(self, name: str, binding: str) -> Symbol:
        if binding != "l" and name in self.globals:
            return self.globals[name]
        symbol = Symbol(name)
        self.symbols.append(symbol)
        if binding != "l":
            self.globals[name] = symbol
        return symbol

    def _add_unit(self, header: list[str], rows: list[list[str]]) -> None:
        _, identity, order, malloc, source = header
        self.replaces_malloc |= malloc == "malloc"
        symbols = [self._symbol(row[3], row[0][1]) for row in rows]
        for number, (symbol, row) in enumerate(zip(symbols, rows, strict=True)):
            letters, tag, declared, _, label, uses, *constants = row
            kind, binding, pin, section = tuple(letters)
            if tag != "-" or declared != "-" or constants:
                self.orders.setdefault(order, source)
            if declared != "-":
                symbol.declarations.setdefault(int(declared), source)
            if kind == "x":
                continue
            if symbol.kind == "x" or "iwg".find(binding) > "iwg".find(symbol.binding):
                symbol.kind, symbol.binding, symbol.source = kind, binding, source
                symbol.tag = None if tag == "-" else int(tag)
                symbol.pin = "" if pin == "-" else PINS[pin]
                symbol.label = label
            if section != "-":
                symbol.sections.append((section, f"{identity}.{number}"))
            symbol.uses += [(use[0], symbols[int(use[1:])]) for use in uses.split()]
            for constant in constants:
                level, _, name = constant.partition(" ")
                symbol.constants.append((int(level), name))
