# SPDX-License-Identifier: BSD-3-Clause
"""The program that R11's attempts go after, built with Trellis and without it."""

from pathlib import Path

from keel import cache, rootfs
from keel.architecture import Architecture
from keel.cpio import Archive
from keel.trellis import programs, toolchain

_SOURCE = toolchain.SOURCES / "selftest" / "victim.c"
_BUILDS = {"with": "-ftrellis-realm=selftest-victim", "without": "-fno-trellis"}


def victim_layer(arch: Architecture) -> Path:
    compiler = programs.command(arch)
    flags = [*rootfs.CFLAGS, *rootfs.GUEST_INCLUDES, "-pthread"]

    def make(build: cache.Build) -> None:
        archive = Archive()
        for name, flag in _BUILDS.items():
            build.run([*compiler, *flags, flag, "-o", build.scratch / name, _SOURCE])
            archive.add_path(f"/usr/lib/keel/levels/{name}", build.scratch / name)
        archive.write(build.out / rootfs.LAYER)

    inputs = [Path(__file__), *programs.inputs(arch), *flags, _SOURCE]
    title = "building the selftest's Trellis program"
    return cache.entry(f"layer-victim-{arch}", inputs, make, title=title) / rootfs.LAYER
