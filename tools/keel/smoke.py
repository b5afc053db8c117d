# SPDX-License-Identifier: BSD-3-Clause
"""Boots images that are already built: the probe, and a monitor and kernel for a smoke test."""

import json
import re
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from keel import bootimage, machine, standin
from keel.board import Board, Region, load_board
from keel.errors import KeelError, quote_tail
from keel.guest import power_on
from keel.images.probe import build_probe
from keel.initramfs import write_initramfs
from keel.layout import MIB
from keel.options import BootOptions

PROBE_SECONDS = 60

# Runs programs, takes each other CPU off and on again, and reports.
_SCRIPT = """set -e
for cpu in /sys/devices/system/cpu/cpu[1-9]/online; do
	[ -e "$cpu" ] || continue
	echo 0 >"$cpu"
	sleep 0.2 # PSCI 0.1 cannot tell when a CPU is off
	echo 1 >"$cpu" || { sleep 3; echo 1 >"$cpu"; }
done
for _ in 1 2 3 4 5 6 7 8; do sh -c 'head -c 1000000 /dev/zero | wc -c' >/dev/null & done; wait
cat /proc/iomem >&2
keelctl status --json
"""


@dataclass(frozen=True)
class Check:
    name: str
    passed: bool
    detail: str


def options_for(name: str, mode: str | None, choices: Mapping[str, str]) -> BootOptions:
    """All the CPUs that QEMU can give the board, and for a stand-in all the RAM too."""
    board = load_board(name, choices)
    shown = standin.emulated(board)
    options = BootOptions(name, tuple(choices.items()), mode or board.modes[0])
    cpus = min(len(shown.cpus), board.firmware.max_cpus) if board.firmware else len(shown.cpus)
    most = 4096 if board.qemu and board.qemu.like else BootOptions.memory_mib
    return replace(options, cpus=cpus, memory_mib=min(most, shown.ram[0].size // MIB))


def run_probe(options: BootOptions) -> dict[str, str]:
    """What the probe printed, by topic; nothing if the console stayed silent."""
    board = machine.check_options(options)
    with tempfile.TemporaryDirectory(prefix="keel-") as scratch:
        folder = Path(scratch)
        (folder / "nothing").write_bytes(bytes(4))
        probe = build_probe(board.architecture, board.console)
        made = machine.assemble(options, board, probe, folder / "nothing", folder)
        with power_on(made, options) as guest:
            seconds = min(options.timeout or PROBE_SECONDS, PROBE_SECONDS)
            if not guest.shows(r"probe: mode: .*\n", seconds) and guest.is_off:
                raise KeelError(
                    f"the machine ended:{quote_tail(guest.console)}",
                    "correct [qemu] in the board's description",
                )
            return dict(re.findall(r"probe: (\w+): (.*)", guest.console))


def smoke_test(
    options: BootOptions,
    image: Path,
    initramfs: Path | None = None,
    on_console: Callable[[str], object] = lambda _line: None,
) -> list[Check]:
    """Of `image`, only the manifest's console is changed. The guest is by default Keel's own."""
    board = machine.check_options(options)
    with tempfile.TemporaryDirectory(prefix="keel-") as scratch:
        folder = Path(scratch)
        booted, files = folder / "Image", folder / "initramfs"
        booted.write_bytes(bootimage.with_console(image.read_bytes(), board.console))
        layers = [initramfs] if initramfs else machine.guest_layers(options, board, folder)
        memory = options.memory_mib * MIB
        write_initramfs(files, layers, (), ["sh", "-c", _SCRIPT], shell=False, memory=memory)
        with power_on(machine.assemble(options, board, booted, files, folder), options) as guest:
            guest.on_console = on_console
            result = guest.wait()
    said = result.stderr.decode(errors="replace")
    if result.status != 0:
        return [Check("programs and CPU hotplug", False, " / ".join(said.splitlines()[-3:]))]
    status = json.loads(result.stdout)
    cpus = status["cpus_online"], status["cpus_covered"]
    trouble = result.kernel_trouble
    return [
        Check("programs and CPU hotplug", True, "ran to the end"),
        Check(
            "lock", status["locked"] and status["mode"] == options.mode, f"{status['mode']} mode"
        ),
        Check("CPUs", cpus == (options.cpus,) * 2, "{} online, {} covered".format(*cpus)),
        Check("refusals", status["refusals"] == 0, str(status["refusals"])),
        Check("kernel log", not trouble, trouble or "no oops or warning"),
        check_reservations(board, Region("RAM", board.ram_base, memory), said),
    ]


def check_reservations(board: Board, ram: Region, iomem: str) -> Check:
    banks = re.findall(r"^([0-9a-f]+)-([0-9a-f]+) : System RAM", iomem, re.MULTILINE)
    used = [Region("", int(a, 16), int(b, 16) + 1 - int(a, 16)) for a, b in banks]
    wanted = [region for region in (*board.kept, *board.denied) if ram.overlaps(region)]
    taken = [region.name for region in wanted if any(map(region.overlaps, used))]
    detail = f"Linux uses {', '.join(taken)}" if taken else f"{len(wanted)} in RAM, none Linux's"
    return Check("reserved ranges", bool(used) and not taken, detail)
