# SPDX-License-Identifier: BSD-3-Clause
"""`keelctl stats` gives the monitor's entries by reason."""

import json
import re

import pytest

from guest_steps import output_of, run_steps
from keel.options import BootOptions

FORKS = 20
STEPS = {
    "before": "keelctl stats --json",
    "forks": f"for n in $(seq {FORKS}); do (:); done",
    "after": "keelctl stats --json",
    "text": "keelctl stats",
    "status": "cat /proc/keel/status",
}


@pytest.fixture(scope="module")
def guest():
    return run_steps(BootOptions(cpus=1, firmware="none"), STEPS)


def test_each_entry_is_counted_under_its_reason(guest):
    before, after = (json.loads(output_of(guest, name))["entries"] for name in ("before", "after"))
    more = {reason: after[reason] - before[reason] for reason in before}
    for reason in ("create_space", "destroy_space"):
        assert FORKS <= more[reason] < 2 * FORKS
    assert more["switch_space"] >= 2 * FORKS
    assert before["manage_policy"] > 0
    assert more["manage_policy"] == more["send"] == more["switch_level"] == 0


def test_the_text_lists_every_reason_and_their_sum(guest):
    heading, group = re.match(r"entries +(\d+)\n((?:  .*\n)+)", output_of(guest, "text")).groups()
    counts = dict(line.split() for line in group.splitlines())
    assert list(counts) == re.findall(r"^entries\.(\w+) ", output_of(guest, "status"), re.M)
    assert int(heading) == sum(map(int, counts.values()))
