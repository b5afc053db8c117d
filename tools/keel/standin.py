# SPDX-License-Identifier: BSD-3-Clause
"""A board as QEMU shows it: itself, or the nearest machine with that one's tree and console."""

from dataclasses import replace
from pathlib import Path

from keel import process
from keel.board import Board, Qemu, Region, load_board
from keel.errors import KeelError

_QEMU_TIMER_HZ = 62_500_000


def machine_of(board: Board) -> Qemu:
    if board.qemu is None:
        raise KeelError(
            f"{board.name} names no QEMU machine",
            "add [qemu] to its description, or try `keel build`'s images on the board itself",
        )
    return board.qemu


def emulated(board: Board) -> Board:
    """A stand-in keeps the board's own map, as far as the machine's first bank reaches."""
    like = machine_of(board).like
    if like is None:
        return board
    other = load_board(like)
    ours, theirs = board.ram[0], other.ram[0]
    if ours.base != theirs.base or board.architecture is not other.architecture:
        raise KeelError(
            f"{like} cannot stand in for {board.name}: its architecture or start of RAM differs",
            "correct qemu.like",
        )
    return replace(
        board,
        console=other.console,
        tree=other.tree,
        ram=(replace(ours, size=min(ours.size, theirs.size)),),
        cpus=board.cpus[: len(other.cpus)] if machine_of(board).firmware else other.cpus,
        denied=(*board.denied, *other.denied),
        timer_hz=board.timer_hz and _QEMU_TIMER_HZ,
    )


def assemble_firmware(board: Board, source: Path, image: Region, tree: Region, out: Path) -> Path:
    """qemu.firmware runs from address 0, and is told where the image and the tree are."""
    arch, elf, binary = board.architecture, out / "firmware.elf", out / "firmware.bin"
    places = f"-DIMAGE={image.base:#x}", f"-DTREE={tree.base:#x}"
    link = "-nostdlib", "-static", "-Wl,-Ttext=0,-e0,--build-id=none"
    process.output([arch.cc, *places, *link, source, "-o", elf], remedy=f"correct {source}")
    process.output([arch.tool("objcopy"), "-O", "binary", elf, binary])
    return binary
