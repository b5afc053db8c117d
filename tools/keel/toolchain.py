# SPDX-License-Identifier: BSD-3-Clause
"""The arm64 cross compiler."""

import os
from functools import cache

from keel import process

CROSS_COMPILE = "aarch64-linux-gnu-"
CC = f"{CROSS_COMPILE}gcc"


@cache
def version() -> str:
    """Names the compiler and the linker, for cache keys and manifests."""
    programs = (CC, f"{CROSS_COMPILE}ld")
    return "; ".join(process.output([name, "--version"]).splitlines()[0] for name in programs)


def make_jobs() -> str:
    return f"-j{len(os.sched_getaffinity(0))}"
