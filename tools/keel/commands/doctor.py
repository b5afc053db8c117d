# SPDX-License-Identifier: BSD-3-Clause
"""keel doctor: can this host build and boot Keel?"""

import argparse
import json
import os
import re
import shutil
from dataclasses import asdict, dataclass
from pathlib import Path

from keel import cache, process
from keel.cli import Subparsers
from keel.errors import KeelError
from keel.paths import SOURCE_ROOT

REPORT_VERSION = 1
PACKAGE_LIST = Path(__file__).parents[1] / "host-packages.txt"
GIB = 1 << 30
# A cache with every kernel in it takes about this much.
CACHE_SIZE = 4 * GIB


@dataclass(frozen=True)
class Package:
    name: str
    needed_to: str  # "run" or "test"
    purpose: str
    installed: str | None  # its version


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "doctor",
        help="check the host",
        description="Check the host's packages and the cache. The status is 0 if `keel run` has "
        "what it needs; packages that only the tests need are named but do not count.",
    )
    parser.add_argument("--json", action="store_true", help="print the report as JSON")
    parser.set_defaults(handler=_doctor)


def _installed_versions() -> dict[str, str]:
    if shutil.which("dpkg-query") is None:
        raise KeelError("this host has no dpkg", "use Debian 12, in a container if need be")
    listing = process.output(
        ["dpkg-query", "--show", "--showformat", "${db:Status-Status}\t${Package}\t${Version}\n"]
    )
    rows = (line.split("\t") for line in listing.splitlines())
    return {name: version for status, name, version in rows if status == "installed"}


def _packages() -> list[Package]:
    versions = _installed_versions()
    lines = PACKAGE_LIST.read_text().splitlines()
    rows = (line.split(maxsplit=2) for line in lines if line and not line.startswith("#"))
    return [Package(name, group, purpose, versions.get(name)) for name, group, purpose in rows]


def _install_command(missing: list[Package]) -> str | None:
    if not missing:
        return None
    apt = "apt-get" if os.geteuid() == 0 else "sudo apt-get"
    names = " ".join(package.name for package in missing)
    return f"{apt} update && {apt} install --no-install-recommends {names}"


def _doctor(arguments: argparse.Namespace) -> int:
    packages = _packages()
    missing = [package for package in packages if package.installed is None]
    blocking = [package.name for package in missing if package.needed_to == "run"]
    install = _install_command(missing)

    nearest = next(path for path in (cache.root(), *cache.root().parents) if os.path.exists(path))
    writable = nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)
    free = shutil.disk_usage(nearest).free
    unbuildable = [path for path in (SOURCE_ROOT, cache.root()) if re.search(r"[\s:]", str(path))]

    if arguments.json:
        report = {
            "version": REPORT_VERSION,
            "ok": writable and not blocking and not unbuildable,
            "packages": [asdict(package) for package in packages],
            "missing": [package.name for package in missing],
            "install": install,
            "cache": {"path": str(cache.root()), "writable": writable, "free_bytes": free},
            "sources": str(SOURCE_ROOT),
        }
        print(json.dumps(report, indent=2))
    else:
        for package in packages:
            state = package.installed or f"MISSING: needed to {package.needed_to}"
            print(f"{package.name:24} {state:28} {package.purpose}")
        print(f"\nsources and docs: {SOURCE_ROOT}")
        print(f"cache: {cache.root()} ({free / GIB:.0f} GiB free)")
        if free < CACHE_SIZE:
            print(f"A full cache takes about {CACHE_SIZE // GIB} GiB; KEEL_CACHE can move it.")
        if install and not blocking:
            print(f"For the tests: {install}")

    if blocking:
        raise KeelError(f"packages are missing: {', '.join(blocking)}", f"run: {install}")
    if not writable:
        raise KeelError(
            f"cannot use {cache.root()} as the cache",
            "set KEEL_CACHE to a directory that you can write",
        )
    if unbuildable:
        raise KeelError(
            f"make cannot build in {unbuildable[0]}, which has a space or a colon in its path",
            "move Keel, or set KEEL_CACHE, to a path with neither",
        )
    return 0
