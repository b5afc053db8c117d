# SPDX-License-Identifier: BSD-3-Clause
"""What `--policy` takes, and what it refuses before anything boots."""

import shutil

import pytest

from keel import bootpolicy, cpio, rootfs
from keel.errors import KeelError
from keel.policy.image import Image
from policy import tools


def packed(policy, folder, mode="el2"):
    layer = bootpolicy.write_layer(folder / "layer", policy, mode)
    return {name for name, _ in cpio.members(layer)}


def test_a_folder_is_compiled_again_when_it_changes(tmp_path):
    mine = shutil.copytree(rootfs.POLICY_SOURCES, tmp_path / "mine")
    assert bootpolicy.read_image(mine) == bootpolicy.read_image(rootfs.POLICY_SOURCES)
    (mine / "more.cil").write_text("(boolean mine true)")
    assert Image(bootpolicy.read_image(mine)).booleans()["mine"]
    assert bootpolicy.GUEST_FILE_CONTEXTS in packed(mine, tmp_path)


def test_only_the_stock_kernel_gets_a_binary_policy(tmp_path):
    image = bootpolicy.image_of(rootfs.POLICY_SOURCES)
    assert packed(image, tmp_path, "off") - packed(image, tmp_path) == {bootpolicy.GUEST_BINARY}


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("absent", "cannot read"),
        ("empty", "no .cil file"),
        ("text", "not a policy image"),
        ("foreign", "no context u:r:setup:s0"),
    ],
)
def test_a_policy_that_cannot_boot_is_named(tmp_path, name, cause):
    (tmp_path / "empty").mkdir()
    (tmp_path / "text").write_text("(type a)")
    (tmp_path / "foreign").mkdir()
    shutil.copy(tools.HERE / "tiny.cil", tmp_path / "foreign")
    with pytest.raises(KeelError, match=cause):
        packed(tmp_path / name, tmp_path)
