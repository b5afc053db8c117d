# SPDX-License-Identifier: BSD-3-Clause
"""The probe: an image in Linux's format that prints the facts which decide a board's mode."""

from pathlib import Path

from keel import cache, toolchain
from keel.architecture import ARM64, ARMV7, Architecture
from keel.board import Console
from keel.kernel import kernel_source
from keel.paths import SOURCE_ROOT

SOURCES = SOURCE_ROOT / "firmware" / "probe"

_SHARED = SOURCE_ROOT / "monitor" / "arch" / "arm"
_FLAGS = (
    *("-std=gnu11", "-O2", "-Wall", "-Wextra", "-Werror", "-ffreestanding", "-nostdlib", "-fpie"),
    *("-fno-stack-protector", "-fno-jump-tables", "-fno-tree-loop-distribute-patterns"),
    *("-ffunction-sections", "-Wl,-pie,--no-dynamic-linker,--gc-sections,--build-id=none"),
)
# With the MMU off, an unaligned access faults.
_CPU_FLAGS = {
    ARM64: ("-mgeneral-regs-only", "-mstrict-align"),
    ARMV7: ("-mgeneral-regs-only", "-mno-unaligned-access", "-marm", "-D__NO_INLINE__"),
}


def build_probe(arch: Architecture, console: Console) -> Path:
    libfdt = kernel_source() / "scripts/dtc/libfdt"
    uart = console.uart
    fields = ("width", "data", "status", "control", "mask", "ready", "start")
    values = ",".join(f".{name}={getattr(uart, name):#x}" for name in fields)
    flags = [*_FLAGS, *_CPU_FLAGS[arch], f"-DCONSOLE=.base={console.base:#x},{values}"]

    def make(build: cache.Build) -> None:
        own, elf = SOURCES / arch.name, build.scratch / "probe.elf"
        sources = [own / "head.S", SOURCES / "probe.c", _SHARED / "string.c"]
        sources += [libfdt / name for name in ("fdt.c", "fdt_ro.c", "fdt_addresses.c")]
        places = [f"-I{own}", f"-I{_SHARED}", f"-isystem{libfdt}", f"-include{_SHARED}/hidden.h"]
        build.run([arch.cc, *flags, *places, "-T", SOURCES / "probe.ld", *sources, "-o", elf])
        build.run([arch.tool("objcopy"), "-O", "binary", "-j.text", elf, build.out / "probe.bin"])

    inputs: list[cache.Input] = [
        str(libfdt),
        toolchain.version(arch.cross_compile),
        *flags,
        SOURCES,
    ]
    inputs += [_SHARED / name for name in ("uart.h", "string.c", "hidden.h")]
    return cache.entry(f"probe-{arch}", inputs, make, title="building the probe") / "probe.bin"
