# SPDX-License-Identifier: BSD-3-Clause
import json

from keel.stress.runner import PARTS


def assert_every_part_passes(result):
    """Takes the outcome of `keel stress --json`. A skipped part does not count."""
    assert result.returncode == 0, result.stderr.decode(errors="replace")
    report = json.loads(result.stdout)
    assert report["cpus"] == 4
    results = {part["name"]: part["result"] for part in report["parts"]}
    assert results == dict.fromkeys([*PARTS, "health"], "pass")
