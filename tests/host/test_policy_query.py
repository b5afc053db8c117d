# SPDX-License-Identifier: BSD-3-Clause
"""`keel policy query`, on a policy small enough to work out by hand."""

import json
import subprocess

import pytest

from keel.paths import SOURCE_ROOT
from keel.policy.engine import Engine
from keel.policy.image import Image
from keel.policy.query import QueryError, Session
from policy import tools

DATA = "u:object_r:data:s0"


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny")
    (folder / "more.cil").write_text("(allow child data (file (execute)))")
    return tools.write_image([tools.HERE / "tiny.cil", folder / "more.cil"], folder)


@pytest.fixture(scope="module")
def engine(image):
    return Engine(Image(image.read_bytes()))


def query(image, lines, *options):
    command = [SOURCE_ROOT / "keel", "policy", "query", image, *options]
    return subprocess.run(command, input=lines, capture_output=True, check=False)


def test_each_query_has_its_line_even_after_a_bad_one(image):
    result = query(
        image,
        b"\xef\xbb\xbfu:r:parent:s0\tu:object_r:data:s0  file\r\n\r\n# a comment\r\n"
        b"u:r:\x1b[2J:s0 u:object_r:data:s0 file\r\n"
        b"u:r:parent:s0 u:object_r:data:s0:c1 file # above the source",
    )
    assert (result.returncode, result.stdout) == (1, b"ioctl read\n\nioctl\n")
    assert rb"line 4: 'u:r:\x1b[2J:s0' is not a valid context" in result.stderr


def test_json_has_the_whole_decision(image):
    result = query(image, f"u:r:parent:s0 {DATA} file\n".encode("utf-16"), "--json", "--why")
    assert json.loads(result.stdout) == {
        "version": 1,
        "line": 1,
        "error": None,
        "allowed": ["ioctl", "read"],
        "auditallow": ["read"],
        "dontaudit": ["execute"],
        "permissive": False,
        "denied": {
            "write": [{"kind": "boolean", "detail": "writable is true", "bound": ""}],
            "execute": [{"kind": "no-rule", "detail": "", "bound": ""}],
        },
    }


WHY = {
    f"u:r:parent:s0 {DATA} file execute": "no rule allows it",
    f"u:r:parent:s0 {DATA} file write": "a rule allows it only when writable is true",
    f"u:r:parent:s0 {DATA}:c0 file read": "a constraint denies it: (dom l1 l2)",
    "u:r:parent:s0 u:other_r:parent:s0 process transition": "no roleallow rule",
    f"u:r:child:s0 {DATA} file execute": "for its bound parent, no rule allows it",
    f"u:r:child:s0 {DATA} file ioctl=0x8900": "no allowx rule",
    f"u:r:lax:s0 {DATA} file write": "the source is permissive",
}


@pytest.mark.parametrize("line", WHY)
def test_why_names_the_cause(engine, line):
    answer = Session(engine, why=True).answer(line.split())
    assert answer.allowed == []
    assert WHY[line] in answer.explanation()[-1]


def test_ioctl_rules_are_a_union(engine):
    asked = [f"ioctl={command:#x}" for command in (0x5401, 0x5402, 0x8900, 0xC00489FF, 0x8A00)]
    answer = Session(engine, why=False).answer(["u:r:parent:s0", DATA, "file", *asked])
    assert answer.allowed == [asked[0], asked[2], asked[3]]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (f"{DATA} {DATA}", "expected"),
        (f"{DATA} {DATA} folder", "no class 'folder'"),
        (f"{DATA} {DATA} file ioctl=54", "no permission 'ioctl=54'"),
        (f"{DATA} {DATA} process ioctl=0x54", "no permission 'ioctl'"),
    ],
)
def test_a_bad_query_is_named(engine, line, cause):
    with pytest.raises(QueryError, match=cause):
        Session(engine, why=False).answer(line.split())


def test_contexts_come_back_in_canonical_form(engine):
    for text, canonical in {
        "u:object_r:records:public:red": f"{DATA}:c1",
        f"{DATA}:c2,c0,c1-s0:c0.c2": f"{DATA}:c0.c2",
        f"{DATA}-s0:c0.c1": f"{DATA}-s0:c0,c1",
    }.items():
        assert engine.format(engine.parse(text)) == canonical


def test_invalid_contexts_are_refused(engine):
    endings = [":", "-", ":c3", ":c1.c1", ":c2.c0", ":c0,", ":c0.", ":c0-s0", "-s0-s0", "\0"]
    texts = ["", "u", "u:r:parent", "u:r:data:s0", "u:r:domain:s0", DATA + ":c0" + ",c0" * 1400]
    assert [text for text in texts + [DATA + end for end in endings] if engine.parse(text)] == []


def test_the_comparison_notices_one_boolean(tmp_path):
    files = [tools.HERE / "tiny.cil"]
    image = tools.write_image(files, tmp_path, booleans={"writable": True})
    with pytest.raises(AssertionError, match="and libsepol has"):
        tools.compare(image, tools.reference_binary(files, tmp_path), 1000)
