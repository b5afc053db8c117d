# SPDX-License-Identifier: BSD-3-Clause
"""Reads /proc/keel/status as a guest has printed it."""

import re
from collections.abc import Mapping


def parse(text: str) -> dict[str, str]:
    """Every line of two words, as a key and its value."""
    return dict(re.findall(r"^(\S+) (\S+)\r?$", text, re.MULTILINE))


def faults(status: Mapping[str, str], mode: str) -> list[str]:
    """What shows that the guest did not run cleanly in `mode`."""
    if mode == "off":
        return ["a monitor is running under the stock kernel"] if "locked" in status else []
    wanted = {"mode": mode, "locked": "1", "disabled_checks": "0", "refusals": "0"}
    return [
        f"the monitor's status has {key} {status.get(key, 'missing')}, not {value}"
        for key, value in wanted.items()
        if status.get(key) != value
    ]
