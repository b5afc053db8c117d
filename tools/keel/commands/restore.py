# SPDX-License-Identifier: BSD-3-Clause
"""keel restore: write a saved or factory set to a device."""

import argparse
from pathlib import Path

from keel import board, bundle
from keel.cli import Subparsers
from keel.errors import KeelError
from keel.flash import command, job, plan


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "restore",
        help="write a saved or factory set to a device",
        description="Go back, with the checks of `keel flash`. FOLDER is a set that `keel flash` "
        "saved, or an earlier bundle. With --board it holds your own copies, named PARTITION.img, "
        "and with --factory too, the vendor's files.",
    )
    parser.add_argument("folder", metavar="FOLDER", type=Path)
    parser.add_argument("--board", metavar="BOARD", help="whose loose images FOLDER holds")
    parser.add_argument("--factory", action="store_true", help="FOLDER has the vendor's files")
    command.add_options(parser)
    parser.set_defaults(handler=_restore)


def _restore(arguments: argparse.Namespace) -> int:
    return command.carry_out(_job(arguments), arguments)


def _job(arguments: argparse.Namespace) -> job.Job:
    folder, choices = arguments.folder, command.choices(arguments)
    if not folder.is_dir():
        raise KeelError(f"{folder} is not a folder", "name the folder that holds the images")
    if (folder / bundle.MANIFEST).exists() and not arguments.factory:
        saved = bundle.read_bundle(folder)
        if arguments.board not in (None, saved.contents.board):
            raise KeelError(
                f"{folder} is for {saved.contents.board}, not {arguments.board}",
                "name that board's set",
            )
        return job.from_bundle(saved, choices)
    if not arguments.board:
        raise KeelError(f"nothing in {folder} says which board it is for", "give --board")
    if choices.partition or choices.probe:
        raise KeelError("--partition and --probe are for bundles", "leave them out")
    path = board.find_board(arguments.board).with_name(plan.FILE)
    name = path.absolute().parent.name
    if not path.is_file():
        raise KeelError(f"{name} has no {plan.FILE}, so Keel cannot write it", "correct --board")
    make = job.from_factory if arguments.factory else job.from_dumps
    return make(name, plan.read_plan(path), folder, choices)
