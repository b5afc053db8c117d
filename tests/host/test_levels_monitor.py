# SPDX-License-Identifier: BSD-3-Clause
"""Builds R11 for the host and runs each C test of tests/levels as one case."""

import pytest

from host_services import built, names
from keel import process


@pytest.fixture(scope="module")
def runner():
    return built("levels")


@pytest.mark.parametrize("name", names("levels"))
def test_levels(runner, name, monkeypatch):
    monkeypatch.setenv("ASAN_OPTIONS", "handle_abort=1:detect_leaks=0")
    process.output([runner, name])


def test_levels_have_no_data_race():
    # The fences are for readers with no lock, and ThreadSanitizer warns that it cannot model them.
    threads = built("levels", ["-fsanitize=thread", "-Wno-tsan"])
    process.output([threads, "cpus_race_in_one_realm"])
