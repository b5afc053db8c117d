# SPDX-License-Identifier: BSD-3-Clause
"""keel audit: checks for a reviewer to run."""

import argparse
import json
from dataclasses import asdict, dataclass
from itertools import islice
from pathlib import Path

from keel import document, vmlinux
from keel.audit import report, views
from keel.audit.disassembly import disassemble
from keel.board import DEFAULT_BOARD, load_board
from keel.cli import Subparsers
from keel.errors import KeelError
from keel.scanner import Scanner

REPORT_VERSION = 1
FINDINGS_MAX = 1000
FOUND_STATUS = 1
ERROR_STATUS = 2


@dataclass(frozen=True)
class Finding:
    address: str  # in hexadecimal: not every JSON reader keeps 64 bits
    function: str
    offset: int
    word: str
    instruction: str
    kind: str


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "audit",
        help="what a reviewer needs",
        description="Build a release monitor and report on it: trusted lines, ways in, the "
        "memory map, the stack, each rule's code and tests, and a bill of materials.",
    )
    add = parser.add_argument
    add("--board", default=DEFAULT_BOARD, help="default: %(default)s")
    add("--mode", choices=("el2", "el1"), help="default: the board's first")
    add("--json", action="store_true", help="print the report as JSON")
    add("--html", metavar="FILE", type=Path, help="also write it as a page, with every list whole")
    add("--spdx", metavar="FILE", type=Path, help="also write the bill of materials, as SPDX")
    parser.set_defaults(handler=_audit_monitor)
    subjects = parser.add_subparsers(title="other subjects", metavar="[SUBJECT]")
    kernel = subjects.add_parser(
        "kernel",
        help="find the instructions that the lock would refuse",
        description="Run the monitor's own scanner over a kernel's text, and name the function "
        f"of each forbidden instruction. The status is {FOUND_STATUS} if there is one, and "
        f"{ERROR_STATUS} if the file cannot be scanned.",
    )
    kernel.add_argument("vmlinux", metavar="VMLINUX", type=Path, help="the kernel's ELF file")
    kernel.add_argument(
        "--mode",
        choices=("el1", "el2"),
        default="el1",
        help="whose rules to apply (default: el1, which forbids all that el2 does)",
    )
    kernel.add_argument("--json", action="store_true", help="print the report as JSON")
    kernel.set_defaults(handler=_audit_kernel, error_status=ERROR_STATUS)


def _audit_monitor(arguments: argparse.Namespace) -> int:
    board = load_board(arguments.board)
    audit = report.examine(board, arguments.mode or board.modes[0])
    sections = views.sections(audit)
    if arguments.html:
        arguments.html.write_text(document.as_html(audit.title, sections), encoding="utf-8")
    if arguments.spdx:
        arguments.spdx.write_text(json.dumps(audit.spdx(), indent=2) + "\n")
    if arguments.json:
        print(json.dumps(views.as_json(audit), indent=2))
    else:
        print(document.as_text(audit.title, sections))
    if audit.stack.bytes > audit.stack_size:
        raise KeelError("the monitor's stack may overflow", "shrink a frame on the path above")
    return 0


def _findings(text: vmlinux.Text, mode: str) -> tuple[list[Finding], int]:
    """The first of them, and how many there are."""
    hits = Scanner(text.arch).scan(text.content, mode)
    first = list(islice(hits, FINDINGS_MAX))
    findings = []
    listings = {
        thumb: iter(
            disassemble([hit.word for hit in first if hit.thumb == thumb], text.arch, thumb)
        )
        for thumb in (False, True)
    }
    for hit in first:
        instruction = next(listings[hit.thumb]) + " (Thumb)" * hit.thumb
        address = text.start + hit.offset
        symbol = text.symbol_at(address)
        offset, word = address - symbol.address, f"{hit.word:#010x}"
        findings.append(Finding(f"{address:#x}", symbol.name, offset, word, instruction, hit.kind))
    return findings, len(first) + sum(1 for _ in hits)


def _audit_kernel(arguments: argparse.Namespace) -> int:
    text = vmlinux.read_text(arguments.vmlinux)
    findings, count = _findings(text, arguments.mode)
    scanned = len(text.content) // 4
    if arguments.json:
        result = {
            "version": REPORT_VERSION,
            "ok": count == 0,
            "mode": arguments.mode,
            "scanned": scanned,
            "forbidden": count,
            "findings": [asdict(finding) for finding in findings],
        }
        print(json.dumps(result, indent=2))
    else:
        for found in findings:
            place = f"{ascii(found.function)[1:-1]}+{found.offset:#x}"
            print(f"{found.address}  {found.kind:13}  {found.instruction:26}  {place}")
        if count > len(findings):
            print(f"... and {count - len(findings):,} more")
        print(f"{scanned:,} instructions scanned, {count:,} forbidden in {arguments.mode} mode")
    if count:
        arguments.error_status = FOUND_STATUS
        raise KeelError(
            f"the monitor would stop {arguments.vmlinux} at the lock",
            "build it with the hooks and CONFIG_KEEL=y; docs/kernels.md covers what is then left",
        )
    return 0
