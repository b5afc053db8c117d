# SPDX-License-Identifier: BSD-3-Clause
"""An audit as tables, and as JSON."""

from collections import Counter
from dataclasses import asdict

from keel.audit import sources
from keel.audit.report import Audit
from keel.audit.sources import ISOLATION, LIBRARY
from keel.board import Region
from keel.document import Cell, Section

REPORT_VERSION = 1


def _totals(audit: Audit) -> dict[str, int]:
    return {
        "isolation": sum(source.lines for source in audit.sources if source.group == ISOLATION),
        "trusted": sum(source.lines for source in sources.own(audit.sources)),
        "libraries": sum(source.lines for source in audit.sources if source.group == LIBRARY),
    }


def _physical(audit: Audit) -> list[tuple[str, Region]]:
    kinds = ("ram", "reserved", "kept", "denied")
    listed = [(kind, region) for kind in kinds for region in getattr(audit.board, kind)]
    return sorted(listed, key=lambda item: item[1].base)


def _lines(audit: Audit) -> Section:
    parts: Counter[tuple[str, str]] = Counter()
    for source in audit.sources:
        parts[source.group, source.part] += source.lines
    totals = _totals(audit)
    order = sorted(parts, key=lambda key: (key[0] == LIBRARY, key))
    return Section(
        "Trusted lines",
        f"{totals['isolation']:,} for isolation and {totals['trusted']:,} in all, with "
        f"{totals['libraries']:,} more in libraries, of which the linker drops some. Headers "
        "count; blank lines and comments do not. The authority for levels is not in the monitor.",
        ("Group", "Part", "Lines"),
        [(*key, parts[key]) for key in order],
    )


def _rules(audit: Audit) -> Section:
    rows: list[tuple[Cell, ...]] = [
        (f"R{refusal.rule}", refusal.name, refusal.code, refusal.tests, refusal.proofs)
        for refusal in sorted(audit.refusals, key=lambda refusal: refusal.rule)
    ]
    return Section(
        "Rules",
        "Each refusal, the lines of this build that use it, and the tests and proofs that name it. "
        "A refusal with no line belongs to another mode. An installed Keel carries only the "
        "selftest's sources, so run this in a checkout to list every test.",
        ("Rule", "Refusal", "Code", "Tests", "Proofs"),
        rows,
    )


def sections(audit: Audit) -> list[Section]:
    depth = audit.stack
    return [
        Section("Build", f"SHA-256 {audit.monitor_sha256}, by {audit.compiler}", (), ()),
        _lines(audit),
        Section(
            "Calls",
            "The monitor is also entered when it boots, and when firmware starts or resumes a CPU.",
            ("Number", "Call", "Arguments"),
            [(call.number, call.name, call.arguments) for call in audit.calls],
        ),
        Section("Firmware calls that it accepts", ", ".join(audit.firmware_calls), (), ()),
        Section(
            "Trapped and forbidden instructions",
            "What traps after the seal, and what the lock's scan refuses in the kernel's text.",
            ("By", "Covers"),
            [(guard.by, covered) for guard in audit.guards for covered in guard.covers],
        ),
        Section(
            "The monitor's image",
            "It runs wherever it is loaded. At boot it also takes RAM for the frame table, the "
            "spaces and the policy: `keelctl status` gives the total.",
            ("Offset", "Bytes", "Holds"),
            [(f"{region.base:#x}", region.size, region.name) for region in audit.image],
        ),
        Section(
            "The board's memory",
            "",
            ("Address", "Bytes", "Kind", "Holds"),
            [(f"{r.base:#012x}", r.size, kind, r.name) for kind, r in _physical(audit)],
        ),
        Section(
            "Stack",
            f"At most {depth.bytes:,} of each CPU's {audit.stack_size:,} bytes, by way of: "
            + ", ".join(depth.path),
            (),
            (),
        ),
        _rules(audit),
        Section(
            "Bill of materials",
            "",
            ("Part", "Debian's package", "Licence", "For"),
            [(m.name, f"{m.package} {m.version}", m.licence, m.use) for m in audit.materials],
        ),
        Section(
            "Files",
            "",
            ("File", "Part", "Lines"),
            [(source.name, source.part, source.lines) for source in audit.sources],
            in_terminal=False,
        ),
    ]


def as_json(audit: Audit) -> dict[str, object]:
    return {
        "version": REPORT_VERSION,
        "board": audit.board.name,
        "architecture": audit.board.architecture.name,
        "mode": audit.mode,
        "compiler": audit.compiler,
        "monitor_sha256": audit.monitor_sha256,
        "lines": _totals(audit),
        "files": [
            {"name": source.name, "group": source.group, "part": source.part, "lines": source.lines}
            for source in audit.sources
        ],
        "calls": [asdict(call) for call in audit.calls],
        "firmware_calls": audit.firmware_calls,
        "guards": [asdict(guard) for guard in audit.guards],
        "image": [asdict(region) for region in audit.image],
        "memory": [{"kind": kind, **asdict(region)} for kind, region in _physical(audit)],
        "stack": {"size": audit.stack_size, **asdict(audit.stack)},
        "refusals": [asdict(refusal) for refusal in audit.refusals],
        "spdx": audit.spdx(),
    }
