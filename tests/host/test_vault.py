# SPDX-License-Identifier: BSD-3-Clause
"""Builds the vault for the host and runs each C test of tests/vault as one case."""

import os
import re

import pytest

from keel import cache, process
from keel.paths import SOURCE_ROOT

TESTS = SOURCE_ROOT / "tests" / "vault"
VAULT = SOURCE_ROOT / "capability-vault"
RUNNER = SOURCE_ROOT / "tests" / "monitor" / "test.c"
HEADERS = [SOURCE_ROOT / "monitor" / part for part in ("include", "core", "arch/host")]
# tests/vault/world.c stands in for the policy. tests/guest/test_rights.py has the real one.
SOURCES = [
    RUNNER,
    *sorted(TESTS.glob("*.c")),
    *sorted(source for source in VAULT.glob("*.c") if source.name != "ceiling.c"),
]
NAMES = [
    name
    for source in sorted(TESTS.glob("test_*.c"))
    for name in re.findall(r"^TEST\((\w+)\)", source.read_text(), re.MULTILINE)
]
COMPILER = os.environ.get("HOSTCC", "gcc")


def build(*sanitizer):
    flags = ["-std=gnu11", "-O1", "-g1", "-pthread", *sanitizer]
    flags += ["-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-Werror"]

    def make(build):
        includes = [f"-I{folder}" for folder in [*HEADERS, VAULT, RUNNER.parent]]
        build.run([COMPILER, *flags, *includes, *SOURCES, "-o", build.out / "runner"])

    inputs = [process.output([COMPILER, "--version"]), *flags, *HEADERS, VAULT, TESTS]
    inputs += [RUNNER, RUNNER.with_suffix(".h"), *map(RUNNER.with_name, ("choices.h", "later.h"))]
    return cache.entry("vault-tests", inputs, make, title="building the vault's tests") / "runner"


@pytest.fixture(scope="module")
def runner():
    return build("-fsanitize=address,undefined", "-fno-sanitize-recover=all")


@pytest.mark.parametrize("name", NAMES)
def test_vault(runner, name, monkeypatch):
    monkeypatch.setenv("ASAN_OPTIONS", "handle_abort=1:detect_leaks=0")
    process.output([runner, name])


def test_vault_has_no_data_race():
    # The fences are for readers with no lock, and ThreadSanitizer warns that it cannot model them.
    process.output([build("-fsanitize=thread", "-Wno-tsan"), "hostile_cpus_leak_nothing"])
