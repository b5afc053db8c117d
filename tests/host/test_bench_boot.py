# SPDX-License-Identifier: BSD-3-Clause
"""What the boot suite does on the host, before it boots anything."""

import pytest

from keel import cpio
from keel.bench import boot
from keel.errors import KeelError


def test_only_the_named_trees_and_their_parents_are_kept(tmp_path):
    archive = cpio.Archive()
    for name in ("/etc/a/b", "/etcetera", "/usr/bin/pm", "/usr/bin/pm-label", "/usr/lib/c"):
        archive.add_bytes(name, name.encode())
    archive.write(tmp_path / "whole")
    kept = cpio.only(tmp_path / "whole", ("/etc", "/usr/bin/pm"), tmp_path / "kept")
    names = [name for name, _ in cpio.members(kept)]
    assert names == ["/", "/etc", "/etc/a", "/etc/a/b", "/usr", "/usr/bin", "/usr/bin/pm"]


@pytest.mark.parametrize("folder", [".", "arch/arm64/boot"])
def test_the_system_map_is_found_beside_an_image_or_above_it(tmp_path, folder):
    (tmp_path / folder).mkdir(parents=True, exist_ok=True)
    (tmp_path / "System.map").touch()
    assert boot.find_system_map(tmp_path / folder / "Image") == tmp_path / "System.map"


def test_an_image_with_no_system_map_is_refused(tmp_path):
    with pytest.raises(KeelError, match=r"put the kernel's System\.map beside it"):
        boot.find_system_map(tmp_path / "a/b/c/Image")
