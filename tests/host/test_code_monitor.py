# SPDX-License-Identifier: BSD-3-Clause
"""Builds monitor/code for the host and runs each C test of tests/code as one case."""

import pytest

from host_services import CORE_TESTS, built, names
from keel import process
from keel.policy.build import MONITOR


@pytest.fixture(scope="module")
def runner():
    more = [CORE_TESTS / "no_services.c", MONITOR / "arch/armv7/scan.c"]
    return built("code", more=more, includes=[MONITOR / "arch/arm"])


@pytest.mark.parametrize("name", names("code"))
def test_code(runner, name, monkeypatch):
    monkeypatch.setenv("ASAN_OPTIONS", "handle_abort=1:detect_leaks=0")
    process.output([runner, name])
