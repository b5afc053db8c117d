# SPDX-License-Identifier: BSD-3-Clause
"""flash.toml: how a board is written. A bundle carries a copy."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from keel import schema
from keel.bundle import FILE_NAME

FILE = "flash.toml"
VERSION = 1
ORDINARY, TABLE, FIRST_STAGE = "ordinary", "table", "first-stage"

# No file can widen this: the rest of a phone holds what cannot be recovered.
PHONE_PARTITIONS = ("BOOT", "RECOVERY")

_Name = Annotated[str, schema.matching(FILE_NAME.pattern, "a name of letters, digits and _.+-")]


@dataclass(frozen=True)
class Target:
    partition: _Name
    file: _Name = ""
    kind: Literal["ordinary", "table", "first-stage"] = "ordinary"
    size: int = 0  # of a place that the device does not report
    sha256: str = ""
    block_size: int = 0  # of a table
    download_size: int = 0  # by which the one server that understands a table is known


@dataclass(frozen=True)
class Plan:
    method: Literal["fastboot", "heimdall", "files"]
    write: tuple[Target, ...]
    identity: str = ""
    factory: tuple[Target, ...] = ()
    before: tuple[str, ...] = ()
    after: tuple[str, ...] = ()
    before_factory: tuple[str, ...] = ()


def read_plan(path: Path) -> Plan:
    document = schema.Document(path, VERSION)
    plan = document.convert(Plan, document.table)
    if plan.method != "files" and not plan.identity:
        document.blame(("method",), "identity is missing", "add the name that the device gives")
    if not any(target.kind == ORDINARY for target in plan.write):
        document.blame(("write",), "nothing is written by default", "add a [[write]] with no kind")
    for key, targets in (("write", plan.write), ("factory", plan.factory)):
        for index, target in enumerate(targets):
            if fault := _fault(target, targets[:index], plan.method):
                document.blame((key, index), fault, "see docs/flashing.md")
    document.raise_mistakes()
    return plan


def _fault(target: Target, earlier: tuple[Target, ...], method: str) -> str | None:
    if any(other.partition == target.partition for other in earlier):
        return f"{target.partition} is listed twice"
    if target.kind == TABLE and (target.block_size not in (512, 4096) or method != "fastboot"):
        return "a table needs the method fastboot, and a block_size of 512 or 4096"
    if target.kind != TABLE and not target.file:
        return f"{target.partition} names no file"
    if method == "heimdall" and target.partition not in PHONE_PARTITIONS:
        return f"on a phone only {' and '.join(PHONE_PARTITIONS)} may be written"
    return None
