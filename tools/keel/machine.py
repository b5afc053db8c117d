# SPDX-License-Identifier: BSD-3-Clause
"""Builds what a boot needs, lays it out in RAM and gives QEMU's command line."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from keel import (
    boardtree,
    bootimage,
    bootpolicy,
    debian,
    devicetree,
    fdt,
    fit,
    keys,
    levelauthority,
    process,
    rootfs,
    standin,
    verifiedboot,
)
from keel.architecture import ARM64, Architecture
from keel.board import Board, Console, Region, load_board
from keel.errors import KeelError
from keel.fdt import Fdt
from keel.firmware import Flash, build_firmware
from keel.image import find_layout, read_layout
from keel.initramfs import write_initramfs
from keel.kernel import Kernel, Variant, build_kernel
from keel.kmod import listing
from keel.layout import MIB, Layout, read_image_header
from keel.loading import TREE_ROOM, place_image, u_boot_steps
from keel.options import HYPERVISORS, BootOptions

# A panic resets the machine, which ends QEMU.
_KERNEL_ARGUMENTS = "earlycon panic=-1"
_REPEATABLE = ("-icount", "shift=0,sleep=off", "-rtc", "clock=vm,base=2020-01-01")
_XEN_OVERHEAD = 512 * MIB
_XEN_CONSOLE = Console("pl011", 0x2200_0000)  # GUEST_PL011_BASE in Xen's public/arch-arm.h
_XEN_GUEST_RAM = 0x4000_0000  # and GUEST_RAM0_BASE
_QEMU_KERNEL_ROOM = 128 * MIB  # with -kernel, QEMU puts the initramfs above this
_QEMU_ENTRY_CODE = 4096


@dataclass(frozen=True)
class Machine:
    argv: list[str]
    vmlinux: Path | None
    gdb_socket: Path | None
    secure_log: Path
    entry: int = 0  # the address of the first instruction after the firmware's
    image_entry: int = 0  # of the boot image's first: the same, except under Xen
    flash: Flash | None = None


def check_options(options: BootOptions) -> Board:
    """Refuses what cannot boot, before anything is built. Gives the board as QEMU shows it."""
    board = standin.emulated(load_board(options.board, dict(options.board_options)))
    check_software(options, board)
    if options.cpus > len(board.cpus) or options.memory_mib * MIB > board.ram[0].size:
        raise KeelError(
            f"in QEMU {board.name} has at most {len(board.cpus)} CPUs and "
            f"{board.ram[0].size // MIB} MiB of RAM",
            "give fewer --cpus, or less --memory",
        )
    if options.firmware == "chain" and board.firmware and options.cpus > board.firmware.max_cpus:
        raise KeelError(
            f"{board.name}'s firmware runs at most {board.firmware.max_cpus} CPUs",
            "give fewer --cpus, or --firmware none",
        )
    if options.under and (board.architecture is not ARM64 or not board.firmware):
        raise KeelError(
            f"Keel does not run {HYPERVISORS[options.under]} on {board.name}",
            "leave out --under or --board",
        )
    if options.verified_boot:
        verifiedboot.check(options, board)
    qemu = standin.machine_of(board)
    if options.entry == "el1" and ("virtualization" not in qemu.switches or qemu.firmware):
        raise KeelError(f"QEMU cannot take EL2 from {board.name}", "leave out --entry")
    process.require(board.architecture.qemu)
    return board


def check_software(options: BootOptions, board: Board) -> None:
    """What holds of the kernel, its arguments and the mode on any machine."""
    arch = board.architecture
    if options.mode not in (*board.modes, "off"):
        raise KeelError(
            f"{board.name} does not run in {options.mode} mode",
            f"give --mode {' or '.join(board.modes)}",
        )
    room = arch.command_line_size - len(f"{board.console.argument} {_KERNEL_ARGUMENTS}") - 2
    if len(options.append) > room:
        raise KeelError(
            f"an {arch} kernel would cut these arguments short",
            f"give --append at most {room} characters",
        )
    if options.kernel:
        _check_kernel(options.kernel, options.mode, arch)
    if options.stock_kernel:
        _check_kernel(options.stock_kernel, "off", arch)
    levelauthority.choose(options, board)


def prepare(options: BootOptions, command: Sequence[str], folder: Path, *, shell: bool) -> Machine:
    """Make a machine that runs `command`. Its own files go in `folder`."""
    board = check_options(options)
    initramfs = folder / "initramfs.cpio"
    layers = guest_layers(options, board, folder)
    memory = options.memory_mib * MIB
    write_initramfs(initramfs, layers, options.files, command, shell=shell, memory=memory)
    image, vmlinux = boot_image(options, board)
    return replace(assemble(options, board, image, initramfs, folder), vmlinux=vmlinux)


def assemble(
    options: BootOptions, board: Board, image: Path, initramfs: Path, folder: Path
) -> Machine:
    """Make a machine that boots these two files. `board` is from `check_options`."""
    boot = _Boot(options, board, folder)
    arguments = f"{board.console.argument} {_KERNEL_ARGUMENTS} {options.append}".strip()
    if options.under == "xen":
        boot.start_xen(image, initramfs, arguments)
    elif options.under == "pkvm":
        boot.start(image, initramfs, f"{arguments} kvm-arm.mode=protected")
    else:
        boot.start(image, initramfs, arguments)
    return boot.finish()


def guest_layers(options: BootOptions, board: Board, folder: Path) -> list[Path]:
    authority = levelauthority.layers(levelauthority.choose(options, board), board)
    layers = [*rootfs.base_layers(board.architecture), *authority, *options.layers]
    if options.policy:
        layers.append(bootpolicy.write_layer(folder / "policy.cpio", options.policy, options.mode))
    if options.modules:
        layers.append(listing.write_layer(folder / "modules.cpio", options, kernel_image(options)))
    return layers


def hardware(board: Board, cpus: int, memory: int, *, secure: bool, el2: bool) -> list[str]:
    """QEMU's arguments for the machine alone."""
    qemu = standin.machine_of(board)
    argv = [board.architecture.qemu, "-nodefaults", "-no-user-config", "-no-reboot"]
    argv += ["-display", "none", "-machine", qemu.machine, "-cpu", qemu.cpu]
    for switch, on in {"secure": secure, "virtualization": el2}.items():
        if switch in qemu.switches:
            argv += ["-machine", f"{switch}={'on' if on else 'off'}"]
    # A machine that needs a tree from outside models one SoC, whose CPUs are all there.
    return [*argv, "-smp", str(len(board.cpus) if board.tree else cpus), "-m", str(memory // MIB)]


def _check_kernel(path: Path, mode: str, arch: Architecture) -> None:
    read_image_header(path, arch)
    kernel = path.read_bytes()
    if mode != "off":
        read_layout(str(path), kernel)
    elif find_layout(kernel):
        raise KeelError(
            f"{path} was built for Keel, and does not run without the monitor",
            "give --mode el2 or el1, or a kernel built without CONFIG_KEEL",
        )


def kernel_variant(options: BootOptions) -> Variant:
    """The kernel that Keel builds for these options."""
    return Variant(
        options.mode != "off",
        options.test_kernel,
        options.architecture,
        unbatched=options.unbatched,
        pkvm=options.under == "pkvm",
    )


def kernel_image(options: BootOptions) -> Path:
    return options.kernel or build_kernel(kernel_variant(options)).image


def boot_image(options: BootOptions, board: Board) -> tuple[Path, Path | None]:
    """The image to boot, and the kernel's symbols if Keel built it."""
    image = kernel_image(options)
    vmlinux = None if options.kernel else Kernel(image.parent).vmlinux
    if options.mode != "off":
        modules = listing.listed(options, image).values()
        image = bootimage.build(
            image,
            options.mode,
            _as_xen_shows(board) if options.under else board,
            testing=options.test_monitor,
            disabled_checks=options.disabled_checks,
            policy=bootpolicy.read_image(options.policy) if options.policy else None,
            policy_key=options.policy_key,
            level_authority=levelauthority.for_manifest(levelauthority.choose(options, board)),
            code_authority=listing.for_manifest(modules, listing.key(options)),
        )
    return image, vmlinux


def _as_xen_shows(board: Board) -> Board:
    """Xen's guest has addresses of its own, and none of the board's devices."""
    return replace(board, console=_XEN_CONSOLE, denied=())


def _escape(path: Path) -> str:
    """A comma separates QEMU's sub-options unless it is doubled."""
    return str(path).replace(",", ",,")


class _Boot:
    """Gathers one machine's RAM layout, device tree and QEMU arguments."""

    def __init__(self, options: BootOptions, board: Board, folder: Path) -> None:
        self.options = options
        self.board = board
        self.folder = folder
        self.qemu = standin.machine_of(board)
        self.chain = options.firmware == "chain" and board.firmware is not None
        ram_size = options.memory_mib * MIB + (_XEN_OVERHEAD if options.under == "xen" else 0)
        self.layout = Layout(Region("RAM", board.ram_base, ram_size))
        self.tree: list[str] = []
        self.payload: list[str] = []
        self.tree_place: Region | None = None  # unless QEMU chooses it
        self.entry = 0
        self.guest_entry: int | None = None  # under Xen
        self.flash: Flash | None = None
        el2 = options.has_el2 or bool(self.qemu.firmware)
        self.hardware = hardware(board, options.cpus, ram_size, secure=self.chain, el2=el2)
        if options.icount:
            self.hardware += [*_REPEATABLE, "-seed", str(options.seed)]
        if self.chain:
            self._add_firmware()

    def _add_firmware(self) -> None:
        if self.options.verified_boot:
            flash = verifiedboot.firmware(self.board, self.options.keys)
        else:
            flash = build_firmware(self.board)
        self.flash = flash
        self.hardware += ["-bios", str(flash.image)]
        # Only with EL3: without it Linux turns off a CPU's GIC interface before CPU_SUSPEND,
        # and QEMU has no power controller to wake that CPU again.
        self.tree.append(devicetree.idle_state(self.options.cpus))
        if self.options.mode == "off":
            self.tree.append(devicetree.NO_SECURE_MEMORY)
        for region in (*self.board.reserved, *flash.u_boot_places(self.layout.ram)):
            self.layout.reserve(region)

    def start(self, image: Path, initramfs: Path, arguments: str) -> None:
        self.tree.append(devicetree.boot_arguments(arguments))
        if self.options.verified_boot:
            self._start_verified(image, initramfs)
        elif self.chain:
            entry = self._load_image("the boot image", image)
            self._run_u_boot(entry, self._load("the initramfs", initramfs))
        elif self.qemu.firmware:
            self._start_by(self.qemu.firmware, image, initramfs)
        else:
            self._start_directly("the boot image", image)
            self.layout.place("the initramfs", initramfs.stat().st_size + TREE_ROOM)
            self.payload += ["-initrd", str(initramfs)]
            # QEMU knows nothing of these, so all that can be done is to name a clash.
            for region in filter(self.layout.ram.holds, (*self.board.kept, *self.board.denied)):
                self.layout.reserve(region)

    def _start_verified(self, image: Path, initramfs: Path) -> None:
        self.tree.append(verifiedboot.tree_additions(self.options.cpus))
        self.layout.reserve(verifiedboot.FIT_PLACE)
        entry, _ = self._place_image("the boot image", image)
        signed, key = self.folder / "keel.fit", keys.find("image", self.options.keys)
        fit.write(signed, key, entry.base, image, self._compile_tree(), initramfs)
        verifiedboot.check_size(signed)
        self._copy_to(verifiedboot.FIT_PLACE, signed)

    def _start_by(self, firmware: Path, image: Path, initramfs: Path) -> None:
        self.layout.place("QEMU's own device tree", 2 * MIB)
        self.layout.avoid((*self.board.kept, *self.board.denied))
        entry = self._load_image("the boot image", image)
        self.tree.append(devicetree.initramfs(self._load("the initramfs", initramfs)))
        self.tree_place = self.layout.place("the device tree", TREE_ROOM)
        flash = standin.assemble_firmware(self.board, firmware, entry, self.tree_place, self.folder)
        self.hardware += ["-bios", str(flash)]

    def start_xen(self, image: Path, initramfs: Path, arguments: str) -> None:
        (xen,) = (debian.unpacked("xen") / "root/boot").glob("xen-*-arm64")
        if self.chain:
            self._run_u_boot(self._load_image("Xen", xen), None)
        else:
            self._start_directly("Xen", xen)
            self.layout.place("the device tree", TREE_ROOM)
        # Xen copies these into the guest, where it applies the image's text_offset itself.
        self.guest_entry = _XEN_GUEST_RAM + read_image_header(image).text_offset
        modules = self._load("the boot image", image), self._load("the initramfs", initramfs)
        memory = self.options.memory_mib * MIB
        self.tree.append(devicetree.xen_guest(*modules, arguments, self.options.cpus, memory))

    def _start_directly(self, name: str, image: Path) -> None:
        # QEMU keeps the first 2 MiB for its own entry code if text_offset leaves no room for it.
        self.layout.place("QEMU's entry code", 2 * MIB)
        region, file = self._place_image(name, image)
        if self.board.architecture is ARM64:
            offset = read_image_header(image).text_offset
            self.entry = self.layout.ram.base + offset + (offset < _QEMU_ENTRY_CODE) * 2 * MIB
        if (rest := self.layout.ram.base + _QEMU_KERNEL_ROOM - region.end) > 0:
            self.layout.reserve(Region(f"the room for {name}", region.end, rest))
        self.payload += ["-kernel", str(file)]

    def _load_image(self, name: str, image: Path) -> Region:
        return self._copy_to(*self._place_image(name, image))

    def _place_image(self, name: str, image: Path) -> tuple[Region, Path]:
        region, file = place_image(self.layout, self.board.architecture, name, image, self.folder)
        self.entry = region.base + file.stat().st_size - image.stat().st_size  # past any header
        return region, file

    def _load(self, name: str, file: Path) -> Region:
        return self._copy_to(self.layout.place(name, file.stat().st_size), file)

    def _copy_to(self, region: Region, file: Path) -> Region:
        self.payload += [
            "-device",
            f"loader,file={_escape(file)},addr={region.base:#x},force-raw=on",
        ]
        return region

    def _run_u_boot(self, image: Region, initramfs: Region | None) -> None:
        arch, tree = self.board.architecture, self.board.ram_base
        steps = u_boot_steps(self.layout, arch, image, initramfs, tree)
        self.tree.append(devicetree.u_boot_command("; ".join(steps)))

    def _compile_tree(self) -> Path:
        generated, source, blob = (self.folder / name for name in ("qemu.dtb", "a.dts", "a.dtb"))
        if self.board.tree:
            generated.write_bytes(boardtree.compile_tree(self.board).blob())
        else:
            process.output(
                [*self.hardware, "-machine", f"dumpdtb={_escape(generated)}"],
                remedy="check [qemu] in the board's description, --memory, and `keel doctor`",
            )
        base = process.output(["dtc", "-q", "-I", "dtb", "-O", "dts", generated])
        additions = self.qemu.additions.read_text("utf-8-sig") if self.qemu.additions else ""
        source.write_text("\n".join([base, additions, *self.tree]))
        process.output(["dtc", "-q", "-I", "dts", "-O", "dtb", "-o", blob, source])
        if not self.board.firmware:
            blob.write_bytes(self._described(Fdt.read(blob)).blob())
        return blob

    def _described(self, tree: Fdt) -> Fdt:
        kept = tuple(filter(self.layout.ram.holds, self.board.kept))
        boardtree.describe(tree, replace(self.board, kept=kept), [self.layout.ram])
        boardtree.keep_cpus(tree, self.options.cpus)
        if self.qemu.firmware:
            for node, affinity in zip(tree.of_type("/cpus", "cpu"), self.board.cpus, strict=False):
                tree.set(node, "reg", fdt.cells(affinity, tree.widths("/cpus")[0]))
        return tree

    def finish(self) -> Machine:
        if self.tree_place:
            self._copy_to(self.tree_place, self._compile_tree())
        elif not self.options.verified_boot:
            self.payload += ["-dtb", str(self._compile_tree())]
        secure_log = self.folder / "secure.log"
        argv = [*self.hardware, *self.payload, "-serial", "stdio"]
        if self.chain:
            argv += ["-serial", f"file:{secure_log}"]
        socket = self.folder / "gdb" if self.options.gdb else None
        if socket:
            argv += ["-chardev", f"socket,id=gdb,path={_escape(socket)},server=on,wait=off"]
            argv += ["-gdb", "chardev:gdb", "-S"]
        image_entry = self.guest_entry or self.entry
        return Machine(argv, None, socket, secure_log, self.entry, image_entry, self.flash)
