# SPDX-License-Identifier: BSD-3-Clause
"""Builds the monitor: one binary for each architecture and mode, with or without its test code."""

from pathlib import Path

from keel import cache, debian, kernel, toolchain
from keel.architecture import ARM64, Architecture
from keel.paths import SOURCE_ROOT

_MONITOR = SOURCE_ROOT / "monitor"
_SHIM = SOURCE_ROOT / "el1-shim"
PORTABLE = ("core", "services", "selinux", "policy", "../capability-vault")
_FOLDERS = ("include", *PORTABLE, "testing", "arch/arm")


def bearssl_source() -> Path:
    return debian.unpacked("bearssl") / "root"


def build(mode: str, *, testing: bool, arch: Architecture = ARM64) -> Path:
    """The folder that holds monitor.bin and monitor.elf."""
    linux = kernel.kernel_source()
    bearssl = bearssl_source()
    compiler = toolchain.version(arch.monitor_cross_compile)
    variables = [f"ARCH={arch}", f"MODE={mode}", f"TESTING={int(testing)}"]

    def make(build: cache.Build) -> None:
        places = [f"LIBFDT={linux}/scripts/dtc/libfdt", f"OUT={build.out}"]
        build.run(["make", "-C", _MONITOR, *variables, *places, f"BEARSSL={bearssl}"])
        for intermediate in build.out.glob("*.o"):
            intermediate.unlink()
        build.manifest.update(
            compiler=compiler, monitor_sha256=cache.sha256(build.out / "monitor.bin")
        )

    inputs: list[cache.Input] = [linux.parent.name, bearssl.parent.name, compiler]
    inputs += [*variables, _MONITOR / "Makefile"]
    inputs += [*(_MONITOR / part for part in _FOLDERS), _SHIM / arch.name]
    inputs += [_MONITOR / "arch" / arch.name]
    name = f"monitor-{arch}-{mode}" + ("-test" if testing else "")
    return cache.entry(name, inputs, make, title=f"building the {mode} monitor for {arch}")
