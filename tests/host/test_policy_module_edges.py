# SPDX-License-Identifier: BSD-3-Clause
"""What each part of a module means, and each way in which its image can be malformed."""

import ctypes
import struct
from ctypes import c_size_t
from dataclasses import replace

import pytest

from keel.policy import compile_policy
from keel.policy.engine import MODULE_SLOTS, Engine
from keel.policy.image import Image
from policy import bare, tools
from policy.bare import type_of
from policy.modules import Module

BASE = """
(type untrusted_app) (type app_data_file) (roletype r untrusted_app)
(allow untrusted_app data (file (ioctl)))
(allow untrusted_app self (file (ioctl)))
(allow untrusted_app app_data_file (file (ioctl)))
(allow untrusted_app app_data_file (dir (read)))
"""
DOMAIN, FILE = ("untrusted_app", 0), ("app_data_file", 0)
TYPES = {"main": DOMAIN, "other": DOMAIN, "one": FILE, "two": FILE}
PLAIN = Module("a.b", TYPES, {"firsts": ["one"]})
IMPORT = 256 + 64
NAMES = b"\0x\0own\0untrusted_app\0file\0read\0"
X, OWN, BOUND, CLASS, READ = (NAMES.index(word) for word in NAMES.split(b"\0")[1:-1])


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    more = tmp_path_factory.mktemp("base") / "more.cil"
    more.write_text(BASE)
    return compile_policy([tools.HERE / "edges.cil", more])


@pytest.fixture(scope="module")
def c():
    return bare.library()


@pytest.fixture
def engine(image):
    return Engine(Image(image))


def context(engine, name):
    return engine.parse(f"u:object_r:{name}:s0")


def may_use(engine, source, target):
    return bool(engine.decide(context(engine, source), context(engine, target), 1).allowed)


def reopen(c, engine, slots, data=None):
    """The same modules' memory, under another image or with fewer slots."""
    if data:
        engine._aligned = ctypes.create_string_buffer(data)
    size = c_size_t(len(data or engine.image.data))
    assert c.policy_open(engine._policy, engine._aligned, size, engine._modules, slots) == 0


@pytest.mark.parametrize(
    ("reference", "reached"),
    [
        ("self", ["a_b.main"]),
        ("one", ["a_b.one"]),
        ("firsts", ["a_b.one"]),
        ("data", ["data"]),
    ],
)
def test_a_rule_reaches_what_it_names_and_nothing_of_another_module(engine, reference, reached):
    engine.add_module(replace(PLAIN, rules=[("main", reference, "file", "ioctl")]).image())
    engine.add_module(replace(PLAIN, package="c").image())
    targets = ["data", "app_data_file", *(f"{b}.{name}" for b in ("a_b", "c") for name in TYPES)]
    assert [target for target in targets if may_use(engine, "a_b.main", target)] == reached


def test_a_system_attribute_holds_the_modules_own_types_that_joined_it():
    engine = Engine(Image(compile_policy(tools.OWN_POLICY, check_neverallow=False)))
    types = {"main": ("untrusted_app", 1), "other": ("untrusted_app", 1)}
    main, process = "a_b.main", engine.class_number("process")
    for rules in ([], [("main", "appdomain", "process", "sigkill")]):
        engine.add_module(Module("a.b", types, rules=rules).image())
        decision = engine.decide(context(engine, main), context(engine, "a_b.other"), process)
        assert ("sigkill" in engine.names(process, decision.allowed)) == bool(rules)


def test_a_type_has_no_more_than_its_local_bound_has_on_the_targets_bound(engine, c):
    types = TYPES | {"child": ("main", 0), "inner": ("one", 0)}
    asked = [("child", target, "file", "ioctl") for target in ("inner", "two")]
    rules = [*asked, ("main", "one", "file", "ioctl")]
    engine.add_module(Module("a.b", types, rules=rules).image())
    assert may_use(engine, "a_b.child", "a_b.inner")
    assert not may_use(engine, "a_b.child", "a_b.two")
    bounds = {"a_b.main": True, "untrusted_app": True, "a_b.other": False}
    child = context(engine, "a_b.child")
    assert bounds == {
        n: c.policy_is_bounded(engine._policy, context(engine, n), child) for n in bounds
    }


def test_a_files_type_is_a_source_only_towards_the_system(tmp_path):
    (tmp_path / "more.cil").write_text(
        BASE + "".join(f"(allow app_data_file {to} (file (ioctl)))" for to in ("data", "self"))
    )
    engine = Engine(Image(compile_policy([tools.HERE / "edges.cil", tmp_path / "more.cil"])))
    engine.add_module(PLAIN.image())
    assert may_use(engine, "a_b.one", "data")
    assert not may_use(engine, "a_b.one", "a_b.two")


def test_the_first_transition_for_the_source_and_the_class_counts(engine, c):
    def made(source, kind="create", class_=1):
        pair = (context(engine, source), context(engine, "app_data_file"))
        return engine.format(engine.new_context(kind, *pair, class_, "name")).split(":")[2]

    transitions = [("main", "app_data_file", "file", result, "") for result in ("one", "two")]
    engine.add_module(replace(PLAIN, transitions=transitions).image())
    assert made("a_b.main") == "a_b.one"
    assert made("a_b.other") == made("a_b.main", "relabel") == "app_data_file"
    assert made("a_b.main", class_=2) == "a_b.main"
    pair = (context(engine, "a_b.main"), context(engine, "app_data_file"))
    assert not c.policy_name_matters(engine._policy, *pair, 1)

    transitions = [("main", "app_data_file", "dir", "one", "")]
    engine.add_module(replace(PLAIN, transitions=transitions).image())
    assert made("a_b.main") == "app_data_file"


def test_a_name_matches_only_as_a_whole(engine):
    same_hash = ("jkfxqes", "zvxkvoj")
    engine.add_module(PLAIN.image())
    engine.add_module(replace(PLAIN, package=same_hash[0]).image())
    near = ["a_b.mai", "a_b.main\0other", f"{same_hash[1]}.main"]
    assert [name for name in near if context(engine, name)] == []


def test_a_type_lasts_no_longer_than_its_module_and_its_slot(engine, c):
    engine.add_module(PLAIN.image())
    last = type_of(context(engine, "a_b.two"))
    assert c.policy_system_type(engine._policy, last)
    reopen(c, engine, 0)
    assert not c.policy_system_type(engine._policy, last)
    assert c.module_package(engine._policy, 0) is None
    assert bare.FAULTS[c.module_add(engine._policy, b"", c_size_t(0))] == "modules full"

    reopen(c, engine, MODULE_SLOTS)
    engine.remove_module("a.b")
    assert not c.policy_system_type(engine._policy, last)
    engine.add_module(Module("a.b", {"main": DOMAIN}).image())
    main = context(engine, "a_b.main")
    assert not c.policy_system_type(engine._policy, type_of(main) + 1)


def test_only_an_installed_package_is_removed_or_linked_again(engine, c):
    engine.add_module(PLAIN.image())
    for name in (b"a_b", b"a" * 4000):
        assert bare.FAULTS[c.module_remove(engine._policy, name, c_size_t(len(name)))] == (
            "no such module"
        )
    assert bare.FAULTS[c.module_relink(engine._policy, 1)] == "no such module"
    reopen(c, engine, MODULE_SLOTS, compile_policy([tools.HERE / "tiny.cil"]))
    assert bare.FAULTS[c.module_relink(engine._policy, 0)] == "no modules"


def packed(
    package=X,
    types=(OWN,),
    imports=(BOUND,),
    accesses=((CLASS, READ),),
    rules=((0, IMPORT, 0),),
    transitions=(),
    names=NAMES,
    names_size=None,
):
    """Each name is an offset, and each type is bounded by the first import."""
    tables = b"".join(struct.pack("<QHHI", 0, name, IMPORT, 0) for name in types)
    words = [*imports, *(word for row in (*accesses, *rules, *transitions) for word in row)]
    tables += struct.pack(f"<{len(words)}H", *words) + names
    counts = map(len, (types, imports, accesses, rules, transitions))
    stated = len(names) if names_size is None else names_size
    return (
        struct.pack("<4sII6HII", b"KMOD", 1, 32 + len(tables), package, *counts, stated, 0) + tables
    )


def with_name(text, **fields):
    """`text` is at the offset END."""
    return packed(names=NAMES + text + b"\0", **fields)


END = len(NAMES)
BAD_IMAGES = {
    "part of a header": ("truncated", struct.pack("<4sIII", b"KMOD", 1, 16, 0)),
    "too many imports": ("too large", packed(imports=[BOUND] * 513)),
    "too many accesses": ("too large", packed(accesses=[(CLASS, READ)] * 513)),
    "no names": ("malformed", packed(names=b"")),
    "bytes after the names": ("malformed", packed(names=NAMES + b"\0", names_size=END)),
    "a name at 0": ("malformed", packed(names=b"y" + NAMES[1:])),
    "a name with no end": ("malformed", packed(names=NAMES + b"y")),
    "a name beyond the names": ("malformed", packed(types=[END])),
    "an empty name": ("malformed", packed(types=[0])),
    **{f"{c} in a name": ("malformed", with_name(c.encode(), types=[END])) for c in "`{@[/:"},
    "a long package": ("malformed", with_name(b"p" * 256, package=END, types=(), rules=())),
    "two types of one name": ("malformed", packed(types=[OWN, OWN])),
    "no such source": ("malformed", packed(rules=[(1, IMPORT, 0)])),
    "no such target": ("malformed", packed(rules=[(0, IMPORT + 1, 0)])),
    "no such access": ("malformed", packed(rules=[(0, IMPORT, 1)])),
    "rules out of order": ("malformed", packed(rules=[(256, IMPORT, 0), (0, IMPORT, 0)])),
    "an empty object name": ("malformed", packed(transitions=[(0, IMPORT, 0, 0, END - 1)])),
    "a long object name": ("malformed", with_name(b"n" * 256, transitions=[(0, 0, 0, 0, END)])),
    "no such class": ("unknown name", packed(accesses=[(OWN, 0)])),
    "a long list": ("unknown name", with_name(b"read " * 205 + b"x", accesses=[(CLASS, END)])),
}


@pytest.mark.parametrize("case", BAD_IMAGES)
def test_a_malformed_image_is_refused(engine, c, case):
    def added(data):
        return bare.FAULTS[c.module_add(engine._policy, data, c_size_t(len(data)))]

    # What an earlier image left in the slot must not complete this one.
    assert added(with_name(b"left", package=0)) == "malformed"
    fault, data = BAD_IMAGES[case]
    assert added(data) == fault
    assert added(packed()) == "ok"
