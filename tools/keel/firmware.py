# SPDX-License-Identifier: BSD-3-Clause
"""The flash image that a board starts from: TF-A, with OP-TEE as BL32 and U-Boot as BL33."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from keel import cache, debian, toolchain
from keel.board import Board, Firmware
from keel.errors import KeelError

_FIXED_OPTIONS = ("DEBUG=0", 'BUILD_MESSAGE_TIMESTAMP="by Keel"', "BUILD_STRING=keel")


@dataclass(frozen=True)
class Flash:
    image: Path
    bl33_size: int


def build_firmware(board: Board) -> Flash:
    settings = board.firmware
    parts = tf_a, optee, u_boot = [debian.unpacked(part) for part in ("tf-a", "optee", "u-boot")]

    def make(build: cache.Build) -> None:
        bl32 = optee / "root/usr/lib/optee" / settings.optee
        payloads = {
            "BL32": bl32 / "tee-header_v2.bin",
            "BL32_EXTRA1": bl32 / "tee-pager_v2.bin",
            "BL32_EXTRA2": bl32 / "tee-pageable_v2.bin",
            "BL33": u_boot / "root/usr/lib/u-boot" / settings.u_boot / "u-boot.bin",
        }
        for name, payload in payloads.items():
            if not payload.exists():
                raise KeelError(
                    f"Debian has no {name} for {board.name}: {payload} is missing",
                    "correct firmware.optee or firmware.u_boot in the board's description",
                )
        tree = shutil.copytree(tf_a / "root", build.scratch / "tf-a", symlinks=True)
        variables = [*_FIXED_OPTIONS, *settings.tf_a, f"CROSS_COMPILE={toolchain.CROSS_COMPILE}"]
        variables += [f"{name}={payload}" for name, payload in payloads.items()]
        build.run(["make", toolchain.make_jobs(), *variables, "all", "fip"], cwd=tree)
        (fip,) = tree.glob("build/*/*/fip.bin")
        flash = pack_flash(fip.with_name("bl1.bin").read_bytes(), fip.read_bytes(), settings)
        (build.out / "flash.bin").write_bytes(flash)
        build.manifest.update(
            compiler=toolchain.version(),
            settings=settings.tf_a,
            packages=debian.packages(*parts),
            bl33_size=payloads["BL33"].stat().st_size,
        )

    inputs: list[cache.Input] = [repr(settings), toolchain.version(), *_FIXED_OPTIONS]
    inputs += [part / cache.MANIFEST for part in parts]
    title = f"building the firmware for {board.name}"
    path = cache.entry(f"firmware-{board.name}", inputs, make, title=title)
    return Flash(path / "flash.bin", cache.manifest(path)["bl33_size"])


def pack_flash(bl1: bytes, fip: bytes, settings: Firmware) -> bytes:
    places = (
        ("TF-A's BL1", len(bl1), settings.fip_offset),
        ("the firmware package", len(fip), settings.flash_size - settings.fip_offset),
    )
    for name, size, room in places:
        if size > room:
            raise KeelError(
                f"{name} is {size} bytes, but its place in the flash holds {room}",
                "check fip_offset and flash_size in the board's description, or build in less",
            )
    return bl1.ljust(settings.fip_offset, b"\0") + fip
