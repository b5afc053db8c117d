# SPDX-License-Identifier: BSD-3-Clause
"""keel example: build a program that has Trellis levels."""

import argparse
import shutil
from pathlib import Path

from keel.architecture import ARCHITECTURES, ARM64
from keel.cli import Subparsers
from keel.trellis.examples import EXAMPLES


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "example",
        help="build a Trellis example",
        description="Build a shop's till with three roles, or Debian's Lua with levels on what "
        "reaches files and the system. The report of its levels is written beside it.",
    )
    add = parser.add_argument
    add("name", choices=EXAMPLES)
    add("--arch", choices=ARCHITECTURES, default=ARM64.name, help="default: %(default)s")
    add("--plain", action="store_true", help="build it without Trellis")
    add("-o", "--output", type=Path, metavar="FILE", help="default: its name, in this folder")
    parser.set_defaults(handler=_example)


def _example(arguments: argparse.Namespace) -> int:
    built = EXAMPLES[arguments.name](ARCHITECTURES[arguments.arch], not arguments.plain)
    output = shutil.copy(built, arguments.output or arguments.name)
    print(output)
    if not arguments.plain:
        print(shutil.copy(f"{built}.levels", f"{output}.levels"))
    return 0
