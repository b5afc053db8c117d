# SPDX-License-Identifier: BSD-3-Clause
"""The whole selftest on the machines that take longest."""

import json

import pytest

from selftest_report import check_whole_selftest
from targets import BOARDS


@pytest.mark.parametrize("board", BOARDS)
def test_el1_under_the_firmware_chain(keel, board):
    check_whole_selftest(keel, "el1", "--board", board)


def test_el1_under_xen(keel):
    no_denied_device = ("device-read", "device-user-read", "device-block")
    check_whole_selftest(keel, "el1", "--under", "xen", skipped=no_denied_device)


def test_mode_off_runs_the_controls_alone(keel):
    result = keel("selftest", "--json", "--mode", "off")
    attempts = json.loads(result.stdout)["attempts"]
    assert result.returncode == 0
    assert {item["protected"] for item in attempts} == {None}
    assert {item["unprotected"]["outcome"] for item in attempts if item["control"] == "stock"} == {
        "succeeded"
    }
