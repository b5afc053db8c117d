# SPDX-License-Identifier: BSD-3-Clause
"""Makes a release bundle for each variant of each board. `make dist` runs it."""

import argparse
import itertools
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from keel.board import Board, board_names, find_board, load_board, offered_options
from keel.errors import KeelError
from keel.images.recipe import Request, build_bundle
from keel.images.vendor import find_vendor_files
from keel.options import BootOptions

STOCK_BOOT = "boot.img"


def variants() -> Iterator[tuple[str, Board]]:
    """With names such as hikey960-ram-4G-revision-2."""
    for name in board_names():
        offered = offered_options(find_board(name))
        for values in itertools.product(*offered.values()):
            chosen = dict(zip(offered, values, strict=True))
            yield "-".join([name, *itertools.chain(*chosen.items())]), load_board(name, chosen)


def plan(vendor: Path | None) -> tuple[dict[str, Request], dict[str, str]]:
    """What can be made, and why each of the others cannot. It builds nothing."""
    if vendor and not vendor.is_dir():
        raise KeelError(f"VENDOR={vendor} is not a folder", "check the path, or leave it out")
    requests, left_out = {}, {}
    root = vendor or Path("VENDOR")
    for name, board in variants():
        closed = root / board.name if board.vendor else None
        stock_boot = root / name / STOCK_BOOT if board.samsung and not board.tree else None
        if closed and not (vendor and closed.exists()):
            files = " and ".join(file.name for file in board.vendor)
            left_out[name] = f"it needs closed files that Keel may not ship: {files}, in {closed}/"
        elif stock_boot and not (vendor and stock_boot.exists()):
            left_out[name] = f"it needs the device trees of the phone's own {stock_boot}"
        else:
            find_vendor_files(board, closed)
            options = BootOptions(
                board=board.name, mode=board.modes[0], test_kernel=False, test_monitor=False
            )
            requests[name] = Request(board, options, vendor=closed, stock_boot=stock_boot)
    return requests, left_out


def make_bundles(folder: Path, vendor: Path | None) -> None:
    requests, left_out = plan(vendor)
    for name, request in requests.items():
        contents = build_bundle(request, folder / name).contents
        print(f"{folder / name}: {contents.mode} mode. Status: {contents.status}.", flush=True)
        for warning in contents.warnings:
            print(f"  warning: {warning}")
    for name, reason in left_out.items():
        stale = f"; {folder / name} is from an earlier run" if (folder / name).exists() else ""
        print(f"left out {name}: {reason}{stale}")
    if left_out:
        print("Give those with `make dist VENDOR=DIR`; docs/boards.md says where they are.")


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--vendor", type=Path)
    arguments = parser.parse_args(argv)
    try:
        make_bundles(arguments.folder, arguments.vendor)
    except (KeelError, OSError) as error:
        print(f"keel: error: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
