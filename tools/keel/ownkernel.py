# SPDX-License-Identifier: BSD-3-Clause
"""Kernels that their owner has built, and the stock kernel that each is held against."""

import argparse
import re
from dataclasses import replace
from pathlib import Path

from keel.errors import KeelError
from keel.kernel import Variant, build_kernel
from keel.options import BootOptions

BUILT_SERIES = "6.1"  # of the kernels that Keel builds

_BANNER = re.compile(rb"Linux version (\d+\.\d+[!-~]*) \(")


def add_stock_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--stock-kernel",
        type=Path,
        metavar="FILE",
        help="compare --kernel with this Image: the same tree and options, without CONFIG_KEEL",
    )


def release(image: Path) -> str:
    """As `uname -r` gives it."""
    try:
        banner = _BANNER.search(image.read_bytes())
    except OSError as error:
        raise KeelError(
            f"cannot read {image}: {error.strerror}", "name a kernel's Image"
        ) from error
    if not banner:
        raise KeelError(f"{image} names no Linux release", "give the uncompressed Image")
    return banner[1].decode()


def series(image: Path | None) -> str:
    """Such as "4.9". None stands for a kernel that Keel builds."""
    return ".".join(re.findall(r"\d+", release(image))[:2]) if image else BUILT_SERIES


def as_stock(options: BootOptions) -> BootOptions:
    """The same boot with no monitor, on a kernel of the same series."""
    if options.mode == "off":
        return replace(options, kernel=options.kernel or options.stock_kernel)
    own, stock = series(options.kernel), series(options.stock_kernel)
    if own != stock:
        raise KeelError(
            f"a Linux {own} kernel cannot be held against a stock Linux {stock}",
            "build one tree with CONFIG_KEEL and without, and give them as --kernel and "
            "--stock-kernel",
        )
    return replace(options, mode="off", kernel=options.stock_kernel, disabled_checks=())


def stock_image(options: BootOptions) -> Path:
    variant = Variant(False, options.test_kernel, options.architecture)
    return as_stock(options).kernel or build_kernel(variant).image
