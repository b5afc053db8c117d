# SPDX-License-Identifier: BSD-3-Clause
"""Every mistake in a description, and every way in which it and its device tree disagree."""

import itertools
from pathlib import Path

from keel import boardtree, bootimage, standin
from keel.board import MAX_CPUS, VERSION, Board, offered_options, read_board
from keel.errors import KeelError
from keel.fdt import Fdt
from keel.layout import MIB, Layout
from keel.schema import Document, Mistake, MistakesError

_IMAGE_ROOM = 32 * MIB
_MAX_TREE_RESERVATIONS = 24  # the monitor tracks 32 ranges, and needs some for itself


def find_mistakes(path: Path) -> list[Mistake]:
    """Under each combination of the options."""
    try:
        offered = offered_options(path)
        boards = [
            read_board(path, dict(zip(offered, values, strict=True)))
            for values in itertools.product(*offered.values())
        ]
    except MistakesError as error:
        return error.mistakes
    document = Document(path, VERSION)
    trees: dict[object, Fdt] = {}
    for board in boards:
        _check_room(document, board)
        try:
            if board.qemu:
                standin.emulated(board)
        except KeelError as error:
            document.blame(("qemu", "like"), error.cause, error.remedy)
        try:
            if board.tree:
                trees[board.tree] = trees.get(board.tree) or boardtree.compile_tree(board)
                for cause, remedy in tree_faults(board, trees[board.tree]):
                    document.blame(("tree",), cause, remedy)
        except KeelError as error:
            document.blame(("tree",), error.cause, error.remedy)
    return MistakesError(document.mistakes).mistakes if document.mistakes else []


def _check_room(document: Document, board: Board) -> None:
    layout = Layout(board.ram[0])
    layout.avoid((*board.reserved, *board.kept, *board.denied))
    try:
        layout.place("the boot image", _IMAGE_ROOM)
    except KeelError:
        cause = f"{board.ram[0]} has no {_IMAGE_ROOM // MIB} MiB in one piece for the boot image"
        document.blame(("ram", 0), cause, "list a larger bank first")


def tree_faults(board: Board, tree: Fdt) -> list[tuple[str, str]]:
    """Each cause, with its remedy."""
    faults = []
    add = "add it to the tree, or to the file that tree.additions names"
    nodes = tree.of_type("/cpus", "cpu")
    cpus = {tree.number(node, "reg") or 0: node for node in nodes}
    if board.cpus[0] not in cpus:
        faults.append((f"the tree lacks the boot CPU, {board.cpus[0]:#x}", add))
    if len(nodes) > MAX_CPUS:
        faults.append((f"the tree has {len(nodes)} CPUs", f"keep at most {MAX_CPUS}"))
    if extra := sorted(cpus.keys() - set(board.cpus)):
        faults.append((f"the tree has a CPU {extra[0]:#x}, and `cpus` has not", "correct either"))
    others = [node for affinity, node in cpus.items() if affinity != board.cpus[0]]
    if wrong := [node for node in others if tree.strings(node, "enable-method") != ["psci"]]:
        cause = f'{wrong[0]!a} lacks enable-method = "psci", without which Keel cannot cover it'
        faults.append((cause, f"if the firmware has PSCI, {add}"))
    elif others and not tree.has("/psci"):
        faults.append(("the tree has no /psci", f"if the firmware has PSCI, {add}"))
    if not boardtree.compatible_nodes(tree, boardtree.TIMERS):
        faults.append(("the tree has no generic timer", add))
    uarts = boardtree.compatible_nodes(tree, set(board.console.uart.compatible))
    if not any(base == board.console.base for node in uarts for base, _ in tree.regions(node)):
        cause = f"the tree has no {board.console.kind} UART at {board.console.base:#x}"
        faults.append((cause, "correct [console]"))
    reserved = sum(len(tree.regions(node)) for node in tree.children("/reserved-memory"))
    if reserved + len(board.kept) > _MAX_TREE_RESERVATIONS:
        cause = f"{reserved + len(board.kept)} ranges are reserved in the tree or kept"
        faults.append((cause, f"merge neighbours, to leave at most {_MAX_TREE_RESERVATIONS}"))
    if len(tree.blob()) > bootimage.TREE_SIZE - 4096:
        cause = f"the tree is larger than the {bootimage.TREE_SIZE >> 10} KiB that an image holds"
        faults.append((cause, "delete the nodes that Linux does not use"))
    return faults
