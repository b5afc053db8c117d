# SPDX-License-Identifier: BSD-3-Clause
"""The parts of `make mutate`, on a program small enough to work out by hand."""

import os
import subprocess
from fnmatch import fnmatch

import pytest

from keel import monitor, process
from keel.paths import SOURCE_ROOT
from mutation import checks, survivors, syntax, tree
from mutation.cases import Board

PROGRAM = b"""
#include <stdbool.h>
#include <stdlib.h>
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define LIMIT(bits) (1 << (bits))
enum keel_status { KEEL_OK, KEEL_BAD };

static void flush_tlb(void) {}
static bool fits(int size) { return size > 0 && size < LIMIT(4); }

static enum keel_status judge(int size, int kind)
{
	if (!LIKELY(fits(size)) || (kind > 1 && kind < 4))
		return KEEL_BAD;
	flush_tlb();
	return KEEL_OK;
}

int main(int argc, char **argv) { return judge(atoi(argv[1]), atoi(argv[argc - 1])); }
"""


@pytest.fixture(scope="module")
def found(tmp_path_factory):
    source = tmp_path_factory.mktemp("mutation").resolve() / "program.c"
    source.write_bytes(syntax.without_hints(PROGRAM))
    return checks.find(syntax.functions({source: []}, [source]), ["KEEL_BAD"])


def test_each_operand_is_forced_the_way_that_refuses_less(found):
    assert [(check.node.text, check.change.value) for check in found] == [
        ("size > 0", "true"),
        ("size < LIMIT(4)", "true"),
        ("fits(size)", "true"),
        ("kind > 1 && kind < 4", "false"),
        ("flush_tlb()", "skipped"),
    ]


def test_one_build_holds_every_mutant_and_tells_which_would_differ(found, tmp_path):
    text = tree.with_mutants(syntax.without_hints(PROGRAM), enumerate(found, 1))
    (tmp_path / "all.c").write_bytes(text.replace(b"enum", tree.RUNTIME.read_bytes() + b"enum", 1))
    process.output(["gcc", tmp_path / "all.c", "-o", tmp_path / "all"])
    board = Board(tmp_path / "board")

    def is_refused(number, *arguments):
        board.choose(number)
        settings = os.environ | {"KEEL_MUTATION": str(board.path)}
        return subprocess.run([tmp_path / "all", *arguments], env=settings, check=False).returncode

    assert [is_refused(number, "16", "0") for number in range(6)] == [1, 1, 0, 0, 1, 1]
    assert board.would_differ() == {2, 3}
    assert [is_refused(number, "1", "2") for number in range(6)] == [1, 1, 1, 1, 0, 1]
    assert board.would_differ() == {4}


def test_the_survivors_must_be_just_those_that_are_listed():
    names = ["caught", "excused", "survivor", "wrongly excused"]
    mutants = [tree.Mutant(number, name, 7, 2) for number, name in enumerate(names)]
    catchers = dict(zip(mutants, ["a test", None, None, "a test"], strict=True))
    listed = dict.fromkeys(["excused", "wrongly excused", "gone"], "equivalent")
    assert list(survivors.faults(mutants, catchers, listed)) == [
        "listed, but no longer a mutant: gone",
        "survived, at line 7: survivor",
        "listed, but caught by a test: wrongly excused",
    ]
    assert survivors.table(catchers, listed).split()[-12:-6] == ["R2", "4", "2", "1", "0", "1"]


def test_a_listed_mutant_needs_a_reason(tmp_path):
    assert survivors.read()
    (tmp_path / "list.toml").write_text('version = 1\n[[equivalent]]\nmutants = ["a"]')
    with pytest.raises(ValueError, match="with a `why`: a"):
        survivors.read(tmp_path / "list.toml")


def test_every_portable_source_is_mutated():
    folders = [(SOURCE_ROOT / "monitor" / name).resolve() for name in monitor.PORTABLE]
    paths = [
        str(path.relative_to(SOURCE_ROOT)) for folder in folders for path in folder.glob("*.c")
    ]
    assert [path for path in paths if not any(fnmatch(path, p) for p in tree.SOURCES)] == []
