# SPDX-License-Identifier: BSD-3-Clause
"""The boots that a selftest takes: one under the monitor, then those that its attempts ask for."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, TypeVar

from keel import cache, libkeel, ownkernel, rootfs, toolchain
from keel.architecture import ARMV7, Architecture
from keel.authority import development_key
from keel.cpio import Archive
from keel.errors import KeelError, quote_tail
from keel.guest import BootStoppedError, Result, start_guest
from keel.machine import check_options
from keel.options import BootOptions
from keel.paths import SOURCE_ROOT
from keel.selftest.modules import modules_layers
from keel.selftest.verdict import (
    NO_CONTROL,
    REFUSED_AT_LOCK,
    STOCK,
    Attempt,
    Finding,
    Refusal,
    Run,
)
from keel.selftest.victim import victim_layer

PROGRAMS = SOURCE_ROOT / "userspace" / "attempts"

_HIDDEN_MEMORY = "hidden-memory"
_GOES_ON = Attempt("guest-goes-on", "guest", "the kernel is unharmed", None, NO_CONTROL, None)
_NO_SET_WAY_TRAP = Run("skipped", "QEMU's ARMv7 CPUs ignore set/way operations, and HCR.TSW")

Runs = dict[Attempt, Run]
Record = TypeVar("Record", Attempt, Refusal)


def attempts_layer(arch: Architecture) -> Path:
    """The programs that make attempts."""

    def make(build: cache.Build) -> None:
        archive = Archive()
        for source in sorted(PROGRAMS.iterdir()):
            program = source
            if source.suffix == ".c":
                program = build.scratch / source.stem
                rig = libkeel.RIG_SOURCES if '#include "rig.h"' in source.read_text() else ()
                units = [source, *(path for path in rig if path.suffix == ".c")]
                build.run([arch.cc, *rootfs.CFLAGS, *libkeel.INCLUDES, "-o", program, *units])
            archive.add_bytes(f"/usr/lib/keel/attempts/{source.stem}", program.read_bytes(), 0o755)
        archive.write(build.out / rootfs.LAYER)

    inputs: list[cache.Input] = [
        Path(__file__),
        toolchain.version(arch.cross_compile),
        *rootfs.CFLAGS,
    ]
    inputs += [PROGRAMS, *libkeel.RIG_SOURCES]
    return (
        cache.entry(f"layer-attempts-{arch}", inputs, make, title="packing the attempts")
        / rootfs.LAYER
    )


def run_selftest(
    options: BootOptions,
    chosen: Sequence[str] = (),
    on_console: Callable[[str], object] = lambda _line: None,
) -> list[Finding]:
    """`chosen` names attempts and rules; by default all."""
    check_options(options)
    attempts = attempts_layer(options.architecture)
    # Every boot gets the same machine, whatever its own mode would imply.
    entry = "el2" if options.has_el2 else "el1"
    layers = (*options.layers, attempts, victim_layer(options.architecture))
    layers += tuple(modules_layers(options))
    options = replace(options, entry=entry, layers=layers, module_key=development_key("module"))
    boots = _Boots(options, on_console)
    words = chosen or ["--all"]
    if options.mode == "off":
        runs = boots.control(STOCK, words)
        return [Finding(attempt, None, run) for attempt, run in runs.items()]

    result = boots.boot(f"the attempts, in {options.mode} mode", options, "admitted", words)
    protected = _read_runs(result)
    protected |= boots.at_the_lock(
        [a for a, run in protected.items() if run.outcome == "unplanted"]
    )
    if options.architecture is ARMV7 and options.mode == "el2":
        protected |= {a: _NO_SET_WAY_TRAP for a in protected if a.slot == "set-way"}
    controlled = [attempt for attempt, run in protected.items() if run.outcome != "skipped"]
    unprotected: Runs = {}
    for control in sorted({attempt.control for attempt in controlled} - {NO_CONTROL}):
        unprotected |= boots.control(control, [a.name for a in controlled if a.control == control])

    findings = [Finding(a, run, unprotected.get(a)) for a, run in protected.items()]
    findings += boots.behind_stage_2([f for f in findings if f.attempt.control == _HIDDEN_MEMORY])
    return [*findings, Finding(_GOES_ON, _health(result), None)]


@dataclass(frozen=True)
class _Boots:
    options: BootOptions
    on_console: Callable[[str], object]

    def boot(self, title: str, options: BootOptions, plant: str, words: Sequence[str]) -> Result:
        cache.progress(f"booting for {title}")
        append = f"{options.append} keel_selftest.early_helper keel_selftest.plant={plant}"
        command = ["keelctl", "attempt", "--json", *words]
        with start_guest(replace(options, append=append), command) as guest:
            guest.on_console = self.on_console
            return guest.wait()

    def control(self, control: str, words: Sequence[str]) -> Runs:
        if control != STOCK:
            also = ("stage2",) if control == _HIDDEN_MEMORY else ()
            return self._without((control, *also), words)
        stock = ownkernel.as_stock(self.options)
        return _read_runs(self.boot("the attempts, on the stock kernel", stock, "admitted", words))

    def at_the_lock(self, attempts: Sequence[Attempt]) -> Runs:
        """Each forbidden instruction gets a boot of its own, since the first one ends it."""
        slots = dict.fromkeys(attempt.slot for attempt in attempts if attempt.slot)
        runs = {slot: self._plant(slot) for slot in slots}
        return {attempt: runs[attempt.slot] for attempt in attempts if attempt.slot}

    def behind_stage_2(self, findings: Sequence[Finding]) -> list[Finding]:
        """At EL2 the monitor's memory stays hidden even if stage 1 is allowed to map it."""
        controls = {f.attempt: f.unprotected for f in findings if f.unprotected}
        if self.options.mode != "el2" or not controls:
            return []
        runs = self._without((_HIDDEN_MEMORY,), [attempt.name for attempt in controls])
        return [
            Finding(replace(a, name=f"{a.name}-stage2", control="stage2"), run, controls[a])
            for a, run in runs.items()
        ]

    def _without(self, checks: tuple[str, ...], words: Sequence[str]) -> Runs:
        title = f"a monitor without its {' and '.join(checks)} check"
        options = replace(self.options, disabled_checks=checks)
        return _read_runs(self.boot(title, options, "admitted", words))

    def _plant(self, slot: str) -> Run:
        try:
            self.boot(f"a kernel that holds the {slot} instruction", self.options, slot, ["--list"])
        except BootStoppedError as stop:
            planted = re.search(rf"planted {slot} at (0x[0-9a-f]+)", stop.console)
            named = planted and stop.reason.endswith(f"forbidden instruction ({planted[1]})")
            return Run(REFUSED_AT_LOCK if named else "failed", stop.reason)
        return Run("failed", "the lock admitted the instruction")


def _record(kind: type[Record], item: dict[str, Any]) -> Record:
    return kind(**{field.name: item[field.name] for field in fields(kind)})


def _read_runs(result: Result) -> Runs:
    try:
        items = json.loads(result.stdout)["attempts"]
    except ValueError:
        said = quote_tail(result.stderr.decode(errors="replace"))
        raise KeelError(
            f"the guest could not make the attempts:{said}",
            "`keel selftest` alone shows every name, and --console the kernel's messages; "
            "a --kernel needs CONFIG_KEEL_SELFTEST=y",
        ) from None
    return {
        _record(Attempt, item): Run(
            item["outcome"], item["detail"], tuple(_record(Refusal, r) for r in item["refusals"])
        )
        for item in items
    }


def _health(result: Result) -> Run:
    if trouble := result.kernel_trouble:
        return Run("failed", trouble)
    return Run("held", "the guest finished, with no oops or warning")
