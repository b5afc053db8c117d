# SPDX-License-Identifier: BSD-3-Clause
"""Builds each architecture's checks for the host, and runs each C test of tests/arch on them."""

import re

import pytest

from keel import monitor, process
from keel.paths import SOURCE_ROOT
from keel.policy import build

TESTS = SOURCE_ROOT / "tests" / "arch"
RUNNER = SOURCE_ROOT / "tests" / "monitor"
ARCH = build.MONITOR / "arch"


def own_sources(arch):
    return [*sorted(TESTS.glob("*.c")), *sorted((TESTS / arch).glob("*.c"))]


def names(arch):
    return re.findall(r"(?m)^TEST\((\w+)\)", "".join(p.read_text() for p in own_sources(arch)))


def built(arch):
    sources = [ARCH / "arm" / f"{name}.c" for name in ("code", "gate_page", "registers")]
    sources += [ARCH / arch / f"{name}.c" for name in ("controls", "scan", "trap")]
    sources += [*own_sources(arch), RUNNER / "test.c"]
    folders = [*(build.MONITOR / name for name in monitor.PORTABLE), ARCH / "arm", ARCH / arch]
    folders += [TESTS, RUNNER]
    flags = ["-O1", "-no-pie", "-include", "registers.h", *(f"-I{folder}" for folder in folders)]
    flags += ["-DHOST_ARMV7"] if arch == "armv7" else []
    headers = [header for folder in folders for header in sorted(folder.glob("*.h"))]
    return build.program(f"{arch}-tests", sources, [*headers, build.MONITOR / "include"], flags)


@pytest.fixture(scope="module")
def runners():
    return {arch: built(arch) for arch in ("arm64", "armv7")}


@pytest.mark.parametrize(
    ("arch", "name"), [(arch, name) for arch in ("arm64", "armv7") for name in names(arch)]
)
def test_arch(runners, arch, name):
    process.output([runners[arch], name])
