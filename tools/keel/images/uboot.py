# SPDX-License-Identifier: BSD-3-Clause
"""U-Boot from source, and the scripts that tell it what to load where."""

import re
import shutil
from collections.abc import Callable
from pathlib import Path

from keel import cache, debian, process, toolchain
from keel.board import Board, Region, UBoot
from keel.errors import KeelError
from keel.kernel import verify_config
from keel.layout import Layout
from keel.loading import TREE_ROOM, place_image, u_boot_steps

# None of these serves a boot of Keel.
_LEFT_OUT = ("CONFIG_EFI_LOADER=n", "CONFIG_TOOLS_MKEFICAPSULE=n", "CONFIG_TOOLS_KWBIMAGE=n")
# u-boot.bin needs this one host tool. The others take as long to build as all the rest.
_TOOLS_MAKEFILE = """hostprogs-y := relocate-rela
always := $(hostprogs-y)
HOST_EXTRACFLAGS += -idirafter $(srctree)/include -DUSE_HOSTCC
"""
ELF = "u-boot"
_FIXED_TIME = {"SOURCE_DATE_EPOCH": "1577836800"}
_SAFE_ARGUMENTS = re.compile(r"[^'\\$;]*")

Loader = Callable[[Region, Path], str]


def build_u_boot(board: Board, settings: UBoot, *, keep_elf: bool = False) -> Path:
    """The folder that holds u-boot.bin. With no defconfig, the settings are all there is."""
    source = debian.unpacked("u-boot-source")
    compiler = board.architecture.cross_compile
    requested = "".join(f"{line}\n" for line in (*_LEFT_OUT, *settings.settings))
    extras = [ELF] if keep_elf else []

    def make(build: cache.Build) -> None:
        tree = build.scratch / "u-boot"
        build.run(["cp", "--archive", "--link", source / "root", tree])
        (tree / "tools/Makefile").unlink()  # it is a link to the source's
        (tree / "tools/Makefile").write_text(_TOOLS_MAKEFILE)
        command = ["make", toolchain.make_jobs(), f"CROSS_COMPILE={compiler}"]
        defconfig = tree / "configs" / settings.defconfig
        if settings.defconfig and not defconfig.is_file():
            raise KeelError(f"U-Boot has no {settings.defconfig}", "correct u_boot.defconfig")
        config = (defconfig.read_text() if settings.defconfig else "") + requested
        if settings.additions:
            (tree / "arch/arm/dts/keel.dtsi").write_text(settings.additions.read_text("utf-8-sig"))
            config += 'CONFIG_DEVICE_TREE_INCLUDES="keel.dtsi"\n'
        (tree / "configs/keel_defconfig").write_text(config)
        build.run([*command, "keel_defconfig"], cwd=tree)
        try:
            verify_config(requested, (tree / ".config").read_text())
        except KeelError as error:
            cause = error.cause.replace("the kernel's", "U-Boot's")
            raise KeelError(cause, "correct u_boot.settings") from error
        process.require("dtc")
        quicker = f"DTC={shutil.which('dtc')}", "HOSTCFLAGS=-O0"
        build.run([*command, *quicker, "u-boot.bin"], cwd=tree, env=_FIXED_TIME)
        for result in ("u-boot.bin", ".config", *extras):
            (tree / result).rename(build.out / result)
        build.manifest["packages"] = debian.packages(source)

    inputs: list[cache.Input] = [source / cache.MANIFEST, toolchain.version(compiler), requested]
    inputs += [settings.defconfig, settings.additions or "", *extras]
    title = f"building U-Boot for {board.name}"
    built = cache.entry(f"u-boot-{board.name}", inputs, make, title=title)
    if (size := (built / "u-boot.bin").stat().st_size) > settings.max_size:
        raise KeelError(
            f"U-Boot has {size} bytes, and its place holds {settings.max_size}",
            "turn more off in u_boot.settings",
        )
    return built


def check_arguments(arguments: str) -> None:
    if not _SAFE_ARGUMENTS.fullmatch(arguments):
        raise KeelError("U-Boot's shell would alter these kernel arguments", "use none of ' \\ $ ;")


def from_disk(place: Region, file: Path) -> str:
    """The partition that the script itself came from."""
    partition = "${devtype} ${devnum}:${distro_bootpart}"
    return f"load {partition} {place.base:#x} {file.name} || exit"


def from_serial(place: Region, file: Path) -> str:
    return f"echo Send {file.name} by YMODEM; loady {place.base:#x}"


def boot_commands(
    board: Board,
    layout: Layout,
    load: Loader,
    image: Path,
    initramfs: Path | None,
    tree: Path | None,
    arguments: str,
) -> tuple[str, list[Path]]:
    """The commands, and the files that they load. With no tree, the firmware's is passed on."""
    arch = board.architecture
    entry, file = place_image(layout, arch, "the boot image", image, image.parent)
    places = {file: entry}
    if initramfs:
        places[initramfs] = layout.place("the initramfs", initramfs.stat().st_size)
    if tree:
        places[tree] = layout.place("the board's device tree", TREE_ROOM)
    steps = [load(place, file) for file, place in places.items()]
    steps += [f"setenv bootargs '{arguments}'"]
    tree_address = places[tree].base if tree else board.ram_base
    steps += u_boot_steps(
        layout, arch, entry, places[initramfs] if initramfs else None, tree_address
    )
    return "".join(f"{step}\n" for step in steps), list(places)
