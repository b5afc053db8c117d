# SPDX-License-Identifier: BSD-3-Clause
"""A board's own device tree, and what its description writes into it."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from keel import fdt, process
from keel.board import Board, Region
from keel.errors import KeelError
from keel.fdt import Fdt
from keel.kernel import kernel_source

TIMERS = {"arm,armv8-timer", "arm,armv7-timer"}
_RESERVED = "/reserved-memory"


def compile_tree(board: Board) -> Fdt:
    """[tree] as it stands: from Linux's source or a file, with its additions."""
    tree = board.tree
    if tree is None:
        raise KeelError(f"{board.name} has no device tree of its own", "give --dtb FILE")
    if tree.file and not tree.additions and tree.file.suffix != ".dts":
        return Fdt.read(tree.file)
    linux = kernel_source()
    sources = linux / "arch" / board.architecture.linux / "boot/dts"
    base = tree.file or sources / str(tree.linux)
    remedy = f"correct [tree] in {board.name}'s description"
    if not base.is_file():
        raise KeelError(f"Linux has no device tree {tree.linux} for {board.architecture}", remedy)
    with tempfile.TemporaryDirectory(prefix="keel-") as scratch:
        source, blob = Path(scratch, "board.dts"), Path(scratch, "board.dtb")
        if base.suffix != ".dts":
            Fdt.read(base)
            process.output(["dtc", "-q", "-I", "dtb", "-o", source, base], remedy=remedy)
            base = source
        cpp: list[str | Path] = ["gcc", "-E", "-nostdinc", "-undef", "-x", "assembler-with-cpp"]
        cpp += ["-I", linux / "scripts/dtc/include-prefixes", "-I", sources]
        files = [base, *([tree.additions] if tree.additions else [])]
        includes: list[str | Path] = [word for file in files for word in ("-include", file)]
        expanded = process.output([*cpp, "-D__DTS__", *includes, "/dev/null"], remedy=remedy)
        source.write_text(expanded)
        process.output(["dtc", "-q", "-i", base.parent, "-o", blob, source], remedy=remedy)
        return Fdt(blob.read_bytes(), f"of {board.name}")


def describe(tree: Fdt, board: Board, ram: Sequence[Region]) -> None:
    """The monitor itself reserves the denied RAM, in whatever tree it is given."""
    first, *others = memory_nodes(tree) or [f"/memory@{ram[0].base:x}"]
    for node in others:
        tree.delete(node)
    tree.set(first, "device_type", fdt.text("memory"))
    tree.set_regions(first, [(bank.base, bank.size) for bank in ram])

    reserved = [Region(n, *r) for n in tree.children(_RESERVED) for r in tree.regions(n)]
    for region in board.kept:
        if not any(other.holds(region) for other in reserved):
            _keep(tree, region)
    # A driver that probed a denied device would fault.
    devices = [region for region in board.denied if not any(map(region.overlaps, board.ram))]
    for node in list(tree.walk()) if devices else []:
        if any(Region(node, *r).overlaps(device) for r in tree.regions(node) for device in devices):
            tree.set(node, "status", fdt.text("disabled"))
    if board.timer_hz:
        for node in compatible_nodes(tree, TIMERS):
            tree.set(node, "clock-frequency", fdt.cells(board.timer_hz))


def memory_nodes(tree: Fdt) -> list[str]:
    return [node for node in tree.of_type("/", "memory") if tree.is_enabled(node)]


def compatible_nodes(tree: Fdt, names: set[str]) -> list[str]:
    return [node for node in tree.walk() if names.intersection(tree.strings(node, "compatible"))]


def keep_cpus(tree: Fdt, count: int) -> None:
    if extra := tree.of_type("/cpus", "cpu")[count:]:
        for node in (*extra, "/cpus/cpu-map"):
            tree.delete(node)


def _keep(tree: Fdt, region: Region) -> None:
    if not tree.has(_RESERVED):
        for name, count in zip(("#address-cells", "#size-cells"), tree.widths("/"), strict=True):
            tree.set(_RESERVED, name, fdt.cells(count))
        tree.set(_RESERVED, "ranges", b"")
    node = f"{_RESERVED}/kept@{region.base:x}"
    tree.set(node, "no-map", b"")
    tree.set_regions(node, [(region.base, region.size)])
