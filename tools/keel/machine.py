# SPDX-License-Identifier: BSD-3-Clause
"""Builds what a boot needs, lays it out in RAM and gives QEMU's command line."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from keel import bootimage, bootpolicy, debian, devicetree, levelauthority, process, rootfs, uimage
from keel.architecture import ARM64, ARMV7, Architecture
from keel.board import Board, Console, Region, load_board
from keel.errors import KeelError
from keel.firmware import build_firmware
from keel.image import find_layout, read_layout
from keel.initramfs import write_initramfs
from keel.kernel import Variant, build_kernel
from keel.layout import MIB, Layout, read_image_header
from keel.options import BootOptions

U_BOOT_FAILED = "U-Boot could not start the image"

# A panic resets the machine, which ends QEMU.
_KERNEL_ARGUMENTS = "console=ttyAMA0 earlycon panic=-1"
_REPEATABLE = ("-icount", "shift=0,sleep=off", "-rtc", "clock=vm,base=2020-01-01")
_U_BOOT_RELOCATION = 64 * MIB  # it moves itself, its heap and its stack to the top of RAM
_XEN_OVERHEAD = 512 * MIB
_XEN_CONSOLE = Console("pl011", 0x2200_0000)  # GUEST_PL011_BASE in Xen's public/arch-arm.h
_TREE_ROOM = 4 * MIB
_QEMU_KERNEL_ROOM = 128 * MIB  # with -kernel, QEMU puts the initramfs above this


@dataclass(frozen=True)
class Machine:
    argv: list[str]
    vmlinux: Path | None
    gdb_socket: Path | None
    secure_log: Path


def check_options(options: BootOptions) -> Board:
    """Refuses what cannot boot, before anything is built."""
    board = load_board(options.board)
    if options.firmware == "chain" and board.firmware and options.cpus > board.firmware.max_cpus:
        raise KeelError(
            f"{board.name}'s firmware runs at most {board.firmware.max_cpus} CPUs",
            "give fewer --cpus, or --firmware none",
        )
    arch = board.architecture
    if options.under and arch is not ARM64:
        raise KeelError(f"Keel runs under Xen only on {ARM64}", "leave out --under or --board")
    room = arch.command_line_size - len(_KERNEL_ARGUMENTS) - 2
    if len(options.append) > room:
        raise KeelError(
            f"an {arch} kernel would cut these arguments short",
            f"give --append at most {room} characters",
        )
    if options.kernel:
        _check_kernel(options.kernel, options.mode, arch)
    levelauthority.choose(options, board)
    process.require(arch.qemu)
    return board


def prepare(options: BootOptions, command: Sequence[str], folder: Path, *, shell: bool) -> Machine:
    """Make a machine that runs `command`. Its own files go in `folder`."""
    board = check_options(options)
    initramfs = folder / "initramfs.cpio"
    authority = levelauthority.layers(levelauthority.choose(options, board), board)
    layers = [*rootfs.base_layers(board.architecture), *authority, *options.layers]
    if options.policy:
        layers.append(bootpolicy.write_layer(folder / "policy.cpio", options.policy, options.mode))
    memory = options.memory_mib * MIB
    write_initramfs(initramfs, layers, options.files, command, shell=shell, memory=memory)

    boot = _Boot(options, board, folder)
    image, vmlinux = _image(options, board)
    arguments = f"{_KERNEL_ARGUMENTS} {options.append}".strip()
    if options.under:
        boot.start_xen(image, initramfs, arguments)
    else:
        boot.start(image, initramfs, arguments)
    return boot.finish(vmlinux)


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


def _image(options: BootOptions, board: Board) -> tuple[Path, Path | None]:
    """The image to boot, and the kernel's symbols if Keel built it."""
    image, vmlinux = options.kernel, None
    if image is None:
        kernel = build_kernel(
            Variant(options.mode != "off", options.test_kernel, board.architecture)
        )
        image, vmlinux = kernel.image, kernel.vmlinux
    if options.mode != "off":
        image = bootimage.build(
            image,
            options.mode,
            _as_xen_shows(board) if options.under else board,
            testing=options.test_monitor,
            disabled_checks=options.disabled_checks,
            policy=bootpolicy.read_image(options.policy) if options.policy else None,
            policy_key=options.policy_key,
        )
    return image, vmlinux


def _as_xen_shows(board: Board) -> Board:
    """Xen's guest has addresses of its own, and none of the board's devices."""
    return replace(board, console=_XEN_CONSOLE, denied=())


def _escape(path: Path) -> str:
    """A comma separates QEMU's sub-options unless it is doubled."""
    return str(path).replace(",", ",,")


def _switch(value: bool) -> str:
    return "on" if value else "off"


class _Boot:
    """Gathers one machine's RAM layout, device tree and QEMU arguments."""

    def __init__(self, options: BootOptions, board: Board, folder: Path) -> None:
        self.options = options
        self.board = board
        self.folder = folder
        self.chain = options.firmware == "chain"
        assert board.qemu
        ram_size = options.memory_mib * MIB + (_XEN_OVERHEAD if options.under else 0)
        self.layout = Layout(Region("RAM", board.ram_base, ram_size))
        self.tree: list[str] = []
        self.payload: list[str] = []
        self.hardware = [
            board.architecture.qemu,
            *("-nodefaults", "-no-user-config", "-no-reboot", "-display", "none"),
            *("-machine", board.qemu.machine, "-cpu", board.qemu.cpu),
            *("-machine", f"secure={_switch(self.chain)}"),
            *("-machine", f"virtualization={_switch(options.has_el2)}"),
            *("-smp", str(options.cpus), "-m", str(ram_size // MIB)),
        ]
        if options.icount:
            self.hardware += [*_REPEATABLE, "-seed", str(options.seed)]
        if self.chain:
            self._add_firmware()

    def _add_firmware(self) -> None:
        assert self.board.firmware
        flash = build_firmware(self.board)
        self.hardware += ["-bios", str(flash.image)]
        # Only with EL3: without it Linux turns off a CPU's GIC interface before CPU_SUSPEND,
        # and QEMU has no power controller to wake that CPU again.
        self.tree.append(devicetree.idle_state(self.options.cpus))
        top = self.layout.ram.end - _U_BOOT_RELOCATION
        for region in (
            *self.board.reserved,
            Region("U-Boot", self.board.firmware.bl33_base, flash.bl33_size),
            Region("U-Boot after relocation", top, _U_BOOT_RELOCATION),
        ):
            self.layout.reserve(region)

    def start(self, image: Path, initramfs: Path, arguments: str) -> None:
        self.tree.append(devicetree.boot_arguments(arguments))
        if self.chain:
            entry = self._load_image("the boot image", image)
            self._run_u_boot(entry, self._load("the initramfs", initramfs))
        else:
            self._start_directly("the boot image", image)
            self.layout.place("the initramfs", initramfs.stat().st_size + _TREE_ROOM)
            self.payload += ["-initrd", str(initramfs)]

    def start_xen(self, image: Path, initramfs: Path, arguments: str) -> None:
        (xen,) = (debian.unpacked("xen") / "root/boot").glob("xen-*-arm64")
        if self.chain:
            self._run_u_boot(self._load_image("Xen", xen), None)
        else:
            self._start_directly("Xen", xen)
            self.layout.place("the device tree", _TREE_ROOM)
        # Xen copies these into the guest, where it applies the image's text_offset itself.
        modules = self._load("the boot image", image), self._load("the initramfs", initramfs)
        memory = self.options.memory_mib * MIB
        self.tree.append(devicetree.xen_guest(*modules, arguments, self.options.cpus, memory))

    def _start_directly(self, name: str, image: Path) -> None:
        # QEMU keeps the first 2 MiB for its own entry code if text_offset leaves no room for it.
        self.layout.place("QEMU's entry code", 2 * MIB)
        region, file = self._place_image(name, image)
        if (rest := self.layout.ram.base + _QEMU_KERNEL_ROOM - region.end) > 0:
            self.layout.reserve(Region(f"the room for {name}", region.end, rest))
        self.payload += ["-kernel", str(file)]

    def _load_image(self, name: str, image: Path) -> Region:
        return self._copy_to(*self._place_image(name, image))

    def _place_image(self, name: str, image: Path) -> tuple[Region, Path]:
        """Where the image goes, and the file that a loader takes for it."""
        header = read_image_header(image, self.board.architecture)
        if self.board.architecture is ARM64:
            return self.layout.place(name, header.size, header.text_offset), image
        offset = (header.text_offset - uimage.HEADER_SIZE) % header.alignment
        region = self.layout.place(name, uimage.HEADER_SIZE + header.size, offset, header.alignment)
        wrapped = self.folder / "uImage"
        wrapped.write_bytes(uimage.wrap(image.read_bytes(), region.base + uimage.HEADER_SIZE))
        return region, wrapped

    def _load(self, name: str, file: Path) -> Region:
        return self._copy_to(self.layout.place(name, file.stat().st_size), file)

    def _copy_to(self, region: Region, file: Path) -> Region:
        self.payload += [
            "-device",
            f"loader,file={_escape(file)},addr={region.base:#x},force-raw=on",
        ]
        return region

    def _run_u_boot(self, image: Region, initramfs: Region | None) -> None:
        in_place = (1 << self.board.architecture.bits) - 1
        command, tree_limit = "booti", in_place
        if self.board.architecture is ARMV7:
            # The firmware leaves the tree below the kernel, where an ARMv7 kernel sees no RAM.
            command, tree_limit = "bootm", self.layout.place("the device tree", _TREE_ROOM).end
        files = f"{initramfs.base:#x}:{initramfs.size:#x}" if initramfs else "-"
        steps = (
            f"setenv fdt_high {tree_limit:#x}",
            f"setenv initrd_high {in_place:#x}",
            f"{command} {image.base:#x} {files} {self.board.ram_base:#x}",
            f"echo {U_BOOT_FAILED}",
        )
        self.tree.append(devicetree.u_boot_command("; ".join(steps)))

    def _compile_tree(self) -> Path:
        generated, source, blob = (self.folder / name for name in ("qemu.dtb", "a.dts", "a.dtb"))
        process.output(
            [*self.hardware, "-machine", f"dumpdtb={_escape(generated)}"],
            remedy="check [qemu] in the board's description, --memory, and `keel doctor`",
        )
        base = process.output(["dtc", "-q", "-I", "dtb", "-O", "dts", generated])
        source.write_text("\n".join([base, *self.tree]))
        process.output(["dtc", "-q", "-I", "dts", "-O", "dtb", "-o", blob, source])
        return blob

    def finish(self, vmlinux: Path | None) -> Machine:
        secure_log = self.folder / "secure.log"
        argv = [*self.hardware, *self.payload, "-serial", "stdio"]
        if self.chain:
            argv += ["-serial", f"file:{secure_log}"]
        socket = self.folder / "gdb" if self.options.gdb else None
        if socket:
            argv += ["-chardev", f"socket,id=gdb,path={_escape(socket)},server=on,wait=off"]
            argv += ["-gdb", "chardev:gdb", "-S"]
        return Machine([*argv, "-dtb", str(self._compile_tree())], vmlinux, socket, secure_log)
