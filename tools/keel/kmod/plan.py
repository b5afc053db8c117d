# SPDX-License-Identifier: BSD-3-Clause
"""The records of monitor/include/keel/code.h, from which the monitor makes a module's text."""

import struct
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import IntEnum

VERSION = 1
MAGIC = b"KEELKMOD"
TEXT_MAX = 4 << 20
BASES_MAX = 1024
SITES_MAX = 8192
KERNEL_ID_SIZE = 12

RELATIVE, PAGES, MUST_FIT, IF_FITS = 1, 2, 4, 8

_RECORD = struct.Struct("<BBH12s")
_HEAD, _BASE, _SECTION, _TEXT, _FIELD, _SITE, _END = range(1, 8)
_WORDS_IN_RECORD = 3


class Source(IntEnum):
    ZERO = -2
    KERNEL = -1
    SECTION = 0
    SYMBOL = 1
    FEATURE = 2
    WORD = 3


@dataclass(frozen=True)
class Base:
    """A number that is known only when the module is loaded."""

    source: Source
    index: int = 0
    offset: int = 0


ZERO, KERNEL = Base(Source.ZERO), Base(Source.KERNEL)


@dataclass(frozen=True)
class Target:
    base: Base
    addend: int = 0

    def __add__(self, more: int) -> "Target":
        return Target(self.base, self.addend + more)


@dataclass(frozen=True)
class Field:
    """`width` bits of the target, from bit `start`, go to bit `to` of a word."""

    target: Target
    start: int
    width: int
    to: int
    flags: int = 0
    when: Base = ZERO  # which stands for always


def replacement(word: int, when: Base = ZERO) -> Field:
    return Field(Target(ZERO, word - (word >> 31 << 32)), 0, 32, 0, when=when)


@dataclass(frozen=True)
class Site:
    other: int


@dataclass
class Text:
    """One section's words, and what is done to each, by offset."""

    index: int
    is_init: bool
    words: list[int]
    steps: dict[int, list[Field | Site]] = field(default_factory=lambda: defaultdict(list))

    @property
    def size(self) -> int:
        return 4 * len(self.words)

    def at(self, offset: int) -> Target:
        return Target(Base(Source.SECTION, self.index), offset)


def _record(kind: int, words: Sequence[int] = (), detail: int = 0, base: int = 0) -> bytes:
    return _RECORD.pack(kind, detail, base, struct.pack(f"<{len(words)}I", *words))


def _records(text: Text, bases: dict[Base, int]) -> Iterator[bytes]:
    def number(base: Base) -> int:
        if bases.setdefault(base, len(bases)) >= BASES_MAX:
            raise ValueError(
                f"its text names over {BASES_MAX:,} sections and symbols of other modules"
            )
        return bases[base]

    yield _record(_SECTION, base=number(text.at(0).base))
    words: list[int] = []
    for offset, word in zip(range(0, text.size, 4), text.words, strict=True):
        words.append(word)
        steps = text.steps.get(offset, [])
        if steps or len(words) == _WORDS_IN_RECORD or offset + 4 == text.size:
            yield _record(_TEXT, words, len(words))
            words = []
        for step in steps:
            if isinstance(step, Site):
                yield _record(_SITE, [step.other])
                continue
            if not -(1 << 31) <= step.target.addend < 1 << 31:
                raise ValueError("a relocation's addend needs over 32 bits")
            shape = step.start | step.width << 8 | step.to << 16
            details = [step.target.addend % (1 << 32), shape, number(step.when)]
            yield _record(_FIELD, details, step.flags, number(step.target.base))


def append(file: bytes, texts: Sequence[Text], kernel_id: bytes) -> bytes:
    """The file and its plan. Linux lays out the core's sections in order, then the init part's."""
    bases = {ZERO: 0, KERNEL: 1}
    ordered = sorted(texts, key=lambda text: (text.is_init, text.index))
    body = [record for text in ordered if text.words for record in _records(text, bases)]
    asked = [
        _record(_BASE, [b.index, b.offset], b.source) for b in bases if b not in (ZERO, KERNEL)
    ]
    file += bytes(-len(file) % _RECORD.size)
    head = _RECORD.pack(_HEAD, VERSION, 0, kernel_id)
    end = _RECORD.pack(_END, 0, 0, struct.pack("<I", len(file)) + MAGIC)
    return b"".join([file, head, *asked, *body, end])


def _start(file: bytes) -> int:
    return int.from_bytes(file[-len(MAGIC) - 4 : -len(MAGIC)], "little")


def kernel_of(file: bytes) -> bytes | None:
    """The id of the kernel that an unsigned file's plan is for, if it has a plan."""
    if not file.endswith(MAGIC) or len(file) < 2 * _RECORD.size:
        return None
    start = _start(file)
    kind, version, _, kernel_id = _RECORD.unpack(file[start:][: _RECORD.size].ljust(_RECORD.size))
    if kind != _HEAD or start % _RECORD.size or len(file) % _RECORD.size:
        raise ValueError("its plan is damaged")
    if version != VERSION:
        raise ValueError(f"its plan has format version {version}, and this Keel reads {VERSION}")
    return bytes(kernel_id)


def chosen_words(file: bytes) -> int:
    """How many whole words of a prepared module's text are addresses that the kernel chooses."""
    records = _RECORD.iter_unpack(file[_start(file) :])
    return sum(kind == _FIELD and base > 1 and words[5] == 32 for kind, _, base, words in records)
