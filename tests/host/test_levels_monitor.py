# SPDX-License-Identifier: BSD-3-Clause
"""Builds R11 for the host and runs each C test of tests/levels as one case."""

import re

import pytest

from keel import monitor, process
from keel.paths import SOURCE_ROOT
from keel.policy import build

TESTS = SOURCE_ROOT / "tests" / "levels"
CORE_TESTS = SOURCE_ROOT / "tests" / "monitor"
NAMES = re.findall(r"(?m)^TEST\((\w+)\)", "".join(p.read_text() for p in sorted(TESTS.glob("*.c"))))
SIGNING = ("ec/ecdsa_i31_sign_raw", "int/i31_decred", "mac/hmac", "rand/hmac_drbg")


def built(sanitizer):
    bearssl = monitor.bearssl_source()
    listed = re.findall(r"(?m)^\w+/\w+", (build.MONITOR / "services/bearssl.txt").read_text())
    library = build.program(
        "bearssl-signing.o",
        [bearssl / "src" / f"{name}.c" for name in sorted({*listed, *SIGNING})],
        [],
        ["-w", "-r", f"-I{bearssl}/inc", f"-I{bearssl}/src"],
    )
    folders = [
        *(build.MONITOR / name for name in ("core", "levels", "testing", "arch/host")),
        TESTS,
    ]
    others = [CORE_TESTS, build.MONITOR / "services", build.MONITOR / "selinux"]
    sources = [source for folder in folders for source in sorted(folder.glob("*.c"))]
    sources += [CORE_TESTS / f"{name}.c" for name in ("calls", "kernel", "oracle", "test")]
    sources += [build.MONITOR / "services" / "signature.c", library]
    headers = [header for folder in folders + others for header in sorted(folder.glob("*.h"))]
    flags = ["-O0", "-g1", "-Wconversion", "-pthread", "-DKEEL_TESTING=1", *sanitizer]
    flags += ["-isystem", f"{bearssl}/inc", *(f"-I{folder}" for folder in folders + others)]
    return build.program("levels-tests", sources, [*headers, build.MONITOR / "include"], flags)


@pytest.fixture(scope="module")
def runner():
    return built(["-fsanitize=address,undefined", "-fno-sanitize-recover=all"])


@pytest.mark.parametrize("name", NAMES)
def test_levels(runner, name, monkeypatch):
    monkeypatch.setenv("ASAN_OPTIONS", "handle_abort=1:detect_leaks=0")
    process.output([runner, name])


def test_levels_have_no_data_race():
    # The fences are for readers with no lock, and ThreadSanitizer warns that it cannot model them.
    process.output([built(["-fsanitize=thread", "-Wno-tsan"]), "cpus_race_in_one_realm"])
