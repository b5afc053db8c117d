# SPDX-License-Identifier: BSD-3-Clause
"""The guest's pm, zygote and context manager, their configuration, and the example app."""

from pathlib import Path

from keel import cache, debian, libkeel, toolchain
from keel.apps import package, signer, sources
from keel.architecture import Architecture
from keel.cpio import Archive
from keel.policy import build as engine

SYSTEM_FILES = [
    sources.USERSPACE / "policy" / name
    for name in ("seapp_contexts", "mac_permissions.xml", "permissions.xml", "services")
]
EXAMPLE = sources.USERSPACE / "examples" / "notes"
GUEST_EXAMPLE = "/usr/share/keel/notes.kapp"

_LAYER = "layer.cpio"
# Static, because loading libraries would cost more than compiling a module does.
_FLAGS = ("-static", "-s", "-ffunction-sections", "-Wl,--gc-sections", "-fstack-protector-strong")
_LIBRARIES = (*sources.HOST_LIBRARIES, "-lbearssl")


def library_headers(arch: Architecture) -> Path:
    return debian.unpacked("app-libraries", arch) / "root" / "usr" / "include"


def _programs(arch: Architecture) -> Path:
    libraries = debian.unpacked("app-libraries", arch)
    programs = sources.guest_programs()

    def make(build: cache.Build) -> None:
        archives = libraries / "root" / "usr" / arch.libraries
        flags = [*engine.CFLAGS, *_FLAGS, f"-I{library_headers(arch)}", f"-L{archives}"]
        flags += libkeel.INCLUDES
        units = sorted({file for files in programs.values() for file in files})
        objects = {unit: build.scratch / f"{number}.o" for number, unit in enumerate(units)}
        for unit, output in objects.items():
            build.run([arch.cc, *flags, "-c", "-o", output, unit])
        for name, files in programs.items():
            linked = (objects[file] for file in files)
            build.run([arch.cc, *flags, "-o", build.out / name, *linked, *_LIBRARIES])
        build.manifest.update(
            compiler=toolchain.version(arch.cross_compile), packages=debian.packages(libraries)
        )

    inputs: list[cache.Input] = [
        Path(__file__),
        toolchain.version(arch.cross_compile),
        libraries / cache.MANIFEST,
    ]
    inputs += [*sources.headers(), *(file for files in programs.values() for file in files)]
    inputs += libkeel.SOURCES
    return cache.entry(f"app-programs-{arch}", inputs, make, title="building pm and the zygote")


def apps_layer(arch: Architecture) -> Path:
    programs = _programs(arch)

    def make(build: cache.Build) -> None:
        archive = Archive()
        for name in sources.guest_programs():
            archive.add_path(f"/usr/bin/{name}", programs / name)
        for file in SYSTEM_FILES:
            archive.add_path(f"/etc/keel/{file.name}", file)
        example = package.assemble(package.members(EXAMPLE), signer.development())
        archive.add_bytes(GUEST_EXAMPLE, example)
        archive.write(build.out / _LAYER)
        build.manifest["packages"] = debian.packages(programs)

    inputs: list[cache.Input] = [programs.name, *SYSTEM_FILES, EXAMPLE, Path(package.__file__)]
    inputs.append(signer.development_file())
    return (
        cache.entry(f"layer-apps-{arch}", inputs, make, title="packing pm and the zygote") / _LAYER
    )
