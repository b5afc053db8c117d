# SPDX-License-Identifier: BSD-3-Clause
"""clang-tidy on the Trellis plugin, whose headers make it too slow for tests/lint."""

import subprocess

import pytest

from keel.trellis import toolchain

# LLVM's own headers defeat the analyser; scopes nest; and plain records have public members.
LEFT_OUT = "-clang-analyzer-*,-misc-no-recursion,-misc-non-private-member-variables-in-classes"


@pytest.mark.parametrize("source", sorted(toolchain.PLUGIN.glob("*.cpp")), ids=lambda it: it.name)
def test_clang_tidy(source):
    command = ["clang-tidy", "--quiet", f"--checks={LEFT_OUT}", source, "--"]
    result = subprocess.run(
        [*command, *toolchain.PLUGIN_FLAGS], capture_output=True, text=True, check=False
    )
    assert result.returncode == 0, result.stdout
