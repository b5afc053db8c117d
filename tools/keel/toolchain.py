# SPDX-License-Identifier: BSD-3-Clause
"""The cross compilers."""

import os
from functools import cache

from keel import process

# On ARMv7 too, so that large files and dates after 2038 work.
WIDE_TYPES = ("-D_FILE_OFFSET_BITS=64", "-D_TIME_BITS=64")


@cache
def version(cross_compile: str) -> str:
    """Names the compiler and the linker, for cache keys and manifests."""
    programs = (f"{cross_compile}gcc", f"{cross_compile}ld")
    return "; ".join(process.output([name, "--version"]).splitlines()[0] for name in programs)


def make_jobs() -> str:
    return f"-j{len(os.sched_getaffinity(0))}"
