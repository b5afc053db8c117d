# SPDX-License-Identifier: BSD-3-Clause
"""One boot for many tests: runs named shell commands, and keeps each one's status and output."""

import re

from keel.guest import run_guest


def run_steps(options, steps):
    """The console, and the results by name."""
    script = "".join(
        f"echo '@@ {name}'; ({step}) 2>&1; echo \"@@ $?\"\n" for name, step in steps.items()
    )
    result = run_guest(options, ["sh", "-c", script])
    found = re.findall(r"^@@ (\w+)\n(.*?)@@ (\d+)$", result.stdout.decode(), re.M | re.S)
    return result.console, {name: (int(status), output) for name, output, status in found}


def output_of(guest, name):
    status, output = guest[1][name]
    assert status == 0, output
    return output
