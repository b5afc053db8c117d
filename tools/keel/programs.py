# SPDX-License-Identifier: BSD-3-Clause
"""Compiles workloads for the guest and packs them as a layer."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from keel import cache, rootfs, toolchain
from keel.architecture import Architecture
from keel.cpio import Archive


@dataclass(frozen=True)
class Program:
    destination: str
    sources: tuple[Path, ...]  # its headers too, so that a change to one rebuilds it
    flags: tuple[str, ...] = ("-static",)


def build_layer(arch: Architecture, name: str, programs: Sequence[Program]) -> Path:
    """The layer. Each program also lies beside it, under its own name."""

    def make(build: cache.Build) -> None:
        archive = Archive()
        for program in programs:
            binary = build.out / Path(program.destination).name
            units = [source for source in program.sources if source.suffix == ".c"]
            build.run([arch.cc, *rootfs.CFLAGS, "-o", binary, *units, *program.flags])
            archive.add_path(program.destination, binary)
        archive.write(build.out / rootfs.LAYER)

    inputs: list[cache.Input] = [toolchain.version(arch.cross_compile), *rootfs.CFLAGS]
    for program in programs:
        inputs += [program.destination, *program.flags, *program.sources]
    return (
        cache.entry(f"layer-{name}-{arch}", inputs, make, title=f"building {name}") / rootfs.LAYER
    )
