# SPDX-License-Identifier: BSD-3-Clause
"""A first description of a board: what its device tree says, with the rest marked unknown."""

import json
import re

from keel import boardtree
from keel.architecture import ARM64, ARMV7
from keel.board import PAGE_SIZE, VERSION
from keel.fdt import Fdt
from keel.schema import UNKNOWN
from keel.uart import load_uart, uart_kinds

TREE_FILE = "board.dtb"

_UNKNOWN = f'"{UNKNOWN}"'
_ARMV7_CORES = re.compile(r"arm,cortex-a(5|7|8|9|12|15|17)|qcom,krait")


def draft(name: str, tree: Fdt) -> str:
    title = next(iter(tree.strings("/", "model")), "")
    sections = [
        "# SPDX-License-Identifier: BSD-3-Clause\n"
        f"# Drafted from a device tree. Replace each {_UNKNOWN}, then run `keel port check`.\n"
        f'version = {VERSION}\nname = "{name}"\ntitle = {_quoted(title or name)}\n'
        f'architecture = {_architecture(tree)}\nstatus = "built"\n'
        f'modes = {_UNKNOWN} # ["el2", "el1"] until the probe has told; the first is the default\n'
        f"cpus = {_cpus(tree)}{_timer(tree)}",
        _memory(tree),
        _denied(tree),
        _console(tree),
        f'[tree]\nfile = "{TREE_FILE}"',
        "# Delete this table if QEMU has nothing like the board.\n[qemu]\n"
        f"machine = {_UNKNOWN} # from QEMU's `-machine help`\ncpu = {_qemu_cpu(tree)}",
    ]
    return "\n\n".join(sections) + "\n"


def _console_node(tree: Fdt) -> str | None:
    chosen = tree.strings("/chosen", "stdout-path") or tree.strings("/chosen", "linux,stdout-path")
    path = (chosen or ["serial0"])[0].partition(":")[0]
    if not path.startswith("/"):
        path = next(iter(tree.strings("/aliases", path)), "")
    return path if path.startswith("/") and tree.has(path) else None


def _quoted(text: str) -> str:
    return json.dumps(re.sub(r"[^ -~]", " ", text)[:100].strip() or UNKNOWN)


def _hex(value: int) -> str:
    return f"0x{value:_x}"


def _region(name: str, base: int, size: int) -> str:
    return f"{{ name = {_quoted(name)}, base = {_hex(base)}, size = {_hex(size)} }},"


def _cores(tree: Fdt) -> list[str]:
    return [
        name for cpu in tree.of_type("/cpus", "cpu") for name in tree.strings(cpu, "compatible")
    ]


def _architecture(tree: Fdt) -> str:
    if any(map(_ARMV7_CORES.fullmatch, _cores(tree))):
        return f'"{ARMV7}"'
    if boardtree.compatible_nodes(tree, {"arm,armv8-timer"}):
        return f'"{ARM64}"'
    return f'{_UNKNOWN} # "{ARM64}" or "{ARMV7}"'


def _qemu_cpu(tree: Fdt) -> str:
    known = [name for name in _cores(tree) if re.fullmatch(r"arm,cortex-a\d+", name)]
    return f'"{known[0].removeprefix("arm,")}"' if known else f"{_UNKNOWN} # from `-cpu help`"


def _cpus(tree: Fdt) -> str:
    found = [tree.number(cpu, "reg") for cpu in tree.of_type("/cpus", "cpu")]
    listed = ", ".join(hex(affinity) for affinity in found if affinity is not None)
    return f"{f'[{listed}]' if listed else _UNKNOWN} # each one's MPIDR, the boot CPU's first"


def _timer(tree: Fdt) -> str:
    for node in boardtree.compatible_nodes(tree, boardtree.TIMERS):
        if rate := tree.number(node, "clock-frequency"):
            return f"\ntimer_hz = {rate:_}"
    return ""


def _memory(tree: Fdt) -> str:
    banks = [bank for node in boardtree.memory_nodes(tree) for bank in tree.regions(node)]
    lines = [_region(f"bank {i}", base, size) for i, (base, size) in enumerate(banks) if size]
    if not lines:
        lines = [
            f'{{ name = "RAM", base = {_UNKNOWN}, size = {_UNKNOWN} }}, # the probe prints them'
        ]
    return "\n    ".join(["ram = [", *lines]) + "\n]"


def _denied(tree: Fdt) -> str:
    """No tree says all of it, but some nodes are likely."""
    likely = [
        node
        for node in tree.walk()
        if re.search(r"coresight|cpucfg|fw-cfg", " ".join(tree.strings(node, "compatible")))
        or re.fullmatch(r"/reserved-memory/.*(tee|tz|secmon|bl31|atf|secure).*", node)
    ]
    hints = [
        _region(node.rpartition("/")[2], base - base % PAGE_SIZE, size + -size % PAGE_SIZE)
        for node in likely
        for base, size in tree.regions(node)
    ]
    return (
        "# What the kernel must never map: the secure world's memory, and the devices that\n"
        "# debug or reset a CPU. Write it as `ram` is written, or as [] if there is nothing.\n"
        + "".join(f"#   {hint}\n" for hint in hints[:32])
        + f"denied = {_UNKNOWN}"
    )


def _console(tree: Fdt) -> str:
    node = _console_node(tree)
    if node is None or not tree.regions(node):
        return f"[console] # the tree names none\nkind = {_UNKNOWN}\nbase = {_UNKNOWN}"
    compatible = tree.strings(node, "compatible")
    kind = f"{_UNKNOWN} # monitor/uarts/ has no driver for {_quoted(' '.join(compatible))}"
    shift = tree.number(node, "reg-shift") or 0
    for name in uart_kinds():
        uart = load_uart(name)
        if set(uart.compatible) & set(compatible) and uart.reg_shift == shift:
            kind = f'"{name}"'
    number = next((n for n in range(32) if tree.strings("/aliases", f"serial{n}") == [node]), 0)
    return f"[console]\nkind = {kind}\nbase = {_hex(tree.regions(node)[0][0])}\nnumber = {number}"
