# SPDX-License-Identifier: BSD-3-Clause
"""The host's tests, run in the mutated tree with one mutant chosen, or none."""

import math
import mmap
import os
import struct
import sys
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path

from keel import cache, process
from keel.errors import KeelError, quote_tail
from mutation.server import PASSED, SKIPPED

MODULES = [
    "tests/host/test_monitor.py",
    "tests/host/test_selinux.py",
    "tests/host/test_levels_monitor.py",
    "tests/host/test_vault.py",
    "tests/host/test_arch.py",
    "tests/host/test_code_monitor.py",
    "tests/host/test_policy_edges.py",
    "tests/host/test_policy_module_edges.py",
    "tests/host/test_policy_modules.py",
    "tests/host/test_policy_query.py",
    "tests/host/test_scanner.py",
    "tests/host/test_scanner_armv7.py",
    "tests/guest/test_policy_oracles.py",
]
# These only cost time: a build for ThreadSanitizer, or more of what another test does already.
LEFT_OUT = [
    "data_race",
    "hostile_cpus",
    *(f"random_calls_keep_the_rules_{stream}" for stream in (1, 2, 3)),
    *(f"libsepol[{policy}]" for policy in ("android-9", "debian", "generated")),
    "test_audit",
    "test_the_comparison",
]
SLOWDOWN = 4  # beyond this, in whole seconds of CPU time, a test has hung


class Board:
    """runtime.h's struct mutation_board."""

    SIZE = 1 << 16
    HAS_THREADS, WOULD_DIFFER = 4, 5

    def __init__(self, path):
        self.path = path
        with path.open("w+b") as file:
            file.truncate(self.SIZE)
            self._bytes = mmap.mmap(file.fileno(), self.SIZE)

    def choose(self, number):
        self._bytes[:] = struct.pack("=I", number).ljust(self.SIZE, b"\0")

    def has_threads(self):
        return bool(self._bytes[self.HAS_THREADS])

    def would_differ(self):
        marks = self._bytes[self.WOULD_DIFFER :].rstrip(b"\0")
        return frozenset(number for number, mark in enumerate(marks) if mark)


@dataclass(eq=False)
class Case:
    module: str
    name: str
    server: Connection
    board: Board
    log: Path
    seconds: float = 0
    mutants: frozenset = frozenset()  # the others would change nothing in this test

    def __str__(self):
        return f"{self.module}::{self.name}"

    def run(self, number, limit):
        self.board.choose(number)
        self.server.send((self.name, limit))
        return self.server.recv()

    def must_pass(self):
        """With no mutant chosen. Notes the test's cost, and which mutants it could catch."""
        outcome, self.seconds = self.run(0, None)
        if outcome not in (PASSED, SKIPPED):
            raise _failure(f"{self} fails", self.log)
        # What threads catch depends on the scheduler.
        counts = outcome == PASSED and not self.board.has_threads()
        self.mutants = self.board.would_differ() if counts else frozenset()

    def catch(self, number, patience=1):
        """None if the test still passes."""
        limit = patience * math.ceil(self.seconds * SLOWDOWN + 0.5)
        outcome, seconds = self.run(number, limit)
        return None if outcome in (PASSED, SKIPPED) else Catch(self, hung=seconds > 0.9 * limit)


@dataclass(frozen=True)
class Catch:
    case: Case
    hung: bool

    def __str__(self):
        return f"{self.case}, which {'hangs' if self.hung else 'fails'}"


def _failure(what, log):
    tail = quote_tail(log.read_text(errors="replace"), 40)
    return KeelError(f"{what} with no mutant chosen; {log} ends:{tail}", "make that test pass")


@contextmanager
def _served(root, module, selection, board):
    ours, theirs = Pipe()
    options = ["-p", "mutation.server", "-p", "no:cacheprovider", "-p", "no:faulthandler", "-qs"]
    options += ["--basetemp", root.parent / f"files-{os.path.basename(module)}", "-k", selection]
    settings = {"KEEL_MUTATION": str(board.path), "PYTHONPATH": f"{root}/tools:{root}/tests"}
    log = root.parent / f"{os.path.basename(module)}.log"
    with (
        log.open("wb") as output,
        process.child(
            [sys.executable, "-m", "pytest", *options, module],
            stdin=theirs.fileno(),
            stdout=output,
            stderr=output,
            cwd=root,
            env=os.environ | settings,
        ) as server,
    ):
        theirs.close()
        board.choose(0)
        try:
            names = ours.recv()
        except EOFError:
            raise _failure(f"{module} cannot be set up", log) from None
        cases = [Case(module, name, ours, board, log) for name in names]
        for case in cases:
            case.must_pass()
        yield [case for case in cases if case.mutants]
        with suppress(OSError):
            ours.send(None)
            server.wait()


@contextmanager
def cheapest_first(root, modules, selection=None):
    """Every case has passed unmutated. A failure to build is an error here, never a catch."""
    board = Board(root.parent / "board")
    selection = f"not ({' or '.join(LEFT_OUT)})" + (f" and ({selection})" if selection else "")
    with ExitStack() as servers:
        found = []
        for module in modules:
            cache.progress(f"running {module} with no mutant chosen")
            found += servers.enter_context(_served(root, module, selection, board))
        yield sorted(found, key=lambda case: case.seconds)
