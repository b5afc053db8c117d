# SPDX-License-Identifier: BSD-3-Clause
"""keel audit: checks for a reviewer to run."""

import argparse
import json
import struct
import tempfile
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import islice
from pathlib import Path

from keel import process, vmlinux
from keel.architecture import ARM64, Architecture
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
        "audit", help="checks for a reviewer", description="Checks for a reviewer to run."
    )
    subjects = parser.add_subparsers(title="subjects", metavar="SUBJECT", required=True)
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


def disassemble(words: Sequence[int], arch: Architecture = ARM64, thumb: bool = False) -> list[str]:
    if not words:
        return []
    with tempfile.NamedTemporaryFile() as file:
        file.write(struct.pack(f"<{len(words)}I", *words))
        file.flush()
        options = ["-D", "-b", "binary", "--no-show-raw-insn", "--no-addresses"]
        options += ["-m", "aarch64" if arch is ARM64 else "arm", *["-Mforce-thumb"] * thumb]
        listing = process.output([arch.tool("objdump"), *options, file.name])
    return [" ".join(line.split()) for line in listing.splitlines() if line.startswith("\t")]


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
        report = {
            "version": REPORT_VERSION,
            "ok": count == 0,
            "mode": arguments.mode,
            "scanned": scanned,
            "forbidden": count,
            "findings": [asdict(finding) for finding in findings],
        }
        print(json.dumps(report, indent=2))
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
