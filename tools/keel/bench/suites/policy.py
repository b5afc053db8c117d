# SPDX-License-Identifier: BSD-3-Clause
"""The monitor's decisions beside stock SELinux's, both on the guest's own policy."""

from pathlib import Path

from keel import rootfs
from keel.bench import modules, workload
from keel.bench.suite import Job, Measurement, Request, Row, Suite, both_modes
from keel.bench.workload import HARNESS, SOURCES
from keel.options import BootOptions
from keel.programs import Program, build_layer

_PROGRAMS = (
    Program("/bench/files", (SOURCES / "files.c", rootfs.GUEST_SOURCES / "domain.h", *HARNESS)),
    Program("/bench/modules", (SOURCES / "modules.c", *HARNESS)),
)
_TWENTY_TIMES_FASTER = -95

_FILE_ROWS = (
    Row("open", "open and close", both_modes(2)),
    Row("stat", "stat", both_modes(2)),
    Row("create", "create a file", both_modes(2)),
    Row("delete", "delete a file", both_modes(2)),
    Row("miss", "fstat that misses the cache", both_modes(0)),
)
# In this order: the last two leave 99 apps installed.
_APP_ROWS = (
    Row("start", "start a component"),
    Row("start-module", "  the same in a module's domain", both_modes(1), baseline="start"),
    Row("module-small", "add a module: 1 domain, 1 type", both_modes(_TWENTY_TIMES_FASTER)),
    Row("module-medium", "  10 domains, 25 types", both_modes(_TWENTY_TIMES_FASTER)),
    Row("module-large", "  20 domains, 100 types", both_modes(_TWENTY_TIMES_FASTER)),
    Row("install-first", "install a signed app with that one"),
    Row("module-100th", "100th module, against the first", both_modes(10), baseline="module-large"),
    Row("install-100th", "100th app, against the first", both_modes(10), baseline="install-first"),
)
# On the stock kernel these reload the policy, which waits for RCU.
_RELOADS = [f"module-{size}" for size in modules.SIZES]


def _programs(options: BootOptions) -> Path:
    return build_layer(options.architecture, "bench-policy", _PROGRAMS)


def _files_job(options: BootOptions) -> Job:
    return Job("/bench/files", [row.name for row in _FILE_ROWS], (_programs(options),))


def _apps_job(options: BootOptions) -> Job:
    rows = ["start", *_RELOADS] if options.mode == "off" else [row.name for row in _APP_ROWS]
    secilc = rootfs.programs_layer(options.architecture, "secilc", ["usr/bin/secilc"])
    layers = (modules.layer(options.architecture), secilc, _programs(options))
    return Job("/bench/modules", rows, layers)


def _jobs(options: BootOptions) -> list[Job]:
    return [_files_job(options), _apps_job(options)]


def _measure(request: Request) -> dict[str, Measurement]:
    options = request.options
    results = workload.measure_jobs(request, [_files_job(options)])
    if any(row.name in request.rows for row in _APP_ROWS):
        waiting = _RELOADS if options.mode == "off" else ()
        results |= workload.measure_jobs(request, [_apps_job(options)], waiting)
    return results


SUITE = Suite(
    "file operations under a policy, starting an app and installing its module",
    (*_FILE_ROWS, *_APP_ROWS),
    _measure,
    enforcing=True,
    jobs=_jobs,
)
