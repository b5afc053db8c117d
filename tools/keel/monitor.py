# SPDX-License-Identifier: BSD-3-Clause
"""Builds the monitor: one binary for each architecture and mode, with or without its test code."""

from dataclasses import dataclass
from pathlib import Path

from keel import cache, debian, kernel, process, toolchain
from keel.architecture import ARM64, Architecture
from keel.paths import SOURCE_ROOT

_MONITOR = SOURCE_ROOT / "monitor"
_SHIM = SOURCE_ROOT / "el1-shim"
PORTABLE = ("core", "services", "code", "levels", "selinux", "policy", "../capability-vault")
_FOLDERS = ("include", *PORTABLE, "testing", "arch/arm")


@dataclass(frozen=True)
class Compilation:
    """How one monitor's sources are compiled. The command takes a file after it."""

    folder: Path
    command: list[str]
    files: list[Path]
    libraries: dict[str, Path]

    def run(self, *arguments: str | Path) -> str:
        return process.output(["env", "-C", self.folder, *self.command, *arguments])


def bearssl_source() -> Path:
    return debian.unpacked("bearssl") / "root"


def _libraries() -> dict[str, Path]:
    return {"libfdt": kernel.kernel_source() / "scripts/dtc/libfdt", "BearSSL": bearssl_source()}


def _variables(mode: str, testing: bool, arch: Architecture) -> list[str]:
    return [f"ARCH={arch}", f"MODE={mode}", f"TESTING={int(testing)}"]


def _make(*arguments: str) -> list[str | Path]:
    places = [f"{name.upper()}={path}" for name, path in _libraries().items()]
    return ["make", "--no-print-directory", "-C", _MONITOR, *places, *arguments]


def describe(mode: str, *, testing: bool, arch: Architecture) -> Compilation:
    words = process.output(_make(*_variables(mode, testing, arch), "describe")).splitlines()
    split = words.index("--")
    files = [(_MONITOR / name).resolve() for name in words[split + 1 :]]
    return Compilation(_MONITOR, words[:split], files, _libraries())


def build(mode: str, *, testing: bool, arch: Architecture = ARM64) -> Path:
    """The folder that holds monitor.bin and monitor.elf."""
    linux = kernel.kernel_source()
    bearssl = bearssl_source()
    compiler = toolchain.version(arch.monitor_cross_compile)
    variables = _variables(mode, testing, arch)

    def make(build: cache.Build) -> None:
        build.run(_make(*variables, f"OUT={build.out}"))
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
