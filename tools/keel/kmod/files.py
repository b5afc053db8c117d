# SPDX-License-Identifier: BSD-3-Clause
"""Gives a module's file its plan, for one kernel."""

import hashlib
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from keel import authority, vmlinux
from keel.architecture import ARM64, Architecture
from keel.errors import KeelError
from keel.kernel import built_with
from keel.kmod import elf, plan
from keel.kmod.arm64 import Arm64Linker
from keel.kmod.armv7 import Armv7Linker
from keel.user_files import read_file

SIZE_MAX = 64 << 20

_LINUXS_SIGNATURE = b"~Module signature appended~\n"
_EXPORTED = "__ksymtab_"


class Kernel:
    """What a plan depends on."""

    def __init__(self, image: Path, arch: Architecture) -> None:
        self._image = image
        self._arch = arch
        self._content = image.read_bytes()
        self.id = hashlib.sha256(self._content).digest()[: plan.KERNEL_ID_SIZE]

    @cached_property
    def _exports(self) -> dict[str, int]:
        path = built_with(self._image, Path("vmlinux"))
        remedy = "keep the Image in its build folder, or put that build's vmlinux beside it"
        if not path:
            raise KeelError(f"there is no vmlinux for {self._image}, to link a module with", remedy)
        text = vmlinux.read_text(path)
        if text.arch is not self._arch or text.content not in self._content:
            raise KeelError(f"{path} is not the {self._arch} kernel in {self._image}", remedy)
        names = {symbol.name for symbol in text.symbols}
        return {
            symbol.name: symbol.address - text.start
            for symbol in vmlinux.symbols(path, global_only=True)
            if _EXPORTED + symbol.name in names
        }

    def link(self, module: bytes) -> bytes:
        return link(module, self._arch, self._exports, self.id)

    def prepare(self, path: Path) -> bytes:
        """Unsigned. A file that has a plan for this kernel keeps it."""
        module = authority.unsigned(read_file(path, SIZE_MAX))
        try:
            if (prepared_for := plan.kernel_of(module)) is None:
                return self.link(module)
            if prepared_for != self.id:
                raise ValueError("it was prepared for another kernel")
        except ValueError as error:
            raise KeelError(
                f"cannot prepare {path}: {error}",
                "give the .ko file as this kernel's build made it",
            ) from error
        return module


def link(module: bytes, arch: Architecture, exports: Mapping[str, int], kernel_id: bytes) -> bytes:
    """ValueError says what is wrong with the module."""
    if module.endswith(_LINUXS_SIGNATURE):
        raise ValueError("it has a signature of Linux's own, which a plan would break")
    linker = Arm64Linker if arch is ARM64 else Armv7Linker
    return linker(elf.Object(module, arch), exports).link(kernel_id)
