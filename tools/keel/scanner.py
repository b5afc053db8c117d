# SPDX-License-Identifier: BSD-3-Clause
"""The monitor's own text scanner, monitor/arch/*/scan.c, compiled for the host."""

import ctypes
import struct
from collections.abc import Iterator
from dataclasses import dataclass

from keel import cache, process
from keel.architecture import ARM64, ARMV7, Architecture
from keel.paths import SOURCE_ROOT

_ARCH = SOURCE_ROOT / "monitor" / "arch"
_CLASSES = _ARCH / "arm" / "instructions.h"
_WORD = 4

_MODES = {"el1": "FORBIDDEN_AT_EL1", "el2": "FORBIDDEN_AT_EL2"}
_KINDS = {
    "vector-base": "INSTRUCTION_VECTOR_BASE",
    "mmu-control": "INSTRUCTION_MMU_CONTROL",
    "firmware-call": "INSTRUCTION_FIRMWARE_CALL",
    "set-way": "INSTRUCTION_SET_WAY",
}
# The header's constants, as symbols that ctypes can read.
_CONSTANTS = "".join(
    f"const uint32_t value_of_{name} = {name};\n" for name in [*_MODES.values(), *_KINDS.values()]
)


@dataclass(frozen=True)
class Hit:
    offset: int
    word: int
    kind: str
    thumb: bool = False  # then the word's low half comes first, as in memory


def _library(arch: Architecture) -> ctypes.CDLL:
    source, header = _ARCH / arch.name / "scan.c", _ARCH / arch.name / "scan.h"

    def make(build: cache.Build) -> None:
        (build.scratch / "constants.c").write_text(_CONSTANTS)
        options = ["-O2", "-shared", "-fpic", "-include", str(header), f"-I{_CLASSES.parent}"]
        build.run(["gcc", *options, source, "constants.c", "-o", build.out / "scan.so"])

    inputs: list[cache.Input] = [source, header, _CLASSES, _CONSTANTS]
    inputs += [process.output(["gcc", "--version"])]
    built = cache.entry(f"scanner-{arch}", inputs, make, title="building the scanner")
    library = ctypes.CDLL(str(built / "scan.so"))
    library.scan_classify.argtypes = [ctypes.c_uint32]
    library.scan_classify.restype = ctypes.c_uint32
    library.scan_find.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_uint32]
    library.scan_find.restype = ctypes.c_size_t
    return library


class Scanner:
    def __init__(self, arch: Architecture = ARM64) -> None:
        self._arch = arch
        self._library = _library(arch)
        self._kinds = {self._constant(name): kind for kind, name in _KINDS.items()}

    def _constant(self, name: str) -> int:
        return ctypes.c_uint32.in_dll(self._library, f"value_of_{name}").value

    def _readings(self, text: bytes, start: int) -> Iterator[tuple[int, int, int, bool]]:
        """Each instruction that starts in a word: its offset, bits, class and if it is Thumb."""
        (word,) = struct.unpack_from("<I", text, start)
        yield start, word, self._library.scan_classify(word), False
        if self._arch is ARMV7:
            for offset in range(start, min(start + _WORD, len(text) - 2), 2):
                first, second = struct.unpack_from("<HH", text, offset)
                found = self._library.scan_classify_thumb(first, second)
                yield offset, first | second << 16, found, True

    def scan(self, text: bytes, mode: str) -> Iterator[Hit]:
        """Every instruction at which the lock would stop in this mode."""
        forbidden = self._constant(_MODES[mode])
        count = len(text) // _WORD
        words = (ctypes.c_uint32 * count).from_buffer_copy(text)
        text = text[: _WORD * count]
        index = 0
        while True:
            rest = ctypes.addressof(words) + _WORD * index
            index += self._library.scan_find(rest, count - index, forbidden)
            if index == count:
                return
            for offset, word, found, thumb in self._readings(text, _WORD * index):
                if found & forbidden:
                    yield Hit(offset, word, self._kinds[found], thumb)
            index += 1
