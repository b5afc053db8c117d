# SPDX-License-Identifier: BSD-3-Clause
"""Anchored edits: where each kind lands, that it can be undone, and what a mistake is told."""

import random
import subprocess

import pytest

from keel import anchors
from keel.anchors import Edit
from keel.errors import KeelError

C_FILE = """\
int target(int x);
static int not_target(int x)
{
	return old(x);
}
\f
static int
other(void) { return target(1); }

static inline int target(int x,
	int y)
{
	int z = old(x);
	return z + y;
}
int last = old(0);
"""
ASSEMBLY = (
    "SYM_FUNC_START(first)\n\tmsr a\nSYM_FUNC_END(first)\nENTRY(second)\n\tmsr b\nENDPROC(second)\n"
)


def edit(file="a.c", **keys):
    return Edit(file=file, why="a test", **keys)


def attached(text, *edits):
    result, missing = anchors.attach(text, edits)
    assert missing == []
    return result


def preprocessed(text, *options):
    command = ["gcc", "-E", "-P", "-xc", *options, "-"]
    result = subprocess.run(command, input=text, capture_output=True, text=True, check=True)
    return " ".join(result.stdout.split())


@pytest.mark.parametrize(
    ("keys", "old", "new"),
    [
        ({"within": "target", "swap": {"old": "new"}}, "z = old(x)", "z = new(x)"),
        ({"at": "^int last", "swap": {"old": "new"}}, "old(0)", "new(0)"),
        ({"within": "target", "at": "old", "before": "a;\nb;"}, "int z", "a; b; int z"),
        ({"within": "target", "at": "old", "after": "a;"}, "return z", "a; return z"),
        ({"within": "target", "at": "return", "instead": "a;"}, "return z + y;", "a;"),
        ({"within": "target", "at": "return", "instead": ""}, "return z + y; ", ""),
        (
            {"within": "not_target", "prologue": "a;"},
            "{ return old(x); }",
            "{ a; { return old(x); } }",
        ),
        ({"append": "int end;"}, "old(0);", "old(0); int end;"),
    ],
    ids=lambda value: "+".join(value) if isinstance(value, dict) else "",
)
def test_an_edit_changes_only_its_place_and_only_under_its_guard(keys, old, new):
    result, original = attached(C_FILE, edit(**keys)), preprocessed(C_FILE)
    assert original.count(old) == 1
    assert preprocessed(result, "-DCONFIG_KEEL") == original.replace(old, new)
    assert preprocessed(result) == original


def test_a_swap_gives_back_the_macro_that_it_hid():
    text = "#define old(x) was(x)\n" + C_FILE
    result = attached(text, edit(within="target", swap={"old": "new"}, guard="OTHER"))
    assert preprocessed(result, "-DOTHER") == preprocessed(text).replace("z = was", "z = new")


def test_every_match_is_edited():
    result = attached(C_FILE, edit(at=r"\bold\(", swap={"old": "new"}))
    assert preprocessed(result, "-DCONFIG_KEEL") == preprocessed(C_FILE).replace("old", "new")


@pytest.mark.parametrize(("name", "line"), [("first", "msr a"), ("second", "msr b")])
def test_assembly_functions_are_found_in_both_styles(name, line):
    result = attached(ASSEMBLY, edit("a.S", within=name, at="msr", instead="nop"))
    assert preprocessed(result, "-DCONFIG_KEEL") == preprocessed(ASSEMBLY).replace(line, "nop")


def test_a_makefile_gets_its_own_kind_of_comment_and_no_guard():
    assert attached("a\n", edit("Kbuild", append="b")) == "a\nb # keel hook\n"


@pytest.mark.parametrize(
    ("text", "keys"),
    [
        (C_FILE, {"within": "absent", "prologue": "a;"}),
        (C_FILE, {"within": "arget", "prologue": "a;"}),
        (C_FILE, {"within": "old", "prologue": "a;"}),
        (C_FILE, {"within": "not_target", "at": "int z", "before": "a;"}),
        (C_FILE, {"within": "target", "swap": {"old": "new", "absent": "new"}}),
        (C_FILE, {"within": "target", "swap": {"ol": "new"}}),
        ("int target(void);\nstruct a\n{\n};\n", {"within": "target", "prologue": "a;"}),
        ("no line end", {"append": "a"}),
        ("", {"append": "a"}),
    ],
)
def test_a_missing_anchor_is_reported(text, keys):
    assert anchors.attach(text, [edit(**keys)]) == (text, [edit(**keys)])


def test_an_anchor_never_matches_what_another_edit_added():
    edits = [edit(append="int added;"), edit(at="added", before="a;")]
    once, missing = anchors.attach(C_FILE, edits)
    assert missing == edits[1:]
    assert anchors.attach(once, edits) == (once, missing)


def test_any_edits_of_any_text_repeat_and_undo_exactly():
    chance = random.Random(1)
    pieces = [*C_FILE.splitlines(keepends=True), "\r\n", "\xff", "\x85", "\\\n", "}", "old"]
    edits = [
        edit(within="target", prologue="a;\nb;", swap={"old": "new"}),
        *(edit(at="old", **{action: "a;"}) for action in ("before", "after", "instead")),
        edit(append="a;"),
    ]
    changed = 0
    for _ in range(500):
        text = "".join(chance.choices(pieces, k=chance.randrange(20)))
        some = chance.sample(edits, 3)
        result, _ = anchors.attach(text, some)
        assert anchors.detach(result) == text
        assert anchors.attach(result, some)[0] == result
        changed += result != text
    assert changed > 300


GOOD = 'version = 1\n[[edit]]\nwhy = "w"\nfile = "a.c"\nafter = """\na;\nb;"""\n'


def test_a_file_from_another_editor_reads_the_same(tmp_path):
    (tmp_path / "a.toml").write_bytes(b"\xef\xbb\xbf" + GOOD.replace("\n", "\r\n").encode())
    assert anchors.load(tmp_path / "a.toml") == [Edit("a.c", "w", after="a;\nb;")]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("version = 1", "version = 2", "version is not 1"),
        ("version = 1", "version =", "line 1"),
        ("[[edit]]", "[[edits]]", r"only `version` and \[\[edit"),
        ("[[edit]]", "[edit]", r"only `version` and \[\[edit"),
        ("after", "afterwards", "edit 1: unknown key 'afterwards'"),
        ("after", "at", "edit 1: it needs one of swap"),
        ('why = "w"', "", "needs `file` and `why`"),
        ('"w"', "1", "`why` must be a string"),
        ('"a.c"', '"../a.c"', "within the tree"),
        ('"a.c"', '"/a.c"', "within the tree"),
        ("after =", "at = 'f('\nafter =", "edit 1: missing \\)"),
        ("after =", "within = 'f()'\nafter =", "identifiers"),
        ("after =", "swap = 'a'\nafter =", "must be a table"),
        ("after =", "swap = { a = 1 }\nafter =", "`a` must be a string"),
        ('"a.c"', '"Kbuild"\ninstead = ""', "no preprocessor"),
        ("a;", "#define a \\\\", "ends in a backslash"),
    ],
)
def test_a_mistake_in_an_anchor_file_is_named(tmp_path, old, new, cause):
    (tmp_path / "a.toml").write_text(GOOD.replace(old, new))
    with pytest.raises(KeelError, match=cause):
        anchors.load(tmp_path / "a.toml")
