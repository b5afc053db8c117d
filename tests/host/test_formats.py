# SPDX-License-Identifier: BSD-3-Clause
"""docs/formats.md gives the versions that the code has, and the errors that it raises."""

import json
import re
import struct

import pytest

from keel import anchors, board, bootimage, bootpolicy, bundle, image, uart
from keel.apps import package
from keel.bench import records, stored
from keel.errors import KeelError
from keel.flash import journal, plan
from keel.kmod import plan as kmod_plan
from keel.paths import SOURCE_ROOT
from keel.policy import image as policy_image
from keel.trellis import graph, metadata, order

PAGE = SOURCE_ROOT / "docs" / "formats.md"


def defined(file, name):
    return int(re.search(rf'#define {name} "?(\d+)', (SOURCE_ROOT / file).read_text())[1])


VERSIONS = {
    "The monitor's ABI": image.ABI_VERSION,
    "The boot image": bootimage.MANIFEST_VERSION,
    "The policy image": policy_image.VERSION,
    "The bundle": bundle.VERSION,
    "The board description": board.VERSION,
    "The module image": defined("monitor/include/keel/module.h", "KEEL_MODULE_VERSION"),
    "A kernel module's plan": kmod_plan.VERSION,
    "The flash plan": plan.VERSION,
    "The flash journal": journal.VERSION,
    "A UART driver": uart.VERSION,
    "Anchored edits": anchors.FORMAT_VERSION,
    "An app's package": package.VERSION,
    "An installed app's record": defined("userspace/package-manager/record.h", "RECORD_VERSION"),
    "The table of services": defined("userspace/context-manager/table.c", "TABLE_VERSION"),
    "The order of levels": int(order.VERSION),
    "An object file's graph": int(graph.VERSION),
    "A program's levels": metadata.VERSION,
    "Credentials and the rollback counter": defined(
        "capability-vault/authority/storage.c", "STORAGE_VERSION"
    ),
    "A board's benchmark log": records.FORMAT_VERSION,
    "A benchmark's result": stored.VERSION,
}


def test_each_has_its_version_and_a_reference():
    rows = re.findall(r"^\| \[(.+?)\]\((.+?)#(.+?)\) \| (\d+) \|", PAGE.read_text(), re.MULTILINE)
    assert {name: int(version) for name, _, _, version in rows} == VERSIONS
    for _, page, anchor, _ in rows:
        headings = re.findall(r"^#+ (.*)", PAGE.with_name(page).read_text(), re.MULTILINE)
        assert anchor in [re.sub("['.,]", "", text.lower()).replace(" ", "-") for text in headings]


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
