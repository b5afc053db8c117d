# SPDX-License-Identifier: BSD-3-Clause
import pytest

from keel import document
from keel.audit.binary import parse_listing
from keel.audit.sources import count_lines
from keel.audit.stack import CallGraph
from keel.errors import KeelError


def listing(**functions):
    """Function n is at 0x100 * n."""
    lines = []
    for index, (name, body) in enumerate(functions.items()):
        lines.append(f"{0x100 * index:08x} <{name}>:")
        for offset, text in enumerate(body.split("; ")):
            lines.append(f"  {0x100 * index + 4 * offset:x}:\t" + text.replace(" ", "\t", 1))
    return parse_listing("\n".join(lines))


def deepest(pointers=(), assembly=(), **functions):
    depth = CallGraph(listing(**functions), pointers, set(functions) - set(assembly)).deepest()
    return depth.bytes, " ".join(depth.path)


def test_the_deepest_path_adds_each_kind_of_frame():
    assert deepest(
        top="stp x29, x30, [sp, #-48]!; bl 100 <small>; cbz x0, 200 <large>; ret",
        small="sub sp, sp, #0x10; ret",
        large="sub sp, sp, #0x1, lsl #12; sub sp, sp, #0x20; b.ne 200 <large>; ret",
    ) == (48 + 4096 + 32, "top large")


def test_arm_frames_and_conditional_calls():
    assert deepest(
        top="push {r4, r5, lr}; blne 100 <leaf>; bls 0 <top>; pop {r4, r5, pc}",
        leaf="str lr, [sp, #-4]!; sub sp, sp, #1024 @ 0x400; bx lr",
    ) == (12 + 4 + 1024, "top leaf")


@pytest.mark.parametrize(
    ("caller", "pointers"),
    [
        ("blr x1", [0x100]),
        ("br x16", [0x100]),
        ("adrp x1, 0 <top>; add x1, x1, #0x100; blr x1", []),
        ("add r3, pc, r3; blx r3; .word 0x000000f4", []),
    ],
)
def test_an_indirect_call_reaches_whatever_has_its_address_taken(caller, pointers):
    functions = {"top": f"sub sp, sp, #16; {caller}", "taken": "sub sp, sp, #32; ret"}
    assert deepest(pointers, **functions, other="sub sp, sp, #40; ret") == (48, "top taken")


def test_assembly_runs_on_into_the_next_label():
    functions = {"entry": "sub sp, sp, #16; mov x0, x1", "label": "sub sp, sp, #8; eret; dsb nsh"}
    assert deepest((), functions, **functions, next="sub sp, sp, #8") == (24, "entry label")


@pytest.mark.parametrize(
    ("functions", "cause"),
    [
        ({"a": "bl 100 <b>", "b": "bl 0 <a>"}, "a calls b calls a"),
        ({"a": "bl 0 <a>"}, "a calls a"),
        ({"a": "sub sp, sp, x1"}, "variable amount"),
    ],
)
def test_a_stack_with_no_bound_is_an_error(functions, cause):
    with pytest.raises(KeelError, match=cause):
        deepest(**functions)


def test_only_code_is_counted():
    text = '/* one\n two */ int a;\n\n// three\nchar *b = "/*";\nint c = \'"\'; /* "\n*/\n'
    assert count_lines(text) == 3


def test_text_stays_text_in_a_page():
    section = document.Section("<a>", "<b>", ["<c>", "n"], [["<d>", ["<e>", "&"]]])
    page = document.as_html("<f>", [section])
    assert not any(f"<{letter}>" in page for letter in "abcdef")
    assert "&lt;e&gt;<br>&amp;" in page
    assert document.as_text("title", [section]).endswith("<d>  2")
