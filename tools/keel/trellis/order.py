# SPDX-License-Identifier: BSD-3-Clause
"""The partial order of a program's levels, and the file that declares it."""

from keel.errors import KeelError

LEVELS = 16  # KEEL_LEVELS
MAX_NAME = 31
MAX_FILE_SIZE = 64 * 1024
HEADER = "trellis-order"
VERSION = "1"
_FORM = "write each level as `NUMBER NAME > LOWER LOWER...`; docs/trellis.md has an example"


class Order:
    """Bit j of `sees[i]` says that level j is at or below level i."""

    def __init__(self, names: list[str], sees: list[int]) -> None:
        self.names = names
        self.sees = sees

    @classmethod
    def chain(cls) -> "Order":
        """The order without a file: each level is above those with a smaller number."""
        return cls([""] * LEVELS, [(2 << level) - 1 for level in range(LEVELS)])

    @classmethod
    def decode(cls, text: str) -> "Order":
        pairs = [level.split(":") for level in text.split(",")]
        return cls([name for name, _ in pairs], [int(mask) for _, mask in pairs])

    def encode(self) -> str:
        """As the plugin reads it, and as each object file records it."""
        return ",".join(f"{name}:{mask}" for name, mask in zip(self.names, self.sees, strict=True))

    @property
    def is_declared(self) -> bool:
        return bool(self.names[0])

    def dominates(self, high: int, low: int) -> bool:
        return bool(self.sees[high] >> low & 1)

    def meet(self, one: int, other: int) -> int:
        """The greatest lower bound: the level that sees just what both see."""
        return self.sees.index(self.sees[one] & self.sees[other])

    def describe(self, level: int) -> str:
        return f"level {level} ({self.names[level]})" if self.is_declared else f"level {level}"


def is_name(text: str) -> bool:
    """Whether it can name a level or a realm."""
    plain = all(c.isascii() and (c.isalnum() or c in "._-") for c in text)
    return plain and 0 < len(text) <= MAX_NAME


def _lines(path: str) -> list[tuple[str, list[str]]]:
    """The place and the words of each line that says something."""
    try:
        with open(path, "rb") as file:
            content = file.read(MAX_FILE_SIZE + 1)
    except OSError as error:
        raise KeelError(
            f"cannot read the order file {path}: {error.strerror}",
            "give -ftrellis-order a path that is right in every folder of the build",
        ) from error
    if len(content) > MAX_FILE_SIZE:
        raise KeelError(f"{path} is larger than {MAX_FILE_SIZE // 1024} KiB", _FORM)
    text = content.decode(errors="replace").removeprefix("\ufeff")
    rows = (line.partition("#")[0].replace(">", " > ").split() for line in text.splitlines())
    return [(f"{path}:{number}", words) for number, words in enumerate(rows, 1) if words]


def _declarations(path: str) -> dict[str, tuple[str, list[str]]]:
    """By name, in the order of their numbers: each level's place and the names below it."""
    lines = _lines(path)
    if not lines or lines[0][1][0] != HEADER or len(lines[0][1]) != 2:
        raise KeelError(
            f"{path} is not an order file", f"save it as UTF-8, starting with `{HEADER} {VERSION}`"
        )
    if lines[0][1][1] != VERSION:
        raise KeelError(f"{path} has version {lines[0][1][1]!r}", f"this keel reads {VERSION}")
    levels: dict[str, tuple[str, list[str]]] = {}
    for place, words in lines[1:]:
        if len(words) < 2 or len(words) == 3 or words[2:3] not in ([], [">"]):
            raise KeelError(f"{place}: this is not a level", _FORM)
        if len(levels) == LEVELS:
            raise KeelError(f"{place}: there are more than {LEVELS} levels", "merge some")
        if words[0] != str(len(levels)):
            raise KeelError(
                f"{place}: expected level {len(levels)}, not {words[0]!r}",
                "number the levels from 0, in order",
            )
        if not is_name(words[1]):
            raise KeelError(
                f"{place}: {words[1]!r} is not a name",
                f"use at most {MAX_NAME} letters, digits, '.', '_' and '-'",
            )
        if words[1] in levels:
            raise KeelError(f"{place}: {words[1]} is declared twice", "rename one")
        levels[words[1]] = (place, words[3:])
    if not levels:
        raise KeelError(f"{path} declares no level", _FORM)
    return levels


def _check_bounds(path: str, order: Order) -> None:
    names, sees = order.names, order.sees
    for one, name in enumerate(names):
        for other in range(one):
            pair = f"{names[other]} and {name}"
            if sees[one] == sees[other]:
                raise KeelError(f"{path}: {pair} are each above the other", "break the cycle")
    for one, name in enumerate(names):
        if not order.dominates(one, 0):
            raise KeelError(
                f"{path}: {name} is not above {names[0]}",
                "level 0, where main runs, must be below every other",
            )
    for one, name in enumerate(names):
        for other in range(one):
            common = sees[one] & sees[other]
            if common not in sees:
                bounds = [level for level in range(len(names)) if common >> level & 1]
                rivals = [
                    names[low]
                    for low in bounds
                    if not any(high != low and order.dominates(high, low) for high in bounds)
                ]
                raise KeelError(
                    f"{path}: {names[other]} and {name} have no greatest lower bound: "
                    f"{' and '.join(rivals)} are below both, and none of those is above the rest",
                    f"add a level that is above {' and '.join(rivals)} and below both",
                )


def read(path: str) -> Order:
    levels = _declarations(path)
    names = list(levels)
    sees = [1 << level for level in range(len(names))]
    for level, (place, lower) in enumerate(levels.values()):
        for name in lower:
            if name not in levels:
                raise KeelError(f"{place}: there is no level {name!r}", "declare it, or correct it")
            if name == names[level]:
                raise KeelError(f"{place}: {name} is above itself", "break the cycle")
            sees[level] |= 1 << names.index(name)
    for middle in range(len(names)):
        sees = [mask | sees[middle] if mask >> middle & 1 else mask for mask in sees]
    order = Order(names, sees)
    _check_bounds(path, order)
    return order
