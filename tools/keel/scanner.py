# SPDX-License-Identifier: BSD-3-Clause
"""The monitor's own text scanner, monitor/arch/arm64/scan.c, compiled for the host."""

import ctypes
from collections.abc import Iterator
from dataclasses import dataclass

from keel import cache, process
from keel.paths import SOURCE_ROOT

_SOURCE = SOURCE_ROOT / "monitor" / "arch" / "arm64" / "scan.c"
_HEADER = _SOURCE.with_suffix(".h")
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


def _library() -> ctypes.CDLL:
    def make(build: cache.Build) -> None:
        (build.scratch / "constants.c").write_text(_CONSTANTS)
        options = ["-O2", "-shared", "-fpic", "-include", str(_HEADER)]
        build.run(["gcc", *options, _SOURCE, "constants.c", "-o", build.out / "scan.so"])

    inputs: list[cache.Input] = [_SOURCE, _HEADER, _CONSTANTS, process.output(["gcc", "--version"])]
    built = cache.entry("scanner", inputs, make, title="building the scanner")
    library = ctypes.CDLL(str(built / "scan.so"))
    library.scan_classify.argtypes = [ctypes.c_uint32]
    library.scan_classify.restype = ctypes.c_uint32
    library.scan_find.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_uint32]
    library.scan_find.restype = ctypes.c_size_t
    return library


class Scanner:
    def __init__(self) -> None:
        self._library = _library()
        self._kinds = {self._constant(name): kind for kind, name in _KINDS.items()}

    def _constant(self, name: str) -> int:
        return ctypes.c_uint32.in_dll(self._library, f"value_of_{name}").value

    def scan(self, text: bytes, mode: str) -> Iterator[Hit]:
        """Every instruction at which the lock would stop in this mode."""
        forbidden = self._constant(_MODES[mode])
        count = len(text) // _WORD
        words = (ctypes.c_uint32 * count).from_buffer_copy(text)
        index = 0
        while True:
            rest = ctypes.addressof(words) + _WORD * index
            index += self._library.scan_find(rest, count - index, forbidden)
            if index == count:
                return
            kind = self._kinds[self._library.scan_classify(words[index])]
            yield Hit(_WORD * index, words[index], kind)
            index += 1
