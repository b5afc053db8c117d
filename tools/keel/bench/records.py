# SPDX-License-Identifier: BSD-3-Clause
"""Reads the lines that bench/record.c prints, from a clean output or a board's serial log."""

import re
import statistics
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from keel import status
from keel.bench.suite import Measurement
from keel.errors import KeelError

FORMAT_VERSION = 1
MAX_LINE = 1024

Unit = Literal["instructions", "nanoseconds"]
Fields = Mapping[str, str]

_MARK = "keel-bench"
_CHECKSUM = r" crc=([0-9a-f]{8})"
_LINE = re.compile(rf"({_MARK} [0-9]{{1,9}} (?:(?!{_MARK} )[ -~]){{1,{MAX_LINE}}}?){_CHECKSUM}")
_FRAGMENT = re.compile(rf"{_MARK} [0-9]+ (?:begin|sample|end)|{_CHECKSUM}")
_NUMBER = re.compile(r"[0-9]{1,20}")


class Sample(NamedTuple):
    """One line, divided by its number of operations. What was not counted is None."""

    nanoseconds: float
    idle_nanoseconds: float | None = None  # summed over the CPUs
    entries: float | None = None
    monitor_invalidations: float | None = None
    kernel_invalidations: float | None = None
    cycles: float | None = None
    size: float | None = None  # in bytes, for a row of memory


_NAMES = ("suite", "system", "kernel", "machine", "board", "boot")
_OPTIONAL_TOTALS = ("idle_ns", "entries", "monitor_tlb", "kernel_tlb", "cycles", "bytes")


def _median(counts: Iterable[float | None]) -> float | None:
    taken = [count for count in counts if count is not None]
    return statistics.median(taken) if taken else None


@dataclass(frozen=True)
class Run:
    """What one program printed, from its `begin` line to its `end`."""

    suite: str
    system: str
    kernel: str
    machine: str
    board: str  # the device tree's first `compatible`, which on QEMU's own is linux,dummy-virt
    cpus: int
    boot: str  # the same for all runs of one boot
    states: Sequence[Fields]  # of the monitor and the policy, at the beginning and at the end
    samples: Mapping[str, Sequence[Sample]]  # by row

    @property
    def mode(self) -> str:
        return self.states[0]["mode"]

    @property
    def test_build(self) -> bool:
        return self.states[0].get("test_build") == "1"

    @property
    def emulated(self) -> bool | None:
        """None if the guest could not tell, and was not told."""
        return {"0": False, "1": True}.get(self.states[0].get("emulated", ""))

    @property
    def policy(self) -> bool:
        return all(state.get("policy") == "1" for state in self.states)

    @cached_property
    def has_cycles(self) -> bool:
        return all(sample.cycles for taken in self.samples.values() for sample in taken)

    def faults(self, *, policy: bool = True) -> list[str]:
        """What makes the figures void. With `policy`, a policy must have been enforced."""
        faults = [fault for state in self.states for fault in status.faults(state, self.mode)]
        if policy and not self.policy:
            faults.append("no policy was being enforced")
        return list(dict.fromkeys(faults))

    def require_enforcing(self, *, policy: bool = True) -> None:
        if faults := self.faults(policy=policy):
            raise KeelError(
                f"the figures of {self.suite} on {self.system} are void: {'; '.join(faults)}",
                "boot that system, run the workload, then read `keelctl status` and `keelctl log`",
            )

    def measurements(self, unit: Unit) -> dict[str, Measurement]:
        """Instructions are right only for a run under QEMU's -icount."""
        return {
            row: Measurement(
                tuple(self._figure(sample, unit) for sample in taken),
                _median(sample.entries for sample in taken),
                _median(sample.monitor_invalidations for sample in taken),
                _median(sample.kernel_invalidations for sample in taken),
                tuple(sample.cycles for sample in taken if sample.cycles and self.has_cycles),
                tuple(sample.nanoseconds for sample in taken),
            )
            for row, taken in self.samples.items()
        }

    def _figure(self, sample: Sample, unit: Unit) -> float:
        # With several CPUs one may idle while another works, so their idle time is not the clock's.
        if unit == "instructions" and self.cpus == 1:
            return sample.nanoseconds - (sample.idle_nanoseconds or 0)
        return sample.nanoseconds


class Log(NamedTuple):
    runs: Sequence[Run]
    warnings: Sequence[str]  # of what was damaged or lost, and so left out


def line(kind: str, **fields: object) -> str:
    """A line as bench/record.c prints it, less the newline."""
    words = [_MARK, str(FORMAT_VERSION), kind, *(f"{key}={value}" for key, value in fields.items())]
    text = " ".join(words)
    return f"{text} crc={zlib.crc32(text.encode()):08x}"


def _number(fields: Fields, key: str, least: int = 0) -> int:
    if not _NUMBER.fullmatch(fields[key]) or int(fields[key]) < least:
        raise ValueError(f"its {key} is not a number from {least} up")
    return int(fields[key])


def _sample(fields: Fields) -> Sample:
    operations = _number(fields, "operations", 1)
    rest = (
        _number(fields, key) / operations if key in fields else None for key in _OPTIONAL_TOTALS
    )
    return Sample(_number(fields, "ns") / operations, *rest)


@dataclass
class _OpenRun:
    number: int  # of its first line
    header: Fields | None = None
    samples: dict[str, list[Sample]] = field(default_factory=dict)


class _Reader:
    def __init__(self) -> None:
        self.runs: list[Run] = []
        self.warnings: list[str] = []
        self._open: dict[str, _OpenRun] = {}

    def take(self, number: int, kind: str, fields: Fields) -> None:
        name = fields["run"]
        if kind == "begin":
            self.abandon([name])
            self._open[name] = _OpenRun(number, fields)
        elif kind == "sample":
            run = self._open.setdefault(name, _OpenRun(number))
            run.samples.setdefault(fields["row"], []).append(_sample(fields))
        elif kind == "end":
            self._close(self._open.pop(name, _OpenRun(number)), fields)
        else:
            raise ValueError(f"there is no kind {kind!r}")

    def abandon(self, names: Iterable[str] | None = None) -> None:
        for name in list(self._open if names is None else names):
            if run := self._open.pop(name, None):
                self.warnings.append(f"the run at line {run.number} has no end, and is left out")

    def _close(self, run: _OpenRun, end: Fields) -> None:
        if not (header := run.header):
            self.warnings.append(f"the run at line {run.number} has no header, and is left out")
            return
        printed, read = _number(end, "samples"), sum(map(len, run.samples.values()))
        if read > printed:
            raise ValueError(f"its run printed {printed} samples, but the log has {read}")
        if read < printed:
            self.warnings.append(
                f"the run at line {run.number} has lost {printed - read} of its {printed} samples"
            )
        if header["mode"] != end["mode"]:
            raise ValueError("its run began in another mode")
        names = {key: header[key] for key in _NAMES}
        cpus = _number(header, "cpus", 1)
        self.runs.append(Run(**names, cpus=cpus, states=(header, end), samples=run.samples))


def _take_record(reader: _Reader, number: int, text: str) -> None:
    _, version, kind, *words = text.split(" ")
    if int(version) != FORMAT_VERSION:
        raise KeelError(
            f"line {number} is in version {version} of the benchmarks' format, "
            f"not {FORMAT_VERSION}",
            "read the log with the Keel that built the board's bundle",
        )
    try:
        reader.take(number, kind, dict(word.partition("=")[::2] for word in words))
    except (KeyError, ValueError) as error:
        cause = f"its run lacks the field {error}" if isinstance(error, KeyError) else error
        raise KeelError(
            f"line {number} has a right checksum, but {cause}",
            "give the log as the board printed it",
        ) from error


def read_log(text: str) -> Log:
    """Anything may stand between the lines, and before and after each."""
    reader = _Reader()
    for number, content in enumerate(re.split(r"\r*\n|\r", text), 1):
        intact = [
            m[1] for m in _LINE.finditer(content) if zlib.crc32(m[1].encode()) == int(m[2], 16)
        ]
        for record in intact:
            _take_record(reader, number, record)
        if not intact and _FRAGMENT.search(content):
            reader.warnings.append(f"line {number} is damaged, and is left out")
    reader.abandon()
    return Log(reader.runs, reader.warnings)
