# SPDX-License-Identifier: BSD-3-Clause
"""The fast path, by its counts: they repeat exactly, whatever the host's speed."""

import json


def test_monitor_entries_for_each_operation(keel):
    names = ("syscall", "pipe", "fault", "fork", "mprotect-16m")
    rows = [f"--only={name}" for name in names]
    result = keel(
        "bench", "micro", "--test-builds", "--boots=1", "--no-kernel-tlb", "--json", *rows
    )
    assert result.returncode in (0, 1), result.stderr.decode()

    report = {row["name"]: row["systems"] for row in json.loads(result.stdout)["rows"]}
    for mode in ("el2", "el1"):
        entries = {name: modes[mode]["monitor_entries"] for name, modes in report.items()}
        assert entries["syscall"] < 0.01
        assert 2 <= entries["pipe"] < 2.1
        assert 1 <= entries["fault"] < 1.1
        assert 8 <= entries["mprotect-16m"] < 10
        for name in ("pipe", "fault", "mprotect-16m"):
            assert report[name][mode]["monitor_tlb_invalidations"] < 0.01
        # One for the child's ASID. A table that lost its kind in the pool would add one.
        assert report["fork"][mode]["monitor_tlb_invalidations"] < 1.1
        assert report["fault"][mode]["median"] > report["fault"]["stock"]["median"]
