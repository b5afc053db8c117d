# SPDX-License-Identifier: BSD-3-Clause
"""What inference found and why, as a report and as errors."""

import json

from keel import process
from keel.errors import KeelError
from keel.trellis import inference
from keel.trellis.graph import AT_EXIT, CALL, OPTIMISED, POINTER, Program, Symbol
from keel.trellis.order import Order

VERSION = 1
MAX_ERRORS = 20
MAX_STEPS = 8
_KINDS = {"f": "function", "d": "data", "k": "constant"}


class Report:
    def __init__(self, program: Program, order: Order) -> None:
        self._program = program
        self._order = order
        mangled = sorted({each.name for each in program.symbols if each.name.startswith("_Z")})
        self._plain: dict[str, str] = {}
        for first in range(0, len(mangled), 256):
            batch = mangled[first : first + 256]
            self._plain.update(
                zip(batch, process.output(["c++filt", *batch]).splitlines(), strict=True)
            )

    def _name(self, symbol: Symbol) -> str:
        return f'"{symbol.label}"' if symbol.label else self._plain.get(symbol.name, symbol.name)

    def _cause(self, symbol: Symbol, how: str, user: Symbol) -> str:
        assert user.level is not None
        if user.kind == "r":
            return "it is a constructor or destructor, or is marked used"
        name = self._name(user)
        at = f"{name} at {self._order.describe(user.level)}"
        return {
            CALL: f"called by {at}" if symbol.kind == "f" else f"used by {at}",
            POINTER: f"{name} takes its address, so any level may call it",
            AT_EXIT: f"{name} registers it for exit",
            OPTIMISED: f"once optimised, used by {at}",
        }[how]

    def _reason(self, symbol: Symbol) -> str:
        if symbol.tag is not None:
            return "tagged"
        if symbol.level is None:
            return "nothing reaches it"
        return symbol.pin or " and ".join(self._cause(symbol, *cause) for cause in symbol.causes)

    def _steps(self, symbol: Symbol) -> str:
        """Why it has its level, back to something that was given one."""
        steps: list[str] = []
        while len(steps) < MAX_STEPS:
            steps.append(f"\n  {self._name(symbol)}: {self._reason(symbol)}")
            if (
                not symbol.causes
                or symbol.causes[-1][0] != CALL
                or symbol.causes[-1][1].kind == "r"
            ):
                break
            symbol = symbol.causes[-1][1]
        return "".join(steps)

    def failure(self) -> KeelError:
        """For a program in which inference has found a fault."""
        describe = self._order.describe
        faults = [
            f"{user.source}: '{self._name(user)}' is at {describe(user.level or 0)} but names "
            f"'{self._plain.get(name, name)}', which is at {describe(level)}{self._steps(user)}"
            for user, name, level in inference.violations(self._program, self._order)
        ]
        faults += [
            f"{symbol.source}: '{self._name(symbol)}' is tagged, but exit destroys it at level 0"
            for symbol in inference.destroyed_at_exit(self._program)
        ]
        if len(faults) > MAX_ERRORS:
            faults[MAX_ERRORS:] = [f"and {len(faults) - MAX_ERRORS} more"]
        return KeelError(
            "\n".join(faults),
            "use the data only through a function that is tagged with its level, and give a "
            "tagged object no constructor or destructor that must run",
        )

    def _symbols(self) -> list[Symbol]:
        """Highest first. A constant without a name is of interest only above level 0."""
        shown = [
            symbol
            for symbol in self._program.symbols
            if symbol.kind in "fd" or (symbol.kind == "k" and symbol.level)
        ]
        return sorted(
            shown, key=lambda each: (each.level is None, -(each.level or 0), each.source, each.name)
        )

    def _declassifiers(self) -> list[Symbol]:
        return [
            user
            for user in self._symbols()
            if any(
                how != OPTIMISED and used.name == "trellis_declassify" for how, used in user.uses
            )
        ]

    def as_text(self) -> str:
        lines = []
        heading = None
        for symbol in self._symbols():
            level = "unused" if symbol.level is None else self._order.describe(symbol.level)
            if level != heading:
                lines.append(heading := level)
            what = f"{_KINDS[symbol.kind]:8}  {self._name(symbol):28}  {symbol.source}"
            lines.append(f"  {what}: {self._reason(symbol)}")
        if declassifiers := self._declassifiers():
            lines.append("declassifies")
            lines += (f"  function  {self._name(each):28}  {each.source}" for each in declassifiers)
        return "".join(f"{line}\n" for line in lines)

    def as_json(self) -> str:
        order = self._order
        declassifiers = set(self._declassifiers())
        numbers = range(len(order.names))
        document = {
            "version": VERSION,
            "levels": [
                {
                    "level": level,
                    "name": order.names[level] or None,
                    "above": [
                        low for low in numbers if low != level and order.dominates(level, low)
                    ],
                }
                for level in numbers
            ],
            "symbols": [
                {
                    "name": self._name(symbol),
                    "symbol": symbol.name,
                    "kind": _KINDS[symbol.kind],
                    "file": symbol.source,
                    "level": symbol.level,
                    "tagged": symbol.tag is not None,
                    "reason": self._reason(symbol),
                    "declassifies": symbol in declassifiers,
                }
                for symbol in self._symbols()
            ],
        }
        return json.dumps(document, indent=2) + "\n"
