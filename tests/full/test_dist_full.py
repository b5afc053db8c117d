# SPDX-License-Identifier: BSD-3-Clause
"""`make dist`, with none of the closed files."""

import subprocess

from keel import dist
from keel.bundle import read_bundle
from keel.paths import SOURCE_ROOT


def test_it_makes_release_bundles_and_names_the_rest(tmp_path):
    said = subprocess.check_output(["make", "dist", f"DIST={tmp_path}"], cwd=SOURCE_ROOT, text=True)
    requests, left_out = dist.plan(None)
    assert {folder.name for folder in tmp_path.iterdir()} == requests.keys()
    for name, request in requests.items():
        bundle = read_bundle(tmp_path / name)
        bundle.verify()
        assert bundle.contents.bootable
        assert bundle.contents.options == request.board.options
        assert bundle.contents.versions["monitor"] == "release"
    for name, reason in left_out.items():
        assert f"left out {name}: {reason}\n" in said
