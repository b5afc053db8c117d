# SPDX-License-Identifier: BSD-3-Clause
"""Each stage of a boot, and the memory that the monitor takes."""

import tempfile
from dataclasses import replace
from pathlib import Path

from keel import status
from keel.bench import boot, boot_guest, records
from keel.bench.suite import Measurement, Request, Row, Suite, require_clean_run
from keel.guest import power_on
from keel.layout import MIB
from keel.options import BootOptions

_STAGES = (
    Row("tf-a", "TF-A", stage="before"),
    Row("op-tee", "OP-TEE", stage="before"),
    Row("u-boot", "U-Boot", stage="before"),
    Row("monitor", "monitor or hypervisor", stage="within"),
    Row("kernel", "kernel", stage="within"),
    Row("unpack", "unpacking the initramfs", stage="apart"),
    Row("lock", "lock", stage="within"),
    Row("hash", "hash and signature checks", stage="apart"),
    Row("policy", "policy load", stage="within"),
    Row("services", "services ready", stage="within"),
)
_HEADLINE = Row("boot", "boot, image to answers", {"el2": 3, "el1": 8}, kind="boot", headline=True)
# What a guest can time by itself, with `unpack` and `hash`.
_BOARD_ROWS = (
    Row("reset-to-clock", "reset to the kernel's clock", stage="within"),
    Row("clock-to-init", "from there to the first process", stage="within"),
    Row("init-to-answer", "from there to the answers", stage="within"),
    Row("reset-to-answer", "boot, reset to answers", headline=True),
)
_SPLIT_MEMORY = (
    Row("memory", "the monitor's memory", unit="bytes"),
    Row("memory-share", "the same, of RAM", unit="percent of RAM", limit=0.5),
    Row("memory-policy", "its room for the policy", unit="bytes"),
)
_SEEN_MEMORY = (
    Row("memory-with-policy", "the monitor's memory with the policy's", unit="bytes"),
    Row("memory-vault", "the vault", unit="bytes"),
    Row("memory-pool", "unused frames for tables", unit="bytes"),
)


def _seen_memory(run: records.Run) -> dict[str, Measurement]:
    sizes = {row.name: run.samples.get(row.name, ()) for row in _SEEN_MEMORY}
    return {name: Measurement((taken[0].size or 0,)) for name, taken in sizes.items() if taken}


def _memory_without_policy(options: BootOptions) -> int:
    """The monitor gives one total, so its policy's part is found by booting with none."""
    options = replace(options, policy=None)
    with tempfile.TemporaryDirectory(prefix="keel-") as folder:
        command = ["busybox", "cat", "/proc/keel/status"]
        machine, _ = boot_guest.prepare(options, command, Path(folder))
        with power_on(machine, options) as guest:
            output = guest.wait().stdout.decode(errors="replace")
    require_clean_run(output, options.mode)
    return int(status.parse(output)["monitor_bytes"])


def _split_memory(options: BootOptions, with_policy: float) -> dict[str, Measurement]:
    own = _memory_without_policy(options)
    return {
        "memory": Measurement((own,)),
        "memory-share": Measurement((100 * own / (options.memory_mib * MIB),)),
        "memory-policy": Measurement((with_policy - own,)),
    }


def _headline(request: Request, timed: boot.Boot) -> Measurement:
    total = sum(timed.stages.get(row.name, 0) for row in _STAGES if row.stage == "within")
    (counts,) = timed.run.samples["reset-to-answer"]
    headline = Measurement((total,), counts.entries, counts.monitor_invalidations)
    if not request.count_kernel_invalidations:
        return headline
    if not request.options.test_kernel:  # only a test kernel counts them
        counted = boot.measure(replace(request.options, test_kernel=True))
        (counts,) = counted.run.samples["reset-to-answer"]
    return replace(headline, kernel_invalidations=counts.kernel_invalidations)


def _measure(request: Request) -> dict[str, Measurement]:
    timed = boot.measure(request.options)
    results = {name: Measurement((count,)) for name, count in timed.stages.items()}
    results |= _seen_memory(timed.run)
    if _HEADLINE.name in request.rows:
        results[_HEADLINE.name] = _headline(request, timed)
    if request.options.mode != "off" and any(row.name in request.rows for row in _SPLIT_MEMORY):
        results |= _split_memory(request.options, results["memory-with-policy"].median)
    return {name: result for name, result in results.items() if name in request.rows}


def _read_log(run: records.Run) -> dict[str, Measurement]:
    return run.measurements("nanoseconds") | _seen_memory(run)


SUITE = Suite(
    "each stage of a boot, and the monitor's memory",
    (*_STAGES, _HEADLINE, *_BOARD_ROWS, *_SPLIT_MEMORY, *_SEEN_MEMORY),
    _measure,
    enforcing=True,
    read_log=_read_log,
)
