# SPDX-License-Identifier: BSD-3-Clause
"""The installed package is the checkout over again. tests/full/test_install.py boots from it."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import installing
from keel.paths import SOURCE_ROOT

FOR_DEVELOPERS = {".ci", "LICENSES", "tools"}  # and the files at the top


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installed")
    return installing.install(installing.build_wheel(folder), folder / "environment")


def output(*command, cwd="/", **environment):
    return subprocess.check_output(command, cwd=cwd, env=os.environ | environment, text=True)


def state(path):
    return path.read_bytes(), path.stat().st_mode & 0o100


def test_it_holds_every_file_with_its_mode(programs):
    (package,) = programs.parent.glob("lib/*/site-packages/keel")
    tracked = output("git", "ls-files", "-z", cwd=SOURCE_ROOT).split("\0")[:-1]
    places = {}
    for name in map(Path, tracked):
        if name.is_relative_to("tools/keel"):
            places[name] = package / name.relative_to("tools/keel")
        elif len(name.parts) > 1 and name.parts[0] not in FOR_DEVELOPERS:
            places[name] = package / "source" / name
    assert Path("userspace/examples/notes/bin/main") in places
    assert [name for name, place in places.items() if not place.is_file()] == []
    assert [name for name in places if state(places[name]) != state(SOURCE_ROOT / name)] == []


def test_its_cache_entries_are_the_checkouts(programs):
    script = SOURCE_ROOT / "tests/installing/entries.py"
    theirs = output(programs / "python", "-I", script).splitlines()
    ours = output(sys.executable, script, PYTHONPATH=str(SOURCE_ROOT / "tools")).splitlines()
    assert Path(theirs[0]).is_relative_to(programs.parent.resolve())
    assert ours[0] == str(SOURCE_ROOT)
    assert any(entry.startswith("kernel-") for entry in ours)
    assert theirs[1:] == ours[1:]


def test_its_command_reads_its_own_sources(programs):
    assert "hikey960" in output(programs / "keel", "port", "check", "hikey960")
