# SPDX-License-Identifier: BSD-3-Clause
"""An audit as tables, and as JSON."""

from collections import Counter
from dataclasses import asdict

from keel.audit.report import Audit
from keel.audit.sources import CODE, ISOLATION, LIBRARY, SERVICES
from keel.board import Region
from keel.document import Section

REPORT_VERSION = 1
_PROOF_KEYS = ("name", "claim", "bounds", "harness", "architectures", "calls", "rules")


def _totals(audit: Audit) -> dict[str, int]:
    def lines(*groups: str) -> int:
        return sum(source.lines for source in audit.sources if source.group in groups)

    return {
        "isolation": lines(ISOLATION),
        "with_services": lines(ISOLATION, SERVICES),
        "trusted": lines(ISOLATION, SERVICES, CODE),
        "libraries": lines(LIBRARY),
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
    order = sorted(parts, key=lambda key: ((ISOLATION, SERVICES, CODE, LIBRARY).index(key[0]), key))
    return Section(
        "Trusted lines",
        f"{totals['isolation']:,} for isolation, {totals['with_services']:,} with the vault, "
        f"policy and levels, and {totals['trusted']:,} in all. Libraries have "
        f"{totals['libraries']:,} more, of which the linker drops some. Headers count; blank lines "
        "and comments do not. The authority for levels is not in the monitor.",
        ("Group", "Part", "Lines"),
        [(*key, parts[key]) for key in order],
    )


def _rules(audit: Audit) -> list[Section]:
    return [
        Section(
            "Rules",
            "The lines of this build that refuse under each rule, the tests that name those "
            "refusals, and the proofs that bear on the rule. A proof covers only its own claim.",
            ("Rule", "Code", "Tests", "Proofs"),
            [(f"R{rule.number}", rule.code, rule.tests, rule.proofs) for rule in audit.rules],
        ),
        Section(
            "What the rules say",
            "",
            ("Rule", "After the lock"),
            [(f"R{rule.number}", rule.statement) for rule in audit.rules],
            in_terminal=False,
        ),
        Section(
            "Refusals",
            "One with no line belongs to another mode.",
            ("Rule", "Refusal", "Code", "Tests"),
            [
                (f"R{refusal.rule}", refusal.name, refusal.code, refusal.tests)
                for refusal in sorted(audit.refusals, key=lambda refusal: refusal.rule)
            ],
        ),
    ]


def _proofs(audit: Audit) -> list[Section]:
    declared = audit.declared
    not_proved = " ".join(f"{call}: {why}" for call, why in declared.not_proved.items())
    return [
        Section(
            "Proofs",
            "As declared: `make prove` runs them, and this report does not. docs/proofs.md has "
            f"what they assume and leave out. Not proved: {not_proved}",
            ("Proof", "Checked for", "Rules"),
            [(p.name, ", ".join(p.architectures), _numbers(p.rules)) for p in declared.proofs],
        ),
        Section(
            "What the proofs claim",
            "",
            ("Proof", "Calls", "Claim", "Bounds"),
            [(proof.name, proof.calls, proof.claim, proof.bounds) for proof in declared.proofs],
            in_terminal=False,
        ),
    ]


def _numbers(rules: list[int]) -> str:
    return " ".join(f"R{rule}" for rule in rules)


def sections(audit: Audit) -> list[Section]:
    depth = audit.stack
    return [
        Section("Build", f"SHA-256 {audit.monitor_sha256}, by {audit.compiler}", (), ()),
        _lines(audit),
        Section(
            "Calls",
            "The monitor is also entered when it boots, and when firmware starts or resumes a CPU.",
            ("Number", "Call", "Proofs", "Arguments"),
            [(c.number, c.name, audit.declared.of_call(c.name), c.arguments) for c in audit.calls],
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
        *_rules(audit),
        *_proofs(audit),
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
        "rules": [asdict(rule) for rule in audit.rules],
        "refusals": [asdict(refusal) for refusal in audit.refusals],
        "proofs": [
            {key: getattr(proof, key) for key in _PROOF_KEYS} for proof in audit.declared.proofs
        ],
        "not_proved": audit.declared.not_proved,
        "spdx": audit.spdx(),
    }
