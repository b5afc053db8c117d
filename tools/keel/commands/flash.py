# SPDX-License-Identifier: BSD-3-Clause
"""keel flash: write a bundle to a device."""

import argparse
from pathlib import Path

from keel.bundle import read_bundle
from keel.cli import Subparsers
from keel.flash import command, job


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "flash",
        help="write a bundle to a board, a phone or QEMU's images",
        description="Write a bundle. Every hash, the device's identity and its partitions are "
        "checked before the first write.",
    )
    parser.add_argument("bundle", metavar="BUNDLE", type=Path, help="made by `keel build`")
    command.add_options(parser)
    parser.set_defaults(handler=_flash)


def _flash(arguments: argparse.Namespace) -> int:
    bundle = read_bundle(arguments.bundle)
    return command.carry_out(job.from_bundle(bundle, command.choices(arguments)), arguments)
