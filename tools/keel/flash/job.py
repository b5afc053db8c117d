# SPDX-License-Identifier: BSD-3-Clause
"""What one flash or restore will write, checked as far as can be done without the device."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from keel.bundle import Bundle, Contents
from keel.cache import sha256
from keel.errors import KeelError
from keel.flash import plan as plans
from keel.flash.plan import FIRST_STAGE, PHONE_PARTITIONS, TABLE, Plan, Target
from keel.flash.tables import read_gpt

_ANDROID_MAGIC = b"ANDROID!"
_PHONE_PROBE = "probe.img"


@dataclass(frozen=True)
class Write:
    target: Target
    path: Path
    size: int
    sha256: str

    @property
    def partition(self) -> str:
        return self.target.partition


@dataclass(frozen=True)
class Choices:
    """What the user asked for beyond the ordinary partitions."""

    table: Path | None = None
    first_stage: bool = False
    partition: str | None = None
    probe: bool = False


@dataclass(frozen=True)
class Job:
    board: str
    plan: Plan
    writes: list[Write]
    before: list[str]
    after: list[str]
    bundle: Bundle | None = None

    @property
    def contents(self) -> Contents | None:
        return self.bundle.contents if self.bundle else None

    @property
    def table(self) -> Write | None:
        return next((write for write in self.writes if write.target.kind == TABLE), None)

    def sizes_in_table(self) -> dict[str, int] | None:
        table = self.table
        return read_gpt(table.path, table.target.block_size) if table else None


def from_bundle(bundle: Bundle, choices: Choices) -> Job:
    contents = bundle.contents
    if not contents.bootable:
        raise KeelError(
            f"{bundle.folder} cannot boot: a closed file is missing from it, or is a dummy",
            "`keel inspect` gives the reason; build it again with the vendor's files",
        )
    if not bundle.holds(plans.FILE):
        raise KeelError(
            f"this bundle for {contents.board} has no {plans.FILE}, so Keel cannot write it",
            "load its images as the board's guide says",
        )
    bundle.verify()
    plan = plans.read_plan(bundle.folder / plans.FILE)
    targets = _chosen(plan.write, choices)
    if choices.probe:
        if plan.method != "heimdall":
            raise KeelError("--probe is for phones", "start the probe as the board's guide says")
        targets = [replace(target, file=_PHONE_PROBE) for target in targets]
    for target in targets:
        if target.kind != TABLE and not bundle.holds(target.file):
            raise KeelError(f"{bundle.folder} has no {target.file}", "build the bundle again")
    if choices.partition:
        targets = _redirected(plan, targets, choices.partition)
    writes = _writes(plan, targets, bundle.folder, choices)
    before = [*contents.warnings, *plan.before]
    return Job(contents.board, plan, writes, before, list(plan.after), bundle)


def from_factory(board: str, plan: Plan, folder: Path, choices: Choices) -> Job:
    """The vendor's files. One with no known hash is written if the folder has it."""
    if not plan.factory:
        raise KeelError(f"{board} has no factory set", "restore a saved set or an earlier bundle")
    targets = [
        target
        for target in _chosen(plan.factory, choices)
        if target.sha256 or (folder / target.file).exists()
    ]
    _require_some(targets, folder, (target.file for target in plan.factory))
    return Job(board, plan, _writes(plan, targets, folder, choices), list(plan.before_factory), [])


def from_dumps(board: str, plan: Plan, folder: Path, choices: Choices) -> Job:
    """Partitions that their owner copied from a running system, each as PARTITION.img."""
    known = {target.partition: target for target in (*plan.factory, *plan.write)}
    ordered = sorted(known.values(), key=lambda target: target.kind != TABLE)
    dumps = [replace(target, file=f"{target.partition}.img", sha256="") for target in ordered]
    targets = [
        target
        for target in _chosen(dumps, choices)
        if target.kind != plans.ORDINARY or (folder / target.file).exists()
    ]
    _require_some(targets, folder, (dump.file for dump in dumps if dump.kind != TABLE))
    return Job(board, plan, _writes(plan, targets, folder, choices), list(plan.before), [])


def _require_some(targets: list[Target], folder: Path, names: Iterable[str]) -> None:
    if not targets:
        raise KeelError(f"{folder} has nothing to write", f"put there one of: {', '.join(names)}")


def _chosen(targets: Iterable[Target], choices: Choices) -> list[Target]:
    wanted = {plans.ORDINARY: True, TABLE: bool(choices.table), FIRST_STAGE: choices.first_stage}
    chosen = [target for target in targets if wanted[target.kind]]
    for kind in (TABLE, FIRST_STAGE):
        if wanted[kind] and not any(target.kind == kind for target in chosen):
            raise KeelError(f"--{kind} does not apply to this board", f"leave out --{kind}")
    return sorted(chosen, key=lambda target: target.kind != TABLE)


def _redirected(plan: Plan, targets: list[Target], partition: str) -> list[Target]:
    if plan.method != "heimdall" or partition not in PHONE_PARTITIONS or len(targets) != 1:
        raise KeelError(
            f"--partition chooses between a phone's {' and '.join(PHONE_PARTITIONS)}",
            "leave it out, or name one of those",
        )
    return [replace(targets[0], partition=partition)]


def _writes(plan: Plan, targets: list[Target], folder: Path, choices: Choices) -> list[Write]:
    writes = []
    for target in targets:
        path = choices.table if target.kind == TABLE and choices.table else folder / target.file
        if not path.is_file() or path.stat().st_size == 0:
            raise KeelError(
                f"{path}, for {target.partition}, is missing or empty",
                "the board's guide says where it comes from",
            )
        write = Write(target, path.absolute(), path.stat().st_size, sha256(path))
        if target.sha256 and write.sha256 != target.sha256:
            raise KeelError(
                f"{path} has the SHA-256 {write.sha256}, not {target.sha256}",
                "the vendor's files work only as a set: take them all from the guide's release",
            )
        if plan.method == "heimdall":
            _require_boot_image(path)
        writes.append(write)
    return writes


def _require_boot_image(path: Path) -> None:
    with path.open("rb") as file:
        if file.read(len(_ANDROID_MAGIC)) != _ANDROID_MAGIC:
            raise KeelError(
                f"{path} is not an Android boot image",
                "if it is an archive or is compressed, unpack it first",
            )


def check_fit(writes: Iterable[Write], sizes: dict[str, int], owner: str) -> None:
    """`owner` names what gave the sizes."""
    for write in writes:
        if write.target.kind == TABLE:
            continue
        size = write.target.size or sizes.get(write.partition)
        if size is None:
            raise KeelError(
                f"{owner} has no partition named {write.partition}",
                "use a partition table that has it: see the board's guide",
            )
        if write.size > size:
            raise KeelError(
                f"{write.path.name} has {write.size} bytes, and {write.partition} holds {size}",
                "build a smaller image, or see the board's guide for its partitions",
            )
