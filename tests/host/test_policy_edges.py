# SPDX-License-Identifier: BSD-3-Clause
"""The engine at the edges of a policy, and with images and arguments that no tool would make."""

import ctypes
import struct
from ctypes import c_size_t

import pytest

from keel.policy import compile_policy
from keel.policy.engine import Engine, IoctlDecision
from keel.policy.image import SIZE_MAX, Image
from policy import bare, tools
from policy.bare import patched, span, with_section, with_span, with_type

APP, DATA = "u:r:app:s0", "u:object_r:data:s0"
FILE, DIR, PROCESS = 1, 2, 3
IOCTL, READ, WRITE = 1, 2, 4
EVERYTHING = 0xFFFFFFFF
FLAGS, ALLOW_UNKNOWN = 24, 2
TYPE_SIZE, CLASS_SIZE, ROLE_SIZE = 32, 28, 12


@pytest.fixture(scope="module")
def image():
    return compile_policy([tools.HERE / "edges.cil"])


@pytest.fixture(scope="module")
def c():
    return bare.library()


@pytest.fixture
def engine(image):
    return Engine(Image(image))


@pytest.fixture
def lenient(image):
    return Engine(Image(patched(image, FLAGS, "<I", image[FLAGS] | ALLOW_UNKNOWN)))


def allowed(engine, source, target, class_):
    return engine.decide(engine.parse(source), engine.parse(target), class_).allowed


def ioctls(engine, source, target, class_):
    decision = IoctlDecision()
    engine._c.policy_decide_ioctls(
        engine._policy, source, target, class_, 0x54, ctypes.byref(decision)
    )
    return decision


def test_a_context_lies_within_its_sensitivities_and_its_users_range(engine):
    assert engine.parse(f"{DATA}:c1-s1:c0.c2")
    assert engine.parse("narrow:r:app:s0:c0-s1:c0")
    invalid = [
        *("x:object_r:data:s0", "u:x:data:s0", "u:object_r:domain:s0", "u:object_r:data:s1-s0"),
        *(f"{DATA}:c2-s1:c2", f"{DATA}-s0:c2", f"{DATA}-s0:c9"),
        *("narrow:r:app:s0", "narrow:r:app:s0:c0-s1:c0,c1"),
    ]
    assert [text for text in invalid if engine.parse(text)] == []


def test_a_context_has_a_range_just_if_the_policy_has_levels(tmp_path):
    source = (tools.HERE / "edges.cil").read_text().replace("(mls true)", "(mls false)")
    (tmp_path / "flat.cil").write_text(source)
    engine = Engine(Image(compile_policy([tmp_path / "flat.cil"])))
    assert engine.parse("u:r:app")
    assert not engine.parse(APP)


def test_a_context_is_never_written_past_its_room(engine, c):
    text = ctypes.create_string_buffer(len(APP))
    assert c.context_format(engine._policy, engine.parse(APP), text, c_size_t(4)) == 0
    assert text.value == b"u:r:"


def test_constraints_compare_roles_and_sensitivities(engine):
    assert allowed(engine, APP, "u:r:data:s0", FILE) == IOCTL | READ | WRITE
    assert allowed(engine, "u:other_r:app:s1", "u:r:data:s0", FILE) == IOCTL


@pytest.mark.parametrize(
    ("kind", "class_", "name", "expected"),
    [
        ("create", FILE, "", "u:object_r:made:s1"),
        ("create", FILE, "special", "u:object_r:named:s1"),
        ("relabel", FILE, "special", "u:object_r:data:s0"),
        ("create", DIR, "", "narrow:object_r:app:s1:c0,c1"),
        ("relabel", DIR, "", "narrow:object_r:app:s0"),
        ("create", PROCESS, "", "u:r:data:s0:c0"),
    ],
)
def test_rules_and_defaults_label_only_their_own_kind_of_event(
    engine, kind, class_, name, expected
):
    pair = (engine.parse(APP), engine.parse("narrow:object_r:data:s0:c0-s1:c0,c1"))
    assert engine.format(engine.new_context(kind, *pair, class_, name)) == expected


def test_only_class_0_is_unknown(engine, lenient):
    assert allowed(engine, APP, DATA, 0) == 0
    assert allowed(lenient, APP, DATA, 0) == EVERYTHING
    assert allowed(lenient, APP, DATA, PROCESS + 1) == 0
    for policy, commands in ((engine, 0), (lenient, EVERYTHING)):
        assert ioctls(policy, policy.parse(APP), policy.parse(DATA), 0).commands[0][0] == commands


def test_a_type_that_is_gone_gets_nothing_even_where_all_else_is_allowed(lenient, c):
    app, data = lenient.parse(APP), lenient.parse(DATA)
    gone = with_type(data, 0x10000)
    for pair in ((gone, data), (app, gone)):
        assert lenient.decide(*pair, 0).allowed == 0
        assert ioctls(lenient, *pair, 0).commands[0][0] == 0
        assert not lenient.may_relabel(*pair, app, FILE)
    assert not lenient.new_context("create", gone, data, FILE)
    assert not lenient.new_context("create", app, gone, DIR)
    assert not c.policy_is_bounded(lenient._policy, gone, gone)


def test_no_number_passes_for_another_kind_of_rule_or_symbol(engine, c):
    pair, result = (engine.parse(APP), engine.parse(DATA)), ctypes.create_string_buffer(1024)
    for kind, class_ in ((0, DIR), (4, DIR), (1, 0x10000 + DIR)):
        assert not c.policy_new_context(
            engine._policy, kind, *pair, class_, b"", c_size_t(0), result
        )
    types_from_permissions = -5
    assert not c.policy_permission(engine._policy, types_from_permissions, b"app", c_size_t(3))


def test_a_class_with_no_record_or_beyond_16_bits_is_allowed_nothing(image):
    few = Engine(Image(with_section(image, "classes", lambda old: old[:CLASS_SIZE])))
    assert allowed(few, APP, DATA, FILE) == 0
    many = Engine(Image(with_section(image, "classes", lambda old: old + bytes(CLASS_SIZE << 16))))
    assert allowed(many, APP, DATA, FILE)
    assert many.decide(many.parse(APP), many.parse(DATA), 0x10000 + FILE).allowed == 0


def with_symbol(image, name, change):
    """`change` takes the symbol's space and value, and gives new ones."""
    names = Image(image).section("names")

    def changed(at, *rest):
        is_wanted = names[at:].startswith(f"{name}\0".encode())
        return struct.pack("<3I", at, *(change(*rest) if is_wanted else rest))

    def rewrite(symbols):
        return b"".join(changed(*symbol) for symbol in struct.iter_unpack("<3I", symbols))

    return with_section(image, "symbols", rewrite)


def test_a_forged_record_makes_no_context_valid(image):
    forgeries = {
        f"{DATA}:c1": with_symbol(image, "c1", lambda space, _: (space, 1025)),
        DATA: with_symbol(image, "data", lambda space, value: (space + 1, value)),
        APP: with_section(image, "roles", lambda old: b"".join(nameless_roles(old))),
    }
    assert [text for text, forged in forgeries.items() if Engine(Image(forged)).parse(text)] == []


def nameless_roles(records):
    return (bytes(4) + records[at + 4 : at + ROLE_SIZE] for at in range(0, len(records), ROLE_SIZE))


def test_an_ioctl_rule_of_an_unknown_kind_is_left_out(image):
    def unknown_kinds(records):
        return b"".join(b"\x03" + records[at + 1 : at + 36] for at in range(0, len(records), 36))

    for data, used in ((image, 1), (with_section(image, "ioctls", unknown_kinds), 0)):
        engine = Engine(Image(data))
        assert ioctls(engine, engine.parse(APP), engine.parse(DATA), FILE).used == used


def test_an_image_is_opened_only_if_every_section_is_whole_and_within_it(image, c):
    def opened(data, size=None):
        policy = ctypes.create_string_buffer(1024)
        size = c_size_t(len(data) if size is None else size)
        return bare.FAULTS[c.policy_open(policy, ctypes.create_string_buffer(data), size, None, 0)]

    words, _ = span(image, "words")
    assert opened(image) == "ok"
    assert opened(image, SIZE_MAX + 1) == "too large"
    assert opened(patched(image, 12, "<I", 32), 32) == "truncated"
    assert opened(patched(image, FLAGS, "<I", 8)) == "bad feature"
    for forged in (
        with_span(image, "words", words + 4, 4),
        with_span(image, "words", words, 5),
        with_span(image, "notes", words, len(image) - words + 1),
        with_section(image, "names", lambda old: old + b"x"),
        with_section(image, "rule_buckets", lambda old: old[:4]),
        with_section(image, "types", lambda _: bytes(TYPE_SIZE * 0x10001)),
    ):
        assert opened(forged) == "malformed"
