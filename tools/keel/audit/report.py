# SPDX-License-Identifier: BSD-3-Clause
"""Builds a board's release monitor, and gathers the facts about it."""

from dataclasses import dataclass

from keel import cache, monitor
from keel.audit import interface, proofs, rules, sbom, sources, stack
from keel.audit.binary import Binary
from keel.audit.rules import Refusal, Rule
from keel.board import Board, Region


@dataclass(frozen=True)
class Audit:
    board: Board
    mode: str
    compiler: str
    monitor_sha256: str
    sources: list[sources.Source]
    calls: list[interface.Call]
    firmware_calls: list[str]
    guards: list[interface.Guard]
    image: list[Region]
    stack: stack.Depth
    stack_size: int
    rules: list[Rule]
    refusals: list[Refusal]
    declared: proofs.Declarations
    materials: list[sbom.Material]

    @property
    def title(self) -> str:
        return f"Keel's {self.mode} monitor for {self.board.name} ({self.board.architecture})"

    def spdx(self) -> dict[str, object]:
        name = f"keel-{self.board.name}-{self.mode}"
        return sbom.as_spdx(name, self.monitor_sha256, self.materials)


def _image(binary: Binary) -> list[Region]:
    text_end, data, end = (
        binary.symbols[f"monitor_{name}"].address for name in ("text_end", "data_start", "end")
    )
    return [
        Region("code", 0, text_end),
        Region("the manifest and read-only data", text_end, data - text_end),
        Region("data, stacks and the monitor's tables", data, end - data),
    ]


def deepest_stack(binary: Binary) -> stack.Depth:
    compiled = {name for name, symbol in binary.symbols.items() if symbol.size}
    return stack.CallGraph(binary.functions, binary.pointers_in_data, compiled).deepest()


def examine(board: Board, mode: str) -> Audit:
    arch = board.architecture
    binary = Binary(monitor.build(mode, testing=False, arch=arch), arch)
    built = cache.manifest(binary.folder)
    compilation = monitor.describe(mode, testing=False, arch=arch)
    files = sources.list_sources(compilation)
    traps = interface.list_traps(compilation, arch) if mode == "el2" else []
    declared = proofs.load()
    refusals = rules.list_refusals(sources.own(files), declared.proofs)
    return Audit(
        board=board,
        mode=mode,
        compiler=built["compiler"],
        monitor_sha256=built["monitor_sha256"],
        sources=files,
        calls=interface.list_calls(),
        firmware_calls=interface.list_firmware_calls(binary),
        guards=[*traps, *interface.list_scanned(arch, mode)],
        image=_image(binary),
        stack=deepest_stack(binary),
        stack_size=interface.constants(compilation, "layout.h", ["CPU_STACK_SIZE"])[0],
        rules=rules.list_rules(refusals, declared.proofs),
        refusals=refusals,
        declared=declared,
        materials=sbom.list_materials(board),
    )
