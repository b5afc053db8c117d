# SPDX-License-Identifier: BSD-3-Clause
"""keel cc and keel c++: their help. keel.start runs them without parsing Clang's arguments."""

import argparse

from keel.cli import Subparsers
from keel.trellis import driver

_OPTIONS = """\
Trellis's options; the rest are Clang 14's:
  --arch arm64|armv7        the target (default: arm64); --target works too
  -fno-trellis              ignore the tags, and build an ordinary program
 when compiling:
  -ftrellis-order=FILE      the levels and their order (default: 0 < 1 < ... < 15)
  -ftrellis-malloc          malloc and new take from the current level's heap
 when linking:
  -ftrellis-report[=FILE]   list each symbol's level and the reason; --json makes that JSON
  -ftrellis-realm=NAME      whose credentials open its levels (default: the output's name)
  -ftrellis-heap=SIZE       of each level (default: 256M; 64M on armv7)
  -ftrellis-stack=SIZE      of each thread at each level (default: 1M)
  -ftrellis-threads=N       how many can be raised at once (default: 64; 32 on armv7)
"""


def register(subparsers: Subparsers) -> None:
    for name, language, variable in (("cc", "C", "CC"), ("c++", "C++", "CXX")):
        parser = subparsers.add_parser(
            name,
            help=f"compile and link {language} with Trellis levels",
            description=f"Compile and link {language} with privilege levels. Use it as {variable}.",
            epilog=_OPTIONS,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        parser.add_argument("arguments", nargs="*", metavar="ARGUMENT", help="as for a compiler")
        parser.set_defaults(handler=lambda given, name=name: driver.main(name, given.arguments))
