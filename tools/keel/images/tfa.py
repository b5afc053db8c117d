# SPDX-License-Identifier: BSD-3-Clause
"""TF-A for a board that starts at BL2, and its firmware package."""

import shutil
from collections.abc import Mapping
from pathlib import Path

from keel import cache, debian, process, toolchain
from keel.board import Board, TfA
from keel.errors import KeelError
from keel.firmware import OPTEE_FILES, TF_A_OPTIONS

_OPTEE_MAGIC = b"OPTE"
_FIP_PLACES = {"BL32": "tos-fw", "BL32_EXTRA1": "tos-fw-extra1", "BL32_EXTRA2": "tos-fw-extra2"}


def build_tf_a(board: Board, settings: TfA, *, optee: bool) -> Path:
    """The folder that holds bl2.bin, bl31.bin and fiptool."""
    source = debian.unpacked("tf-a")
    compiler = board.architecture.monitor_cross_compile
    variables = [*TF_A_OPTIONS, *settings.variables, f"CROSS_COMPILE={compiler}"]
    variables += ["SPD=opteed"] if optee else []

    def make(build: cache.Build) -> None:
        tree = shutil.copytree(source / "root", build.scratch / "tf-a", symlinks=True)
        build.run(["make", toolchain.make_jobs(), *variables, "bl2", "bl31", "fiptool"], cwd=tree)
        for result in (*tree.glob("build/*/*/bl*.bin"), tree / "tools/fiptool/fiptool"):
            shutil.copy(result, build.out)
        build.manifest.update(settings=variables, packages=debian.packages(source))

    inputs: list[cache.Input] = [source / cache.MANIFEST, toolchain.version(compiler), *variables]
    return cache.entry(f"tf-a-{board.name}", inputs, make, title=f"building TF-A for {board.name}")


def optee_payloads(bl32: Path) -> dict[str, Path]:
    """By their places in the package: a header with the two files beside it, or plain code."""
    with bl32.open("rb") as file:
        start = file.read(8)
    remedy = f"give {OPTEE_FILES['BL32']} or tee-raw.bin from OP-TEE's build"
    if len(start) < 8 or start.startswith(b"\x7fELF"):
        raise KeelError(f"{bl32} is empty or an ELF file", remedy)
    if not start.startswith(_OPTEE_MAGIC):
        return {_FIP_PLACES["BL32"]: bl32}
    if start[4] != 2:
        raise KeelError(f"{bl32} has a header of version {start[4]}, which TF-A would run", remedy)
    files = {name: bl32.with_name(file) for name, file in OPTEE_FILES.items()} | {"BL32": bl32}
    if missing := [path.name for path in files.values() if not path.is_file()]:
        raise KeelError(f"{bl32} is only a header", f"put {' and '.join(missing)} beside it")
    return {_FIP_PLACES[name]: path for name, path in files.items()}


def pack_fip(built: Path, settings: TfA, payloads: Mapping[str, Path], fip: Path) -> Path:
    argv: list[str | Path] = [built / "fiptool", "create", "--align", str(settings.fip_alignment)]
    for place, file in {"soc-fw": built / "bl31.bin", **payloads}.items():
        argv += [f"--{place}", file.absolute()]
    process.output([*argv, fip], remedy="check [tf_a], and each vendor file's `fip`")
    if (size := fip.stat().st_size) > settings.max_fip_size:
        raise KeelError(
            f"the firmware package has {size} bytes, and its partition {settings.max_fip_size}",
            "give a smaller --bl32",
        )
    return fip
