# SPDX-License-Identifier: BSD-3-Clause
import json

from keel.stress.runner import PARTS
from targets import ARMV7_BOARD


def assert_every_part_passes(result):
    """Takes the outcome of `keel stress --json`. Only a part that the board lacks may skip."""
    assert result.returncode == 0, result.stderr.decode(errors="replace")
    report = json.loads(result.stdout)
    assert report["cpus"] == 4
    results = {part["name"]: part["result"] for part in report["parts"]}
    no_optee = {"xtest": "skip"} if report["board"] == ARMV7_BOARD else {}
    assert results == dict.fromkeys([*PARTS, "health"], "pass") | no_optee
