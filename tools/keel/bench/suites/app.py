# SPDX-License-Identifier: BSD-3-Clause
"""App-load delay: from exec until a program answers, warm, cold and from the zygote."""

import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

from keel import cache, debian, rootfs
from keel.apps import package, signer
from keel.architecture import Architecture
from keel.bench import workload
from keel.bench.suite import Job, Measurement, Request, Row, Suite, both_modes
from keel.bench.workload import HARNESS, SOURCES
from keel.cpio import Archive
from keel.initramfs import encode_command
from keel.options import BootOptions
from keel.programs import Program, build_layer

_LAUNCHER = Program(
    "/bench/app", (*(SOURCES / name for name in ("app.c", "cold.c", "cold.h")), *HARNESS)
)
_TINY = Program("/bench/echo", (SOURCES / "app/echo.c",))
_PYTHON = SOURCES / "app/imports.py"
_CURL = "usr/bin/curl"
_MANIFEST = (
    '<manifest xmlns:android="http://schemas.android.com/apk/res/android" package="bench.launch" '
    'android:versionCode="1"><application><activity android:name=".Main"/></application></manifest>'
)
_TITLES = {
    "tiny": "a tiny static program",
    "bash": "bash",
    "sqlite": "SQLite",
    "python": "Python with imports",
    "curl": "curl, with dozens of libraries",
}
_WAYS = {"warm": "warm", "cold": "cold", "zygote": "from the zygote"}
_OWN_REMEDY = "it must end with status 0 each time; try it with `keel run --add FILE -- COMMAND`"


def _row(app: str, title: str, way: str) -> Row:
    return Row(
        f"{app}-{way}",
        f"{title}, {_WAYS[way]}",
        {"el2": 9, "el1": 11},
        large=(20_000_000, both_modes(3)),
        kind="app-load",
        headline=way == "warm" and app in _TITLES,
    )


_ROWS = [_row(app, title, way) for app, title in _TITLES.items() for way in _WAYS]


def _packages_layer(arch: Architecture, tiny: Path) -> Path:
    """Each program as an app, the Python one by itself too, and what curl fetches."""
    guest = debian.unpacked("guest", arch) / "root"
    programs = {
        "tiny": tiny,
        "bash": guest / "bin/bash",
        "sqlite": guest / "usr/bin/sqlite3",
        "python": _PYTHON,
        "curl": debian.unpacked("curl", arch) / "root" / _CURL,
    }
    key = signer.development()

    def make(build: cache.Build) -> None:
        archive = Archive()
        archive.add_bytes(f"/bench/{_PYTHON.name}", _PYTHON.read_bytes(), 0o755)
        archive.add_bytes("/bench/ready", b"ready\n")
        for name, program in programs.items():
            folder = build.scratch / name
            (folder / "bin").mkdir(parents=True)
            (folder / "AndroidManifest.xml").write_text(_MANIFEST)
            shutil.copyfile(program, folder / "bin/main").chmod(0o755)
            archive.add_bytes(f"/bench/{name}.kapp", package.pack(folder, key))
        archive.write(build.out / rootfs.LAYER)

    inputs: list[cache.Input] = [Path(__file__), Path(package.__file__), key.certificate]
    inputs += programs.values()
    title = "packing the programs to launch"
    return cache.entry(f"layer-bench-launch-{arch}", inputs, make, title=title) / rootfs.LAYER


def _launcher_layer(arch: Architecture) -> Path:
    return build_layer(arch, "bench-launcher", [_LAUNCHER, _TINY])


def _jobs(options: BootOptions) -> list[Job]:
    arch = options.architecture
    launcher = _launcher_layer(arch)
    layers = (
        rootfs.programs_layer(arch, "curl", [_CURL]),
        _packages_layer(arch, launcher.with_name("echo")),
        launcher,
    )
    # With no policy, the zygote runs no app.
    rows = [row.name for row in _ROWS if options.policy or not row.name.endswith("-zygote")]
    return [Job(_LAUNCHER.destination, rows, layers)]


def _measure_own(request: Request) -> dict[str, Measurement]:
    options = request.options
    archive = Archive()
    archive.add_bytes("/bench/command", encode_command(request.command))
    with tempfile.TemporaryDirectory(prefix="keel-") as folder:
        command = Path(folder, rootfs.LAYER)
        archive.write(command)
        return workload.measure(
            replace(request, options=replace(options, layers=(*options.layers, command))),
            _launcher_layer(options.architecture),
            _LAUNCHER.destination,
            waiting=request.rows,
            remedy=_OWN_REMEDY,
        )


def _measure(request: Request) -> dict[str, Measurement]:
    if request.command:
        return _measure_own(request)
    return workload.measure_jobs(request, _jobs(request.options))


SUITE = Suite(
    "from exec until a program is ready: warm, cold and from the zygote",
    _ROWS,
    _measure,
    own_rows=[_row("own", "your command", way) for way in ("warm", "cold")],
    jobs=_jobs,
)
