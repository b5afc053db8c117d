# SPDX-License-Identifier: BSD-3-Clause
"""The worked example of permissions: two services, an app, and the script that runs them."""

from pathlib import Path

from keel import cache, libkeel, toolchain
from keel.apps import package, signer, sources
from keel.architecture import Architecture
from keel.cpio import Archive
from keel.policy import build as engine

APP = sources.USERSPACE / "examples" / "weather"
SERVICES = sources.USERSPACE / "examples" / "services"
MANIFEST = APP / "AndroidManifest.xml"

_LAYER = "layer.cpio"
_SCRIPT = APP / "weather-example"


def weather_layer(arch: Architecture) -> Path:
    def make(build: cache.Build) -> None:
        # Not static: every boot unpacks these, and few run them.
        compiler: list[str | Path] = [arch.cc, *engine.CFLAGS, *libkeel.INCLUDES]
        shared = [SERVICES / "protocol.c", *sources.library()]
        objects = build.scratch / "shared.o"
        build.run([*compiler, "-r", "-ffunction-sections", "-o", objects, *shared])

        def compiled(*files: Path) -> bytes:
            program = build.scratch / "program"
            build.run([*compiler, "-s", "-Wl,--gc-sections", "-o", program, *files, objects])
            return program.read_bytes()

        archive = Archive()
        for name in ("location", "contacts"):
            archive.add_bytes(f"/usr/bin/{name}-service", compiled(SERVICES / f"{name}.c"), 0o755)
        members = [package.Member(MANIFEST.name.encode(), MANIFEST.read_bytes())]
        for name in ("ads", "main"):
            program = compiled(APP / f"{name}.c", APP / "look.c")
            members.append(package.Member(f"bin/{name}".encode(), program, executable=True))
        app = package.assemble(members, signer.development())
        archive.add_bytes("/usr/share/keel/weather.kapp", app)
        archive.add_bytes(f"/usr/bin/{_SCRIPT.name}", _SCRIPT.read_bytes(), 0o755)
        archive.write(build.out / _LAYER)
        build.manifest["compiler"] = toolchain.version(arch.cross_compile)

    inputs: list[cache.Input] = [
        Path(__file__),
        toolchain.version(arch.cross_compile),
        APP,
        SERVICES,
    ]
    inputs += [*libkeel.SOURCES, Path(package.__file__), signer.development_file()]
    return (
        cache.entry(f"layer-weather-{arch}", inputs, make, title="building the weather app")
        / _LAYER
    )
