# SPDX-License-Identifier: BSD-3-Clause
"""Makes a bundle. Which files it holds follows from the tables of the board's description."""

import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from keel import (
    authority,
    boardtree,
    cache,
    fdt,
    levelauthority,
    machine,
    monitor,
    toolchain,
    uimage,
)
from keel.board import Board, Region, Samsung, TfA, UBoot
from keel.bundle import Bundle, Contents, Part, check_replaceable, write_bundle
from keel.errors import KeelError
from keel.fdt import Fdt
from keel.firmware import build_firmware
from keel.flash import plan
from keel.images import samsung, tfa, uboot, vendor
from keel.images.disk import write_disk
from keel.images.probe import build_probe
from keel.images.ramdisk import write_ramdisk
from keel.kernel import build_kernel
from keel.kmod import listing
from keel.layout import MIB, Layout
from keel.loading import place_image
from keel.options import BootOptions
from keel.port.check import tree_faults

IMAGE = "Image"
INITRAMFS = "initramfs.gz"


@dataclass(frozen=True)
class Request:
    board: Board
    options: BootOptions
    vendor: Path | None = None
    dummies: bool = False
    bl32: Path | None = None
    dtb: Path | None = None
    stock_boot: Path | None = None
    initrd: Path | None = None
    suites: Sequence[str] = ()  # the benchmarks that it is to hold


def build_bundle(request: Request, folder: Path) -> Bundle:
    check_replaceable(folder)
    with tempfile.TemporaryDirectory(prefix="keel-") as scratch:
        recipe = _Recipe(request, Path(scratch))
        recipe.make()
        return write_bundle(folder, recipe.contents(), recipe.parts)


def _check(request: Request) -> None:
    board, options = request.board, request.options
    machine.check_software(options, board)
    takes = {
        "--bl32": (request.bl32, board.tf_a),
        "--stock-boot": (request.stock_boot, board.samsung),
        "--dtb": (request.dtb, not board.firmware),
        "--initrd": (request.initrd, True),
    }
    for flag, (file, suits) in takes.items():
        if file and not suits:
            raise KeelError(f"{board.title} has no use for {flag}", "leave it out")
        if file and not file.is_file():
            raise KeelError(f"{flag}: {file} is not a file", "check the path")
    if request.initrd and options.files:
        raise KeelError("--add is for Keel's own initramfs", "leave out --add or --initrd")
    if request.initrd and request.suites:
        raise KeelError("--bench is for Keel's own initramfs", "leave out --bench or --initrd")
    if board.samsung and not (board.tree or request.dtb or request.stock_boot):
        raise KeelError(
            f"Linux has no device tree for the {board.title}",
            "give --dtb FILE, or the phone's own boot.img with --stock-boot FILE",
        )


class _Recipe:
    def __init__(self, request: Request, folder: Path) -> None:
        """Reads all that the user gave, so that a mistake costs no build."""
        _check(request)
        self.request = request
        self.board = board = request.board
        self.options = request.options
        self.folder = folder
        self.parts: list[Part] = []
        self.versions: dict[str, str] = {}
        self.warnings = list(board.warnings)
        self.qemu: list[str] = []
        self.arguments = f"{board.console.argument} earlycon {self.options.append}".strip()
        if board.u_boot or board.firmware:
            uboot.check_arguments(self.arguments)
        if board.samsung and len(self.arguments) > samsung.MAX_ARGUMENTS:
            raise KeelError("boot.img has no room for these kernel arguments", "--append less")
        if request.dummies:
            self.closed = vendor.make_dummies(board, folder)
        else:
            self.closed = vendor.find_vendor_files(board, request.vendor)
        self.optee = tfa.optee_payloads(request.bl32) if request.bl32 else {}
        self.addresses, self.trees = self._read_trees()

    def make(self) -> None:
        board = self.board
        image, initramfs = self._boot_image(), self._initramfs()
        probe = self._add(
            "probe.bin", "prints the entry level and the mode to choose", self._probe()
        )
        tree = self._finish_trees()
        if board.firmware:
            self._qemu_flash(image, initramfs, probe)
        elif board.samsung:
            self._phone(board.samsung, image, initramfs, probe)
        elif board.u_boot:
            self._u_boot(board.u_boot, image, initramfs, probe, tree)
        elif board.qemu and not board.qemu.like:
            self._qemu_direct(image)
        for file, path in self.closed.items():
            if not file.fip:
                self._add(path.name, file.about, path)
        flash = board.folder / plan.FILE
        by_serial = board.u_boot and board.u_boot.loads_from == "serial"
        if flash.is_file() and not (self.request.dummies or by_serial):
            self._add(flash.name, "how `keel flash` writes the board", flash)

    def contents(self) -> Contents:
        board, options, warnings = self.board, self.options, list(self.warnings)
        if self.request.dummies:
            warnings.append("Dummies stand in for the closed files: this cannot boot.")
        if options.test_monitor:
            warnings.append("Test builds: they hold code that breaks the rules on request.")
        if options.policy and authority.is_development(
            options.policy_key or authority.development_key()
        ):
            warnings.append("Policy updates are signed with the development key.")
        if (key := listing.key(options)) and authority.is_development(key, "module"):
            warnings.append("Kernel modules are signed with the development key.")
        if levelauthority.choose(options, board) == "optee":
            warnings.append("Tickets for levels are signed with the development key.")
        if self.request.initrd is None:
            warnings.append("The initramfs gives a root shell on the console.")
        return Contents(
            board=board.name,
            architecture=board.architecture.name,
            mode=options.mode,
            status=board.status,
            bootable=not self.request.dummies,
            options=board.options,
            versions=self.versions,
            warnings=warnings,
            qemu=self.qemu,
        )

    def _add(self, name: str, about: str, source: Path) -> Path:
        """Gives the file under its own name, where files can be made beside it."""
        path = self.folder / name
        if source != path:
            shutil.copyfile(source, path)
        self.parts.append(Part(name, about, path))
        return path

    def _write(self, name: str, about: str, content: bytes) -> Path:
        (self.folder / name).write_bytes(content)
        return self._add(name, about, self.folder / name)

    def _note_packages(self, entry: Path) -> None:
        for package in cache.manifest(entry)["packages"]:
            self.versions[package["name"]] = package["version"]

    def _note_given(self, name: str, file: Path) -> None:
        self.versions[name] = f"the user's, SHA-256 {cache.sha256(file)}"

    def _boot_image(self) -> Path:
        options, arch = self.options, self.board.architecture
        image, _ = machine.boot_image(options, self.board)
        if options.kernel:
            self._note_given("kernel", options.kernel)
        else:
            variant = machine.kernel_variant(options)
            self.versions["kernel"] = variant.name
            self._note_packages(build_kernel(variant).directory)
        self.versions["compiler"] = toolchain.version(arch.cross_compile)
        if options.mode == "off":
            self.warnings.append("The stock kernel with no monitor: it is only for comparison.")
            return self._add(IMAGE, "the stock kernel", image)
        self.versions["monitor"] = "test" if options.test_monitor else "release"
        self._note_packages(monitor.bearssl_source().parent)
        return self._add(IMAGE, f"the monitor in {options.mode} mode, and the kernel", image)

    def _initramfs(self) -> Path:
        if given := self.request.initrd:
            self._note_given("initramfs", given)
            return self._add("initrd.img", "the user's initramfs", given)
        made = write_ramdisk(self.options, self.board, self.folder, self.request.suites)
        if suites := self.request.suites:
            return self._add(INITRAMFS, f"the guest, to measure {', '.join(suites)}", made)
        return self._add(INITRAMFS, "keelctl, the policy, the services and a shell", made)

    def _probe(self) -> Path:
        return build_probe(self.board.architecture, self.board.console)

    def _read_trees(self) -> tuple[samsung.Addresses, list[samsung.Entry]]:
        request, phone = self.request, self.board.samsung
        addresses = samsung.Addresses()
        trees: list[samsung.Entry] = []
        if phone and request.stock_boot:
            addresses, trees = samsung.read_boot_image(request.stock_boot, phone)
        if phone and request.dtb:
            trees = samsung.read_trees(request.dtb, phone)
        elif request.dtb:
            trees = [samsung.entry_for(Fdt.read(request.dtb))]
        elif not trees and not self.board.firmware:
            trees = [samsung.entry_for(boardtree.compile_tree(self.board))]
        if given := request.dtb or request.stock_boot:
            self._note_given("device tree", given)
        return addresses, trees

    def _finish_trees(self) -> Path | None:
        for tree in (entry.tree for entry in self.trees):
            boardtree.describe(tree, self.board, self.board.ram)
            # S-Boot takes the tree's arguments, among which are some that the phone needs.
            own = tree.strings("/chosen", "bootargs") if self.board.samsung else []
            tree.set("/chosen", "bootargs", fdt.text(" ".join([*own[:1], self.arguments])))
            if self.optee:
                tree.set("/firmware/optee", "compatible", fdt.text("linaro,optee-tz"))
                tree.set("/firmware/optee", "method", fdt.text("smc"))
            for cause, _ in tree_faults(self.board, tree):
                if (warning := f"It may not boot: {cause}.") not in self.warnings:
                    self.warnings.append(warning)
        if self.board.samsung or not self.trees:
            return None
        return self._write("board.dtb", "the device tree", self.trees[0].tree.blob())

    def _layout(self, ram: Region, *others: Region) -> Layout:
        layout = Layout(ram)
        layout.avoid((*self.board.reserved, *self.board.kept, *self.board.denied, *others))
        return layout

    def _disk(
        self,
        ram: Region,
        taken: tuple[Region, ...],
        files: tuple[Path, Path, Path],
        tree: Path | None,
    ) -> Path:
        image, initramfs, probe = files
        held: dict[Path, None] = {}
        for name, payload in {"boot.scr": (image, initramfs), "probe.scr": (probe, None)}.items():
            layout = self._layout(ram, *taken)
            commands, loaded = uboot.boot_commands(
                self.board, layout, uboot.from_disk, *payload, tree, self.arguments
            )
            (self.folder / name).write_bytes(uimage.script(commands))
            held |= dict.fromkeys([self.folder / name, *loaded])
        return write_disk(self.folder / "disk.img", list(held))

    def _qemu_flash(self, image: Path, initramfs: Path, probe: Path) -> None:
        flash = build_firmware(self.board)
        self._note_packages(flash.entry)
        ram = Region("RAM", self.board.ram_base, self.options.memory_mib * MIB)
        disk = self._disk(ram, flash.u_boot_places(ram), (image, initramfs, probe), None)
        self._add("flash.img", "TF-A, the secure world and U-Boot", flash.image)
        self._add("disk.img", "the boot image, the initramfs and U-Boot's script", disk)
        self.qemu = machine.hardware(self.board, self.options.cpus, ram.size, secure=True, el2=True)
        self.qemu += ["-bios", "flash.img", "-drive", "if=none,id=disk,format=raw,file=disk.img"]
        self.qemu += ["-device", "virtio-blk-device,drive=disk"]
        self.qemu += ["-serial", "mon:stdio", "-serial", "null"]

    def _qemu_direct(self, image: Path) -> None:
        board, size = self.board, min(self.options.memory_mib * MIB, self.board.ram[0].size)
        layout = self._layout(board.ram[0], Region("QEMU's entry code", board.ram_base, 2 * MIB))
        _, file = place_image(layout, board.architecture, "the boot image", image, self.folder)
        if file != image:
            self._add(file.name, "the same, with its load address", file)
        initramfs = "initrd.img" if self.request.initrd else INITRAMFS
        self.qemu = machine.hardware(board, len(board.cpus), size, secure=False, el2=True)
        self.qemu += ["-kernel", file.name, "-initrd", initramfs, "-dtb", "board.dtb"]
        self.qemu += ["-serial", "mon:stdio"]

    def _phone(self, settings: Samsung, image: Path, initramfs: Path, probe: Path) -> None:
        table = samsung.pack_table(self.trees, settings)
        kinds = {
            "boot.img": (
                "the boot image, the initramfs and the trees",
                image,
                initramfs.read_bytes(),
            ),
            "probe.img": ("the probe, in the same form", probe, bytes(4)),
        }
        for name, (about, kernel, ramdisk) in kinds.items():
            packed = samsung.pack_boot_image(
                kernel.read_bytes(), ramdisk, table, self.arguments, self.addresses, settings
            )
            self._write(name, about, packed)

    def _u_boot(
        self, settings: UBoot, image: Path, initramfs: Path, probe: Path, tree: Path | None
    ) -> None:
        built, ram = uboot.build_u_boot(self.board, settings), self.board.ram[0]
        self._note_packages(built)
        if self.board.tf_a:
            self._tf_a(self.board.tf_a, built / "u-boot.bin")
        else:
            self._add("u-boot.bin", "U-Boot", built / "u-boot.bin")
        if settings.loads_from == "sd":
            disk = self._disk(ram, (), (image, initramfs, probe), tree)
            self._add("sd.img", "the SD card: the boot image, the tree and U-Boot's script", disk)
            return
        for name, payload in {"boot.txt": (image, initramfs), "probe.txt": (probe, None)}.items():
            commands, loaded = uboot.boot_commands(
                self.board, self._layout(ram), uboot.from_serial, *payload, tree, self.arguments
            )
            self._write(name, "what to type at U-Boot's prompt, line by line", commands.encode())
            if loaded[0] != payload[0]:
                self._add(loaded[0].name, f"{payload[0].name}, with its load address", loaded[0])

    def _tf_a(self, settings: TfA, u_boot: Path) -> None:
        built = tfa.build_tf_a(self.board, settings, optee=bool(self.optee))
        self._note_packages(built)
        for place, file in self.optee.items():
            self._note_given(f"OP-TEE {place}", file)
        payloads = {file.fip: path for file, path in self.closed.items() if file.fip}
        payloads |= {"nt-fw": u_boot, **self.optee}
        suffix = vendor.DUMMY_SUFFIX if self.request.dummies else ""
        fip = tfa.pack_fip(built, settings, payloads, self.folder / f"fip.bin{suffix}")
        self._add(f"{settings.bl2}{suffix}", "TF-A's BL2", built / "bl2.bin")
        held = ["BL31", "U-Boot", *["OP-TEE"] * bool(self.optee)]
        held += [path.name for file, path in self.closed.items() if file.fip]
        self._add(fip.name, f"the firmware package: {', '.join(held)}", fip)
