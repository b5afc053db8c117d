# SPDX-License-Identifier: BSD-3-Clause
"""The keel command: finds the subcommands and reports their failures."""

import argparse
import importlib
import os
import pkgutil
import signal
import sys
from collections.abc import Sequence
from types import FrameType
from typing import TYPE_CHECKING, NoReturn, TypeAlias

from keel import __version__, commands
from keel.errors import KeelError

if TYPE_CHECKING:
    Subparsers: TypeAlias = argparse._SubParsersAction[argparse.ArgumentParser]
else:
    Subparsers = argparse._SubParsersAction

USAGE_STATUS = 2


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(USAGE_STATUS, f"keel: error: {message}\nremedy: see `{self.prog} --help`\n")


def build_parser() -> argparse.ArgumentParser:
    parser: argparse.ArgumentParser = _Parser(
        prog="keel", description="Build, boot and examine Keel, a security monitor under Linux."
    )
    parser.add_argument("--version", action="version", version=f"keel {__version__}")
    parser.set_defaults(error_status=1)
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in pkgutil.iter_modules(commands.__path__):
        importlib.import_module(f"{commands.__name__}.{module.name}").register(subparsers)
    return parser


def _unwind(number: int, _frame: FrameType | None) -> NoReturn:
    """Exit by an exception, so that children are stopped and partial files removed."""
    raise SystemExit(128 + number)


def main(argv: Sequence[str] | None = None) -> int:
    arguments = build_parser().parse_args(argv)
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, _unwind)
    try:
        status: int = arguments.handler(arguments)
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        print("keel: interrupted", file=sys.stderr)
        return 128 + signal.SIGINT
    except BrokenPipeError:
        # The reader has gone, as `head` does. Spare Python its last flush.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except KeelError as error:
        failure = error
    except OSError as error:
        failure = KeelError(str(error), "check the path, its permissions and the free disk space")
    print(f"keel: error: {failure}", file=sys.stderr)
    return int(arguments.error_status)
