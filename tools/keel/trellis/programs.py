# SPDX-License-Identifier: BSD-3-Clause
"""keel cc as a step of a cached build."""

import sys
from pathlib import Path

from keel import cache
from keel.architecture import Architecture
from keel.trellis import toolchain

_HERE = Path(__file__).parent


def command(architecture: Architecture, language: str = "cc") -> list[str]:
    """The start of a command line. It names the cache, as a build has a bare environment."""
    toolchain.tools(architecture)
    keel = [sys.executable, "-S", str(_HERE.parent / "start.py")]
    return ["env", f"KEEL_CACHE={cache.root()}", *keel, language, f"--arch={architecture}"]


def inputs(architecture: Architecture) -> list[cache.Input]:
    """What decides its output, but for the arguments and the sources."""
    return [architecture.name, _HERE, *toolchain.inputs()]
