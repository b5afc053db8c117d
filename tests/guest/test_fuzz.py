# SPDX-License-Identifier: BSD-3-Clause
"""A short, seeded run of each fuzzer. No guest boots, but the builds are too slow for `check`."""

import struct

import pytest

from fuzz import faults, runner
from fuzz.catalogue import TARGETS


@pytest.mark.parametrize("name", TARGETS)
def test_a_short_run_finds_nothing(name, tmp_path):
    target = TARGETS[name]
    tally = runner.fuzz(target, tmp_path / "corpus", target.short_run, seed=1)
    assert tally.inputs == target.short_run
    # A run in which all is refused, or nothing is, has tried little.
    assert 0.05 < tally.accepted / tally.offered < 1


def test_a_seeded_fault_is_found(tmp_path):
    faults.expect_found("stale-table", tmp_path)


def replaced(form, old, new):
    def spoil(sound):
        assert sound.count(struct.pack(form, *old)) == 1
        return sound.replace(struct.pack(form, *old), struct.pack(form, *new))

    return spoil


def with_offset(field, offset):
    """Of the structure block, at 8 in a tree's header, or of the reservations, at 16."""
    return lambda tree: tree[:field] + struct.pack(">I", offset(len(tree))) + tree[field + 4 :]


@pytest.mark.parametrize(
    ("name", "spoil", "reason"),
    [
        ("device-tree", with_offset(16, lambda size: size - 8 & ~7), "libfdt cannot use"),
        ("device-tree", with_offset(16, lambda _: 44), "is not aligned"),
        ("device-tree", with_offset(8, lambda _: 73), "is not aligned"),
        ("device-tree", replaced(">QQ", (0x43000000, 4096), (0x43000000, 2**64 - 1)), "wraps"),
        ("manifest", replaced("<Q", [0x44000000], [2**64 - 1]), "wraps"),
        ("manifest", replaced("<QQ", (2, 0x9020000), (17, 0x9020000)), "too many ranges"),
    ],
    ids=range(6),
)
def test_a_mistaken_description_stops_the_boot(name, spoil, reason, tmp_path):
    (tmp_path / "seeds").mkdir()
    sound = max(runner.sound_inputs(TARGETS[name], tmp_path / "seeds"), key=len)
    (tmp_path / "sound").write_bytes(sound)
    (tmp_path / "spoilt").write_bytes(spoil(sound))
    assert "stopped" not in runner.run_one(TARGETS[name], tmp_path / "sound")
    assert reason in runner.run_one(TARGETS[name], tmp_path / "spoilt")
