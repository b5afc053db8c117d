# SPDX-License-Identifier: BSD-3-Clause
"""Counts each stage of one boot, by stopping QEMU where the stage begins and ends."""

import re
import struct
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from keel import debian
from keel.bench import boot_guest, boot_stopwatch, records, workload
from keel.bench.boot_stopwatch import Stopwatch
from keel.board import load_board
from keel.errors import KeelError, quote_tail
from keel.firmware import OPTEE_FILES
from keel.guest import Result
from keel.kernel import build_kernel, built_with
from keel.machine import check_options, kernel_variant
from keel.options import BootOptions

_OPTEE_HEADER = struct.Struct("<12xII")  # the first image's address: high word, then low
_MAP_LINE = re.compile(r"^([0-9a-f]{8,16}) [tT] (\w+)", re.MULTILINE)


@dataclass(frozen=True)
class Boot:
    stages: dict[str, int]  # instructions, by row
    run: records.Run  # what the marker printed


class KernelSymbols:
    """An Image, and the addresses of its functions."""

    def __init__(self, options: BootOptions) -> None:
        self.image = options.kernel or build_kernel(kernel_variant(options)).image
        self._map = find_system_map(self.image)
        lines = _MAP_LINE.findall(self._map.read_text(errors="replace"))
        self._addresses = {name: int(address, 16) for address, name in lines}

    def function(self, name: str) -> tuple[int, str]:
        if name not in self._addresses:
            raise KeelError(
                f"{self._map} has no function {name}",
                "time a kernel with SELinux, an initramfs and read-only data",
            )
        return self._addresses[name], f"the kernel's {name}()"


def find_system_map(image: Path) -> Path:
    if found := built_with(image, Path("System.map")):
        return found
    raise KeelError(
        f"the stages of a boot cannot be found in {image} alone",
        "put the kernel's System.map beside it, or name the Image in its build folder",
    )


def _optee_entry(flavour: str, options: BootOptions) -> int:
    folder = debian.unpacked("optee", options.architecture) / "root/usr/lib/optee" / flavour
    high, low = _OPTEE_HEADER.unpack_from((folder / OPTEE_FILES["BL32"]).read_bytes())
    return int(high << 32 | low)


def _time_firmware(watch: Stopwatch, options: BootOptions, entry: int) -> dict[str, int]:
    """Runs to the image's first instruction."""
    firmware = load_board(options.board).firmware
    if not firmware:  # QEMU loads the image itself
        watch.run_to(entry, "the boot image")
        return {}
    stages = {}
    if firmware.optee:
        stages["tf-a"] = watch.run_to(_optee_entry(firmware.optee, options), "OP-TEE")
    secure_world = watch.run_to(firmware.bl33_base, "U-Boot")
    stages["op-tee" if stages else "tf-a"] = secure_world - sum(stages.values())
    stages["u-boot"] = watch.run_to(entry, "the boot image") - secure_world
    return stages


def _time_image(
    watch: Stopwatch, options: BootOptions, kernel: KernelSymbols, kernel_entry: int
) -> dict[str, int]:
    """Runs from the image's first instruction until the services have answered."""
    start, stages = watch.count, {}
    if options.mode != "off" or options.under == "xen":
        stages["monitor"] = watch.run_to(kernel_entry, "the kernel") - start
    stages["unpack"] = watch.time_call(*kernel.function("populate_rootfs"))
    if options.under == "pkvm":
        stages["monitor"] = watch.time_call(*kernel.function("kvm_arch_init"))
    stages["lock"] = watch.time_call(*kernel.function("mark_rodata_ro"))
    if options.mode != "off":
        stages["policy"] = watch.time_call(*kernel.function("keel_load_boot_policy"))
    init = watch.run_to(*kernel.function("run_init_process"))
    stages["kernel"] = init - start - sum(stages.values())
    if options.mode == "off":  # its first process loads the policy
        stages["policy"] = watch.time_call(*kernel.function("sel_write_load"))
    end = watch.run_to(boot_guest.end_address(options.architecture), "the services' answers")
    stages["services"] = end - start - sum(stages.values())
    return stages


def _read_marker(result: Result, options: BootOptions) -> records.Run:
    if result.status != 0:
        raise KeelError(
            f"the timed boot failed in mode {options.mode}"
            + quote_tail(result.stderr.decode(errors="replace")),
            f"see that `keel run --mode {options.mode} -- keelctl status` works",
        )
    return workload.read_run(result.stdout.decode(errors="replace"), options)


def measure(options: BootOptions) -> Boot:
    """Boots on the board's firmware, if QEMU can run that."""
    options = replace(options, firmware="chain", gdb=True)
    check_options(options)
    kernel = KernelSymbols(options)
    with tempfile.TemporaryDirectory(prefix="keel-") as folder:
        machine, image = boot_guest.prepare(options, [boot_guest.MARKER], Path(folder))
        # The kernel comes last in the boot image.
        kernel_entry = machine.image_entry + image.stat().st_size - kernel.image.stat().st_size
        with boot_stopwatch.start(machine, options) as watch:
            stages = _time_firmware(watch, options, machine.entry)
            stages |= _time_image(watch, options, kernel, kernel_entry)
            watch.let_go()
            run = _read_marker(watch.guest.wait(), options)
    if "hash" in run.samples:
        # The monitor times this itself. It cannot idle there, so a nanosecond is an instruction.
        stages["hash"] = round(run.samples["hash"][0].nanoseconds)
        stages["policy"] -= stages["hash"]
    return Boot(stages, run)
