# SPDX-License-Identifier: BSD-3-Clause
"""keel build: make a board's bundle."""

import argparse
from pathlib import Path

from keel import bundle
from keel.bench import onboard
from keel.board import DEFAULT_BOARD, board_names, load_board
from keel.cli import Subparsers
from keel.errors import KeelError
from keel.images.recipe import Request, build_bundle
from keel.options import MODES, BootOptions, add_software_arguments, software_options


def register(subparsers: Subparsers) -> None:
    parser = subparsers.add_parser(
        "build",
        help="make a board's bundle",
        description="Make a folder of the images that a board boots, with a manifest of their "
        "hashes and versions. docs/boards.md has each board's options and status.",
    )
    add = parser.add_argument
    add(
        "--board",
        default=DEFAULT_BOARD,
        help=f"{', '.join(board_names())}, or a description's folder (default: %(default)s)",
    )
    add(
        "--option",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="choose among the board's variants, such as ram=4G; may be repeated",
    )
    add("-o", "--output", type=Path, metavar="DIR", help="default: build/BOARD")
    add(
        "--mode",
        choices=MODES,
        help="off is the stock kernel, for --bench to compare with (default: the board's first)",
    )
    add(
        "--bench",
        nargs="*",
        metavar="SUITE",
        help="add these suites of `keel bench`, for the board's `keel-bench` command to run "
        "(default: all but boot, which needs a bundle of its own)",
    )
    add("--test-builds", action="store_true", help="take the kernel and monitor with test code")
    add("--json", action="store_true", help="print the manifest")

    group = parser.add_argument_group("your own parts")
    add_software_arguments(group)
    files = {
        "--dtb": "this device tree in place of the board's",
        "--stock-boot": "take the device trees from this boot.img of a Samsung phone",
        "--initrd": "this initramfs in place of Keel's",
        "--bl32": "OP-TEE: tee-header_v2.bin with its two companions beside it, or tee-raw.bin",
    }
    for flag, about in files.items():
        group.add_argument(flag, type=Path, metavar="FILE", help=about)
    closed = group.add_mutually_exclusive_group().add_argument
    closed("--vendor", type=Path, metavar="DIR", help="the folder of the board's closed files")
    closed("--dummies", action="store_true", help="try the packing without them; it cannot boot")
    parser.set_defaults(handler=_build)


def _choices(given: list[str]) -> dict[str, str]:
    chosen: dict[str, str] = {}
    for text in given:
        name, equals, value = text.partition("=")
        if not equals or chosen.setdefault(name, value) != value:
            raise KeelError(f"cannot take --option {text!r}", "give each once, as NAME=VALUE")
    return chosen


def _build(arguments: argparse.Namespace) -> int:
    board = load_board(arguments.board, _choices(arguments.option))
    options = BootOptions(
        board=arguments.board,
        mode=arguments.mode or board.modes[0],
        test_kernel=arguments.test_builds,
        test_monitor=arguments.test_builds,
    )
    options, suites = software_options(options, arguments), []
    if arguments.bench is not None:
        suites = onboard.choose_suites(arguments.bench)
        options = onboard.with_arguments(options, suites)
    elif options.mode == "off":
        raise KeelError("--mode off leaves out the monitor", "give it only with --bench")
    request = Request(
        board,
        options,
        vendor=arguments.vendor,
        dummies=arguments.dummies,
        bl32=arguments.bl32,
        dtb=arguments.dtb,
        stock_boot=arguments.stock_boot,
        initrd=arguments.initrd,
        suites=suites,
    )
    folder = arguments.output or Path("build", board.name)
    made = build_bundle(request, folder)
    if arguments.json:
        print((made.folder / bundle.MANIFEST).read_text(), end="")
        return 0
    print(f"{folder}: {board.title}, {options.mode} mode. Status: {board.status}.")
    for member in made.members:
        print(f"  {member.name:<34} {member.size:>10}  {member.about}")
    for warning in made.contents.warnings:
        print(f"warning: {warning}")
    return 0
