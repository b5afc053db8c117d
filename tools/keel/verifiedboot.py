# SPDX-License-Identifier: BSD-3-Clause
"""Verified boot on qemu-virt: TF-A verifies a U-Boot that starts nothing but a signed FIT."""

from pathlib import Path

from keel import cache, fdt, fit, keys
from keel.board import DEFAULT_BOARD, Board, Region, UBoot
from keel.errors import KeelError
from keel.firmware import Flash, Signing, build_firmware
from keel.images.uboot import ELF, build_u_boot
from keel.layout import MIB
from keel.options import BootOptions
from keel.paths import SOURCE_ROOT

SOURCES = SOURCE_ROOT / "firmware" / "verified-boot"
# As u-boot.dtsi and u-boot.config have them
U_BOOT_RAM = Region("U-Boot's RAM", 0x4000_0000, 768 * MIB)
FIT_PLACE = Region("the FIT", 0x4800_0000, 192 * MIB)


def check(options: BootOptions, board: Board) -> None:
    if board.name != DEFAULT_BOARD or options.firmware != "chain" or options.under:
        raise KeelError(
            f"verified boot needs {DEFAULT_BOARD} and its firmware, with no hypervisor",
            "leave out --board, --firmware and --under",
        )
    if options.memory_mib * MIB < U_BOOT_RAM.size:
        raise KeelError(
            f"the verifying U-Boot needs {U_BOOT_RAM.size // MIB} MiB of RAM", "give more --memory"
        )


def firmware(board: Board, key_folder: Path | None) -> Flash:
    root, image = (keys.describe(purpose, key_folder) for purpose in ("root", "image"))
    if root.development or image.development:
        cache.progress("verified boot trusts DEVELOPMENT keys; see `keel keys`")
    return build_firmware(board, Signing(root, *_u_boot(board, image.path)))


def tree_additions(cpus: int) -> str:
    starts = "".join(f'cpu@{cpu:x} {{ enable-method = "psci"; }};' for cpu in range(cpus))
    return f"{(SOURCES / 'linux.dtsi').read_text()}/ {{ cpus {{ {starts} }}; }};"


def check_size(path: Path) -> None:
    if (size := path.stat().st_size) > FIT_PLACE.size:
        raise KeelError(
            f"the FIT has {size // MIB} MiB, and its place holds {FIT_PLACE.size // MIB}",
            "add fewer files",
        )


def _u_boot(board: Board, key: Path) -> tuple[Path, Path]:
    """The binary with the key in it, and its ELF file."""
    lines = (SOURCES / "u-boot.config").read_text().splitlines()
    settings = tuple(line for line in lines if line.startswith("CONFIG_"))
    recipe = UBoot("", MIB, "serial", settings, SOURCES / "u-boot.dtsi")
    built = build_u_boot(board, recipe, keep_elf=True)

    def make(build: cache.Build) -> None:
        code, magic, tree = (built / "u-boot.bin").read_bytes().rpartition(fdt.MAGIC)
        (build.out / "u-boot.bin").write_bytes(code + fit.require_key(magic + tree, key))

    inputs: list[cache.Input] = [built.name, key, Path(fit.__file__)]
    keyed = cache.entry("u-boot-keyed", inputs, make, title="giving U-Boot its key")
    return keyed / "u-boot.bin", built / ELF
