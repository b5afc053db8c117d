# SPDX-License-Identifier: BSD-3-Clause
"""The flash image that a board starts from: TF-A, with OP-TEE or SP_MIN, then U-Boot."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from keel import cache, debian, toolchain
from keel.board import Board, Firmware, Region, UBoot
from keel.errors import KeelError
from keel.images.uboot import ELF, build_u_boot
from keel.keys import Key
from keel.paths import SOURCE_ROOT

_SP_MIN = SOURCE_ROOT / "firmware" / "sp_min"
OPTEE_FILES = {
    "BL32": "tee-header_v2.bin",
    "BL32_EXTRA1": "tee-pager_v2.bin",
    "BL32_EXTRA2": "tee-pageable_v2.bin",
}
_U_BOOT_RELOCATION = 64 << 20  # it moves itself, its heap and its stack to the top of RAM
# E=0 keeps the compiler's warnings about Mbed TLS from being errors.
_TRUSTED_BOOT = ("TRUSTED_BOARD_BOOT=1", "GENERATE_COT=1", "E=0")
_DEBUG_INFO = "CFLAGS=-g"  # for --gdb; it changes no instruction
TF_A_OPTIONS = ("DEBUG=0", 'BUILD_MESSAGE_TIMESTAMP="by Keel"', "BUILD_STRING=keel")


@dataclass(frozen=True)
class Flash:
    image: Path
    u_boot: Region
    entry: Path  # in the cache
    u_boot_elf: Path | None  # Debian's is stripped

    @property
    def tf_a_stages(self) -> list[Path]:
        return sorted(self.entry.glob("bl*.elf"))

    def u_boot_places(self, ram: Region) -> tuple[Region, Region]:
        moved = Region("U-Boot after relocation", ram.end - _U_BOOT_RELOCATION, _U_BOOT_RELOCATION)
        return self.u_boot, moved


@dataclass(frozen=True)
class Signing:
    """For Trusted Board Boot. The keys below the root are made for one build, and dropped."""

    root: Key
    u_boot: Path
    u_boot_elf: Path


def build_firmware(board: Board, signing: Signing | None = None) -> Flash:
    settings = board.firmware
    if settings is None:
        raise KeelError(f"QEMU has no firmware for {board.name}", "give --firmware none")
    compiler = board.architecture.monitor_cross_compile
    u_boot, u_boot_folder = _u_boot(board, settings)
    tf_a = debian.unpacked("tf-a")
    parts = tf_a, u_boot
    payloads = {"BL33": u_boot_folder / "u-boot.bin"}
    optee = [debian.unpacked("optee", board.architecture)] if settings.optee else []
    for package in optee:
        folder = package / "root/usr/lib/optee" / settings.optee
        payloads |= {name: folder / file for name, file in OPTEE_FILES.items()}
    mbedtls = [debian.unpacked("mbedtls")] if signing else []
    u_boot_elf = u_boot_folder / ELF if (u_boot_folder / ELF).exists() else None
    if signing:
        payloads["BL33"], u_boot_elf = signing.u_boot, signing.u_boot_elf

    def make(build: cache.Build) -> None:
        for name, payload in payloads.items():
            if not payload.exists():
                raise KeelError(
                    f"Debian has no {name} for {board.name}: {payload} is missing",
                    "correct firmware.optee or firmware.u_boot in the board's description",
                )
        tree = shutil.copytree(tf_a / "root", build.scratch / "tf-a", symlinks=True)
        shutil.copytree(_SP_MIN, tree / "plat/qemu/qemu" / _SP_MIN.name)
        variables = [*TF_A_OPTIONS, _DEBUG_INFO, *settings.tf_a, f"CROSS_COMPILE={compiler}"]
        variables += [f"{name}={payload}" for name, payload in payloads.items()]
        if signing:
            (tree / "root.pem").symlink_to(signing.root.path.absolute())
            variables += [*_TRUSTED_BOOT, "ROT_KEY=root.pem", f"MBEDTLS_DIR={mbedtls[0] / 'root'}"]
            # A compiler cache does not see into .incbin, and would keep the last key's hash.
            variables.append(f"ROTPK_HASH={signing.root.fingerprint}.bin")
        build.run(["make", toolchain.make_jobs(), *variables, "all", "fip"], cwd=tree)
        (fip,) = tree.glob("build/*/*/fip.bin")
        flash = pack_flash(fip.with_name("bl1.bin").read_bytes(), fip.read_bytes(), settings)
        if signing and bytes.fromhex(signing.root.fingerprint) not in flash[: settings.fip_offset]:
            raise KeelError(
                f"TF-A was built to trust another key than {signing.root.path}",
                "turn off any compiler cache",
            )
        (build.out / "flash.bin").write_bytes(flash)
        for stage in fip.parent.glob("bl*/bl*.elf"):
            shutil.copy(stage, build.out)
        build.manifest.update(
            compiler=toolchain.version(compiler),
            settings=settings.tf_a,
            packages=debian.packages(*parts, *optee, *mbedtls),
            bl33_size=payloads["BL33"].stat().st_size,
        )

    inputs: list[cache.Input] = [repr(settings), toolchain.version(compiler), *TF_A_OPTIONS]
    inputs += [_DEBUG_INFO]
    inputs += [part / cache.MANIFEST for part in (*parts, *optee, *mbedtls)]
    inputs += [signing.root.fingerprint, signing.u_boot, *_TRUSTED_BOOT] if signing else []
    inputs += [] if optee else [_SP_MIN]
    title = f"building the firmware for {board.name}"
    name = f"firmware-{board.name}" + ("-signed" if signing else "")
    path = cache.entry(name, inputs, make, title=title)
    u_boot_place = Region("U-Boot", settings.bl33_base, cache.manifest(path)["bl33_size"])
    return Flash(path / "flash.bin", u_boot_place, path, u_boot_elf)


def _u_boot(board: Board, settings: Firmware) -> tuple[Path, Path]:
    """Its cache entry, and the folder that holds u-boot.bin."""
    if not settings.u_boot.endswith("_defconfig"):
        package = debian.unpacked("u-boot")
        return package, package / "root/usr/lib/u-boot" / settings.u_boot
    wanted = (f"CONFIG_TEXT_BASE={settings.bl33_base:#x}", *settings.u_boot_settings)
    recipe = UBoot(settings.u_boot, settings.flash_size, "sd", wanted)
    built = build_u_boot(board, recipe, keep_elf=True)
    return built, built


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
