# SPDX-License-Identifier: BSD-3-Clause
"""Runs parts of the stress set in one boot, having learnt what the stock kernel makes of them."""

import json
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import replace

from keel import cache, ownkernel, process, rootfs
from keel.board import load_board
from keel.errors import KeelError
from keel.firmware import build_firmware
from keel.guest import start_guest
from keel.options import BootOptions
from keel.stress import layers
from keel.stress.results import Part

# In the order in which they run. The audit judges what the others have left behind.
PARTS = (
    *("vm-selftests", "stress-ng", "huge-pages", "swap", "mremap", "vmalloc", "idle", "hotplug"),
    *("oom", "pool-grow", "pool-shrink", "xtest", "audit"),
)
_COMPARED = ("vm-selftests",)
_STOCK_FORMAT_VERSION = 1

Listener = Callable[[Part], object]


class _Reader:
    """Turns the guest's output into parts as it arrives."""

    def __init__(self, on_part: Listener) -> None:
        self.current: Part | None = None
        self._on_part = on_part
        self._unfinished = b""
        self._started = 0.0

    def feed(self, data: bytes) -> None:
        *lines, self._unfinished = (self._unfinished + data).split(b"\n")
        for line in (line.decode(errors="replace") for line in lines):
            if self.current is None:
                self.current, self._started = Part(line.removeprefix("part ")), time.monotonic()
            elif self.current.take(line):
                self.current.seconds = time.monotonic() - self._started
                self._on_part(self.current)
                self.current = None


def _boot(
    options: BootOptions, parts: Sequence[str], scale: str, on_part: Listener, console: bool = False
) -> list[Part]:
    options = replace(
        options, layers=(*options.layers, *layers.for_parts(options.architecture, parts))
    )
    finished: list[Part] = []
    with start_guest(options, [layers.RUNNER, scale, *parts]) as guest:

        def finish(part: Part) -> None:
            if part.name == "health":
                part.judge_health(options.mode, guest.console)
            finished.append(part)
            on_part(part)

        reader = _Reader(finish)
        guest.on_stdout = reader.feed
        if console:
            guest.on_console = lambda line: print(line, file=sys.stderr)
        try:
            result = guest.wait()
        except KeelError as error:
            if reader.current is None:
                raise
            raise KeelError(f"in {reader.current.name}: {error.cause}", error.remedy) from error
    if [part.name for part in finished] != [*parts, "health"]:
        raise KeelError(
            f"the stress set ended early, with status {result.status}: "
            + result.stderr.decode(errors="replace"),
            "--console shows what the kernel said",
        )
    return finished


def _stock_cases(options: BootOptions, name: str, scale: str) -> dict[str, str]:
    options = replace(ownkernel.as_stock(options), files=(), gdb=False)

    def make(build: cache.Build) -> None:
        part, health = _boot(options, [name], scale, lambda _part: None)
        if faults := part.faults + health.faults:
            raise KeelError(
                f"{name} fails under the stock kernel: {'; '.join(faults)}",
                f"see `keel stress --mode off --only {name} --console`",
            )
        record = {"version": _STOCK_FORMAT_VERSION, "cases": part.cases}
        (build.out / "cases.json").write_text(json.dumps(record, indent=2))

    arch, board = options.architecture, load_board(options.board)
    machine = replace(options, timeout=0, policy=None)
    inputs: list[cache.Input] = [
        *(str(_STOCK_FORMAT_VERSION), scale, repr(machine), repr(board)),
        process.output([arch.qemu, "--version"]),
        ownkernel.stock_image(options),
        *(
            layer.parent.name
            for layer in (*rootfs.base_layers(arch), *layers.for_parts(arch, [name]))
        ),
        *([options.policy] if options.policy else []),
    ]
    if options.firmware == "chain" and board.firmware:
        inputs.append(build_firmware(board).image)
    entry = cache.entry(
        f"stock-{name}-{arch}", inputs, make, title=f"running {name} on the stock kernel"
    )
    return dict(json.loads((entry / "cases.json").read_text())["cases"])


def run(
    options: BootOptions, parts: Sequence[str], scale: str, on_part: Listener, *, console: bool
) -> list[Part]:
    """The parts' results, and then that of "health": the system's state at the end."""
    compared = [name for name in parts if name in _COMPARED]
    is_stock = options.mode == "off"
    stock = {name: _stock_cases(options, name, scale) for name in compared if not is_stock}

    def judge(part: Part) -> None:
        if part.name in compared:
            part.compare(stock.get(part.name, part.cases))
        on_part(part)

    return _boot(options, parts, scale, judge, console)
