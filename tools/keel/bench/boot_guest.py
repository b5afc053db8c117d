# SPDX-License-Identifier: BSD-3-Clause
"""The guest of a timed boot: the usual one's services, what they need, and nothing else."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from keel import cpio, libkeel, machine, rootfs, vmlinux
from keel.apps import sources
from keel.architecture import Architecture
from keel.bench.workload import RECORD, SOURCES
from keel.board import Board
from keel.initramfs import write_initramfs
from keel.layout import MIB
from keel.options import BootOptions
from keel.programs import Program, build_layer

MARKER = "/bench/marker"
# Otherwise the initramfs is unpacked in the midst of other work, and cannot be counted apart.
KERNEL_ARGUMENTS = "initramfs_async=0"

_SHARED_CODE = (
    sources.SERVICE / "channel",
    sources.MODULE / "memory",
    sources.MODULE / "source",
)
_MARKER = Program(
    MARKER,
    (
        SOURCES / "marker.c",
        rootfs.AUTHORITY_SOURCES / "include/keel/authority.h",
        *RECORD,
        *(stem.with_suffix(suffix) for stem in _SHARED_CODE for suffix in (".c", ".h")),
        *libkeel.SOURCES,
    ),
    (
        *("-static", "-D_GNU_SOURCE=", *libkeel.INCLUDES),
        # Where no other program is, since a breakpoint knows no address spaces.
        "-Wl,-Ttext-segment=0x36500000",
    ),
)
_NEEDED = (
    *("/init", "/sbin", "/etc", "/dev", "/bin/busybox", "/bin/sh", "/usr/sbin/logd"),
    *("/usr/bin/context-manager", "/usr/bin/pm", "/usr/bin/zygote"),
    *("/usr/sbin/authority", "/usr/sbin/tee-supplicant", "/opt/optee", "/lib/optee_armtz"),
    *("/proc", "/sys", "/run", "/tmp", "/var", "/data"),
)
_LIBRARIES = ("libc.so.6", "libpam.so.0", "libaudit.so.1", "libcap-ng.so.0")


def marker_layer(arch: Architecture) -> Path:
    """The program itself lies beside it."""
    return build_layer(arch, "bench-marker", [_MARKER])


def end_address(arch: Architecture) -> int:
    """Where the marker goes once every service has answered."""
    symbols = vmlinux.symbols(marker_layer(arch).with_name("marker"))
    return next(symbol.address for symbol in symbols if symbol.name == "boot_ends")


def layers(options: BootOptions, board: Board, folder: Path) -> list[Path]:
    """In place of machine.guest_layers()."""
    arch = board.architecture
    libraries = (f"/{arch.libraries}/{name}" for name in (*_LIBRARIES, arch.loader))
    needed = (*_NEEDED, f"/lib/{arch.loader}", *libraries)
    kept = [
        cpio.only(layer, needed, folder / f"lean{index}.cpio")
        for index, layer in enumerate(machine.guest_layers(options, board, folder))
    ]
    links = cpio.Archive()
    links.add_symlink("/sbin/syslogd", "/bin/busybox")
    links.add_bytes("/etc/keel/linked", b"")  # or the first process makes hundreds more
    links.write(folder / "links.cpio")
    return [*kept, folder / "links.cpio", marker_layer(arch)]


def prepare(
    options: BootOptions, command: Sequence[str], folder: Path
) -> tuple[machine.Machine, Path]:
    """A machine that runs `command` in that guest, and its boot image."""
    options = replace(options, append=f"{options.append} {KERNEL_ARGUMENTS}")
    board = machine.check_options(options)
    initramfs, memory = folder / "initramfs.cpio", options.memory_mib * MIB
    guest = layers(options, board, folder)
    write_initramfs(initramfs, guest, (), command, shell=False, memory=memory)
    image, _ = machine.boot_image(options, board)
    return machine.assemble(options, board, image, initramfs, folder), image
