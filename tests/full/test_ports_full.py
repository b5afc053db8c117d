# SPDX-License-Identifier: BSD-3-Clause
"""Each port from its first character to the whole selftest, and a release bundle of each board."""

import json

import pytest

from keel.guest import power_on
from keel.machine import Machine
from keel.options import BootOptions
from trees import compile_tree


@pytest.mark.parametrize("mode", ["el2", "el1"])
@pytest.mark.parametrize("board", ["xlnx-zcu102", "orangepi-pc"])
def test_a_port_climbs_to_the_top(keel, board, mode):
    result = keel("port", "test", board, "--mode", mode, "--json")
    last = json.loads(result.stdout)["steps"][-1]
    assert (last["step"], last["passed"]) == ("selftest", True), last


@pytest.mark.parametrize(
    "arguments",
    [
        "hikey960 --dummies",
        "exynos7420 --option device=note5 --dtb phone.dtb",
        "exynos7420 --option device=espresso",
        "xlnx-zcu102",
        "orangepi-pc",
    ],
)
def test_a_release_bundle_passes_its_smoke_test(keel, tmp_path, monkeypatch, arguments):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "phone.dtb").write_bytes(compile_tree())
    built = keel("build", "-o", "bundle", "--json", "--board", *arguments.split())
    assert json.loads(built.stdout)["versions"]["monitor"] == "release"
    result = keel("smoke", "bundle")
    assert result.returncode == 0, result


@pytest.mark.parametrize("board", ["xlnx-zcu102", "orangepi-pc"])
def test_a_ports_bundle_boots_by_its_own_command(keel, tmp_path, monkeypatch, board):
    built = keel("build", "-o", tmp_path / "bundle", "--json", "--test-builds", "--board", board)
    monkeypatch.chdir(tmp_path / "bundle")
    made = Machine(json.loads(built.stdout)["qemu"], None, None, tmp_path / "unused")
    with power_on(made, BootOptions()) as guest:
        assert guest.shows("(?s)el2 mode, locked.*4 covered", 180), guest.console
