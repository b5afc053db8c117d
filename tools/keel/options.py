# SPDX-License-Identifier: BSD-3-Clause
"""What to boot and on what machine, as a value and as command-line flags."""

import argparse
import math
import re
from dataclasses import dataclass, replace
from pathlib import Path

from keel import keys
from keel.architecture import ARMV7, Architecture
from keel.board import DEFAULT_BOARD, load_board
from keel.errors import KeelError
from keel.initramfs import GuestFile
from keel.rootfs import POLICY_SOURCES

MODES = ("el2", "el1", "off")
HYPERVISORS = {"xen": "Xen", "pkvm": "pKVM"}
AUTHORITIES = ("optee", "pam")
MAX_CPUS = 8
MIN_MEMORY_MIB = 256
MAX_MEMORY_MIB = 64 * 1024
MAX_APPEND = 1536  # with Keel's own arguments, within the longest command line of any architecture
DEFAULT_TIMEOUT = 600.0


@dataclass(frozen=True)
class BootOptions:
    board: str = DEFAULT_BOARD
    board_options: tuple[tuple[str, str], ...] = ()
    mode: str = "el2"
    cpus: int = 4
    memory_mib: int = 1024
    firmware: str = "chain"  # or "none"
    entry: str | None = None  # "el2" or "el1"; by default what the other options imply
    under: str | None = None  # one of HYPERVISORS
    icount: bool = False
    seed: int = 1  # of the guest's randomness, with icount
    gdb: bool = False  # start paused, with no time limit
    timeout: float = DEFAULT_TIMEOUT  # seconds from power-on to the command's end; 0 for none
    kernel: Path | None = None  # an Image to boot in place of the one that Keel builds
    stock_kernel: Path | None = None  # and the one that comparisons boot in place of stock
    append: str = ""
    policy: Path | None = POLICY_SOURCES  # an image, or a folder of CIL
    policy_key: Path | None = None  # checks updates; by default the development key
    modules: tuple[Path, ...] = ()  # kernel modules for the manifest to list
    module_key: Path | None = None  # checks the others; see kmod.listing.key()
    authority: str | None = None  # for levels; by default OP-TEE where there is one
    verified_boot: bool = False
    keys: Path | None = None  # from `keel keys make`; by default the development keys
    files: tuple[GuestFile, ...] = ()
    layers: tuple[Path, ...] = ()  # more cpio archives, such as rootfs.xtest_layer()
    test_kernel: bool = True
    test_monitor: bool = True
    disabled_checks: tuple[str, ...] = ()  # in a test monitor
    unbatched: bool = False  # for benchmarks: an entry and a flush for each update

    def __post_init__(self) -> None:
        choices = {
            "mode": MODES,
            "firmware": ("chain", "none"),
            "entry": (None, "el2", "el1"),
            "under": (None, *HYPERVISORS),
            "authority": (None, *AUTHORITIES),
        }
        for name, allowed in choices.items():
            if getattr(self, name) not in allowed:
                names = ", ".join(filter(None, allowed))
                raise KeelError(
                    f"there is no {name} {getattr(self, name)!r}", f"use one of {names}"
                )
        if not 1 <= self.cpus <= MAX_CPUS:
            raise KeelError(f"cannot boot {self.cpus} CPUs", f"give --cpus 1 to {MAX_CPUS}")
        if not MIN_MEMORY_MIB <= self.memory_mib <= MAX_MEMORY_MIB:
            raise KeelError(
                f"cannot boot with {self.memory_mib} MiB of RAM",
                f"give --memory {MIN_MEMORY_MIB}M to {MAX_MEMORY_MIB // 1024}G",
            )
        if not 0 <= self.timeout < math.inf:
            raise KeelError(f"{self.timeout} is not a time limit", "give seconds, or 0 for none")
        if len(self.append) > MAX_APPEND or not (
            self.append.isascii() and self.append.isprintable()
        ):
            raise KeelError(
                "the kernel cannot take these arguments",
                f"give --append one line of at most {MAX_APPEND} ASCII characters",
            )
        if self.under == "pkvm" and self.mode != "off":
            raise KeelError("pKVM is a part of the stock kernel", "give --mode off")
        if self.under and self.mode == "el2":
            raise KeelError("Xen occupies EL2", "with --under xen, give --mode el1 or --mode off")
        if self.under and self.entry == "el1":
            raise KeelError(
                f"{HYPERVISORS[self.under]} needs a machine with EL2", "leave out --entry el1"
            )
        if self.disabled_checks and (self.mode == "off" or not self.test_monitor):
            raise KeelError("only a test monitor can disable checks", "use --mode el2 or el1")

    @property
    def architecture(self) -> Architecture:
        return load_board(self.board).architecture

    @property
    def has_el2(self) -> bool:
        if self.entry:
            return self.entry == "el2"
        return bool(self.under) or self.firmware == "chain" or self.mode != "el1"


def _mebibytes(text: str) -> int:
    match = re.fullmatch(r"([0-9]{1,9})(?:([MG])(?:i?B)?)?", text, re.IGNORECASE)
    if not match:
        raise argparse.ArgumentTypeError(f"{text!r} is not a size such as 768M or 2G")
    return int(match[1]) * (1024 if match[2] in ("G", "g") else 1)


def add_software_arguments(group: argparse._ArgumentGroup) -> None:
    """What a boot and a bundle both take."""
    defaults, add = BootOptions(), group.add_argument
    add("--kernel", type=Path, metavar="FILE", help="boot this uncompressed Image")
    add(
        "--policy",
        default=defaults.policy,
        metavar="POLICY",
        help="enforce this image from `keel policy compile`, or this folder of CIL; "
        "none loads no policy (default: the guest's own)",
    )
    add(
        "--policy-key",
        type=Path,
        metavar="PEM",
        help="accept policy updates signed with this P-256 key (default: the development key)",
    )
    add(
        "--module",
        action="append",
        default=[],
        type=Path,
        metavar="FILE",
        help="list this kernel module in the manifest, and put it in /lib/modules; may be repeated",
    )
    add(
        "--module-key",
        type=Path,
        metavar="PEM",
        help="admit kernel modules signed with this P-256 key (default: the development key in "
        "a test build, and none in a release)",
    )
    add(
        "--keys",
        type=Path,
        metavar="FOLDER",
        help="trust the keys from `keel keys make`, for policy updates, modules and "
        "--verified-boot (default: the development keys)",
    )
    add(
        "--authority",
        choices=AUTHORITIES,
        help="who checks credentials for Trellis levels (default: optee if the board, the "
        "firmware and the kernel have it, otherwise pam)",
    )
    add("--append", action="append", default=[], metavar="ARGS", help="more kernel arguments")
    add(
        "--add",
        action="append",
        default=[],
        metavar="FILE[:DEST]",
        help="put a file or directory in the guest, by default in /; may be repeated",
    )


def add_boot_arguments(parser: argparse.ArgumentParser) -> None:
    defaults = BootOptions()
    group = parser.add_argument_group("what to boot")
    add = group.add_argument
    add(
        "--board",
        default=defaults.board,
        help="a name, or the folder of a description (default: %(default)s)",
    )
    add(
        "--mode",
        choices=MODES,
        help="where the monitor runs; off is the stock kernel alone (default: the board's first)",
    )
    add("--release", action="store_true", help="leave the test code out of kernel and monitor")
    add_software_arguments(group)

    add = parser.add_argument_group("the machine").add_argument
    add(
        "--cpus",
        type=int,
        metavar="N",
        help=f"default: {defaults.cpus}, or all that the board has; with --icount, 1",
    )
    add(
        "--memory",
        type=_mebibytes,
        default=defaults.memory_mib,
        metavar="SIZE",
        help="the guest's RAM, in MiB or with M or G (default: %(default)s)",
    )
    add(
        "--firmware",
        choices=("chain", "none"),
        default=defaults.firmware,
        help="TF-A and U-Boot, or a machine with no secure world (default: %(default)s)",
    )
    add(
        "--entry",
        choices=("el2", "el1"),
        help="the level at which the image is entered; el1 removes EL2 "
        "(default: el1 for --mode el1 --firmware none, otherwise el2)",
    )
    add(
        "--verified-boot",
        action="store_true",
        help="have TF-A verify the firmware, and U-Boot the image, tree, arguments and files",
    )
    add("--under", choices=("xen",), help="run as a guest of this hypervisor")
    add("--icount", action="store_true", help="make a guest nanosecond one instruction")
    add("--gdb", action="store_true", help="start paused and wait for gdb, with no time limit")
    add(
        "--timeout",
        type=float,
        default=defaults.timeout,
        metavar="SECONDS",
        help="limit on the boot and the command together; 0 for none (default: %(default)g)",
    )


def boot_options(arguments: argparse.Namespace) -> BootOptions:
    """The options that `add_boot_arguments` parsed."""
    board = load_board(arguments.board)
    usual_cpus = 1 if arguments.icount else min(BootOptions.cpus, len(board.cpus))
    if arguments.icount and board.architecture is ARMV7 and (arguments.cpus or 1) > 1:
        raise KeelError(
            "with --icount, QEMU starves a second ARMv7 CPU, and Linux waits for it for ever",
            "give --cpus 1, or leave out --icount",
        )
    options = BootOptions(
        board=arguments.board,
        mode=arguments.mode or board.modes[0],
        cpus=usual_cpus if arguments.cpus is None else arguments.cpus,
        memory_mib=arguments.memory,
        firmware=arguments.firmware,
        entry=arguments.entry,
        under=arguments.under,
        verified_boot=arguments.verified_boot,
        icount=arguments.icount,
        gdb=arguments.gdb,
        timeout=arguments.timeout,
        test_kernel=not arguments.release,
        test_monitor=not arguments.release,
    )
    return software_options(options, arguments)


def software_options(options: BootOptions, arguments: argparse.Namespace) -> BootOptions:
    """Adds what `add_software_arguments` parsed."""
    return replace(
        options,
        kernel=arguments.kernel,
        stock_kernel=getattr(arguments, "stock_kernel", None),
        append=" ".join(arguments.append),
        policy=None if arguments.policy == "none" else Path(arguments.policy),
        policy_key=arguments.policy_key or (arguments.keys and keys.find("policy", arguments.keys)),
        modules=tuple(arguments.module),
        module_key=arguments.module_key or (arguments.keys and keys.find("module", arguments.keys)),
        keys=arguments.keys,
        authority=arguments.authority,
        files=tuple(map(GuestFile.parse, arguments.add)),
    )
