# SPDX-License-Identifier: BSD-3-Clause
"""docs/formats.md gives the versions that the code has, and the errors that it raises."""

import json
import re
import struct

import pytest

from keel import board, bootimage, bootpolicy, bundle, image
from keel.errors import KeelError
from keel.paths import SOURCE_ROOT
from keel.policy import image as policy_image

PAGE = SOURCE_ROOT / "docs" / "formats.md"
VERSIONS = {
    "The monitor's ABI": image.ABI_VERSION,
    "The boot image": bootimage.MANIFEST_VERSION,
    "The policy image": policy_image.VERSION,
    "The bundle": bundle.VERSION,
    "The board description": board.VERSION,
}


def test_each_has_its_version_and_a_reference():
    rows = re.findall(r"^\| \[(.+?)\]\((.+?)#(.+?)\) \| (\d+) \|", PAGE.read_text(), re.MULTILINE)
    assert {name: int(version) for name, _, _, version in rows} == VERSIONS
    for _, page, anchor, _ in rows:
        headings = re.findall(r"^#+ (.*)", PAGE.with_name(page).read_text(), re.MULTILINE)
        assert anchor in [text.lower().replace("'", "").replace(" ", "-") for text in headings]


def other_kernel(folder):
    layout = image.Layout(2, *[0] * 12)
    image.read_layout("Image", bytes(image.HEADER.size) + layout.pack())


def other_policy(folder):
    (folder / "policy.img").write_bytes(policy_image.MAGIC + struct.pack("<I", 2))
    bootpolicy.read_image(folder / "policy.img")


def other_bundle(folder):
    (folder / bundle.MANIFEST).write_text(json.dumps({"version": 2}))
    bundle.read_bundle(folder)


def other_board(folder):
    (folder / board.DESCRIPTION).write_text("new_key = true\nversion = 2\n")
    board.load_board(str(folder))


@pytest.mark.parametrize(
    ("read", "refusal"),
    [
        (other_kernel, r"Image was built for ABI 2, and this Keel has 1"),
        (
            other_policy,
            r"policy\.img is a policy image of version 2, and this Keel reads version 1",
        ),
        (other_bundle, r"bundle\.json is a bundle of version 2, and this Keel reads version 1"),
        (other_board, r"(?s)board\.toml.*version is 2.*reads only `version = 1`"),
    ],
)
def test_another_version_is_named_before_anything_else_is_judged(tmp_path, read, refusal):
    with pytest.raises(KeelError, match=refusal):
        read(tmp_path)
