# SPDX-License-Identifier: BSD-3-Clause
"""Gives each untagged symbol the greatest lower bound of its users' levels."""

from keel.trellis.graph import AT_EXIT, OPTIMISED, POINTER, Program, Symbol
from keel.trellis.order import Order


def infer(program: Program, order: Order) -> None:
    """Levels only fall, so this ends, and at the greatest fixed point."""
    pending = []
    for symbol in program.symbols:
        if symbol.tag is not None or symbol.pin or symbol.kind == "r":
            symbol.level = symbol.tag or 0
            pending.append(symbol)
    fixed = set(pending)
    # The source's uses go first, so that a reason is the optimiser's only if it has to be.
    for optimised in (False, True):
        for user in pending:
            assert user.level is not None
            for how, used in user.uses:
                if used in fixed or used.kind == "x" or (how == OPTIMISED and not optimised):
                    continue
                # A pointer may be kept, and called from anywhere.
                bound = 0 if how in (POINTER, AT_EXIT) else user.level
                level = bound if used.level is None else order.meet(used.level, bound)
                if level != used.level:
                    used.level = level
                    used.causes = [*(used.causes if level != bound else ()), (how, user)]
                    pending.append(used)
        pending = [symbol for symbol in program.symbols if symbol.level is not None]


def violations(program: Program, order: Order) -> list[tuple[Symbol, str, int]]:
    """Each symbol that names tagged data above it, with that data's name and level."""
    found = []
    for user in program.symbols:
        if user.level is None or user.kind == "r":
            continue
        named = [
            (used.tag, used.name)
            for how, used in user.uses
            if used.tag and used.kind != "f" and how != OPTIMISED
        ]
        for level, name in dict.fromkeys(named + user.constants):
            if not order.dominates(user.level, level):
                found.append((user, name, level))
    return found


def destroyed_at_exit(program: Program) -> list[Symbol]:
    """Tagged objects whose destructors would run at level 0."""
    return [
        used
        for user in program.symbols
        for how, used in user.uses
        if how == AT_EXIT and used.tag and used.kind != "f"
    ]
