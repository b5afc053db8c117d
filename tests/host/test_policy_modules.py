# SPDX-License-Identifier: BSD-3-Clause
"""Modules that never met the installer, handed straight to the monitor's engine."""

import itertools
import struct
from dataclasses import replace

import pytest

from keel.errors import KeelError
from keel.policy import binary_policy, compile_policy
from keel.policy.engine import Engine
from keel.policy.image import Image
from keel.policy.query import Session
from policy import tools
from policy.modules import ACCESSES, APP, DATA_FILE, FILE, UNTRUSTED, Module, random_module

TYPES = {"main": ("untrusted_app", UNTRUSTED), "secret": ("app_data_file", DATA_FILE)}
PLAIN = Module("a.b", TYPES, rules=[("main", "secret", "file", "read open ioctl")])
GREEDY = replace(
    PLAIN,
    rules=[
        (source, target, *access)
        for source in TYPES
        for target in [*tools.TARGETS, *TYPES, "domain", "file_type", "self"]
        for access in ACCESSES.items()
    ],
)


@pytest.fixture(scope="module")
def image():
    return compile_policy(tools.OWN_POLICY, check_neverallow=False)


@pytest.fixture
def engine(image):
    return Engine(Image(image))


def context(name):
    return f"u:object_r:{name}:s0"


def allowed(engine, source, target, *access):
    words = [context(source), context(target), *access]
    return set(Session(engine, why=False).answer(words).allowed)


def created(engine, source, target, class_, name=""):
    pair = (engine.parse(context(source)), engine.parse(context(target)))
    label = engine.new_context("create", *pair, engine.class_number(class_), name)
    return engine.format(label).split(":")[2]


def test_a_module_that_asks_for_everything_gets_its_bounds_decision(engine):
    engine.add_module(GREEDY.image())
    for target, class_ in itertools.product(tools.TARGETS, ACCESSES):
        assert allowed(engine, "a_b.main", target, class_) <= allowed(
            engine, "untrusted_app", target, class_
        )
        assert allowed(engine, "a_b.secret", target, class_) == set()
    assert allowed(engine, "a_b.main", "kernel", "security") == set()
    assert allowed(engine, "a_b.main", "a_b.secret", "file") == set(FILE.split()) & allowed(
        engine, "untrusted_app", "app_data_file", "file"
    )


def test_without_its_bound_the_same_module_would_load_a_policy(tmp_path):
    (tmp_path / "module.cil").write_text(
        GREEDY.cil().replace("(typebounds untrusted_app main)", "")
    )
    binary = tools.reference_binary([*tools.OWN_POLICY, tmp_path / "module.cil"], tmp_path)
    query = (context("a_b.main"), context("kernel"), "security")
    assert "load_policy" in tools.reference_answers(binary, [query])[0]


def test_a_module_changes_no_decision_or_label_between_system_types(engine):
    queries = list(itertools.product(tools.TARGETS, tools.TARGETS, ["file", "process"]))
    before = [(allowed(engine, *query), created(engine, *query)) for query in queries]
    engine.add_module(GREEDY.image())
    engine.add_module(random_module("c.d", 1, tools.TARGETS).image())
    assert [(allowed(engine, *query), created(engine, *query)) for query in queries] == before


def test_ioctls_are_bounded_too(engine):
    """Linux would allow every command here: no allowx rule names the module's types."""
    engine.add_module(PLAIN.image())
    asked = ("file", "ioctl=0x5401", "ioctl=0x5412", "ioctl=0x6601")
    assert allowed(engine, "a_b.main", "a_b.secret", *asked) == {"ioctl=0x5401"}


def test_files_are_closed_to_other_apps_and_open_to_the_system(engine):
    engine.add_module(PLAIN.image())
    engine.add_module(replace(GREEDY, package="thief").image())
    assert "read" in allowed(engine, "a_b.main", "a_b.secret", "file")
    for app in ("thief.main", "untrusted_app"):
        assert allowed(engine, app, "a_b.secret", "file") == set()
    # It can use such a file only if a process that may open it hands it over.
    handed = {"getattr", "read", "write", "append", "map"}
    assert allowed(engine, "isolated_app", "a_b.secret", "file") == handed
    assert allowed(engine, "isolated_app", "a_b.secret", "dir") == set()
    assert "unlink" in allowed(engine, "installer", "a_b.secret", "file")


def test_a_transition_stays_under_the_bound_of_the_base_policys_answer(engine):
    transitions = [
        ("main", "app_data_file", "file", "secret", "key"),
        ("main", "system_data_file", "file", "secret", ""),
        ("main", "app_data_file", "dir", "main", ""),
    ]
    engine.add_module(replace(PLAIN, transitions=transitions).image())
    assert created(engine, "a_b.main", "app_data_file", "file", "key") == "a_b.secret"
    assert created(engine, "a_b.main", "app_data_file", "file", "keys") == "app_data_file"
    assert created(engine, "a_b.main", "system_data_file", "file") == "system_data_file"
    assert created(engine, "a_b.main", "app_data_file", "dir") == "app_data_file"


def with_types(**types):
    return Module("a.b", {name: (bound, APP) for name, bound in types.items()}).image()


def with_word(offset, value):
    data = PLAIN.image()
    return data[:offset] + struct.pack("<I", value) + data[offset + 4 :]


HOSTILE = {
    "bounded by init": (with_types(a="init"), "not bounded"),
    "bounded by an attribute": (with_types(a="appdomain"), "not bounded"),
    "bounded by itself": (with_types(a="a"), "not bounded"),
    "a cycle of bounds": (with_types(a="b", b="a"), "not bounded"),
    "a deep chain": (with_types(a="untrusted_app", b="a", c="b", d="c"), "not bounded"),
    "a template as bound": (with_types(a="keel_module_template_8_0"), "lacks a type"),
    "a level in a name": (with_types(**{"a:s0": "untrusted_app"}), "malformed"),
    "a dot in a name": (with_types(**{"a.b": "untrusted_app"}), "malformed"),
    "a long name": (with_types(**{"a" * 252: "untrusted_app"}), "malformed"),
    "a newline in the package": (replace(PLAIN, package="a\nb").image(), "malformed"),
    "an unknown macro": (Module("a.b", {"a": ("untrusted_app", 32)}).image(), "malformed"),
    "a system source": (
        replace(PLAIN, rules=[("untrusted_app", "init", "file", "read")]).image(),
        "malformed",
    ),
    "a transition from the system": (
        replace(PLAIN, transitions=[("zygote", "init", "process", "main", "")]).image(),
        "malformed",
    ),
    "a transition to the system": (
        replace(PLAIN, transitions=[("main", "main", "process", "init", "")]).image(),
        "malformed",
    ),
    "another app's type": (
        replace(PLAIN, rules=[("main", "other.secret", "file", "read")]).image(),
        "lacks a type",
    ),
    "an unknown permission": (
        replace(PLAIN, rules=[("main", "init", "file", "fly")]).image(),
        "lacks a type, class or permission",
    ),
    "another package's block": (replace(PLAIN, package="a_b").image(), "has that name"),
    "empty": (b"", "not the one in the header"),
    "truncated": (PLAIN.image()[:-1], "not the one in the header"),
    "another format": (with_word(0, 1), "not an image of this kind"),
    "a later version": (with_word(4, 2), "unknown format version"),
    "a later feature": (with_word(28, 1), "unknown flag"),
    "too many types": (with_types(**{f"t{i}": "untrusted_app" for i in range(257)}), "limit"),
    "too many bytes": (replace(GREEDY, rules=GREEDY.rules * 21).image(), "limit"),
}


def test_hostile_modules_are_refused_by_name_and_change_nothing(engine):
    engine.add_module(PLAIN.image())
    engine.add_module(replace(PLAIN, package="other").image())
    for attempt, (module, cause) in HOSTILE.items():
        with pytest.raises(KeelError, match=cause):
            engine.add_module(module, attempt)
        assert allowed(engine, "a_b.main", "a_b.secret", "file") == {"read", "open", "ioctl"}


def test_a_module_cannot_take_a_system_types_name(tmp_path):
    (tmp_path / "block.cil").write_text("(block a_b (type main))")
    engine = Engine(Image(compile_policy([*tools.OWN_POLICY, tmp_path / "block.cil"])))
    with pytest.raises(KeelError, match="has that name"):
        engine.add_module(PLAIN.image())


def test_a_base_without_the_bounds_takes_no_modules():
    engine = Engine(Image(compile_policy([tools.HERE / "tiny.cil"])))
    with pytest.raises(KeelError, match="takes no modules"):
        engine.add_module(PLAIN.image())


def test_a_removed_modules_types_do_not_pass_to_the_slots_next_tenant(engine):
    engine.add_module(PLAIN.image())
    stale, file = engine.parse(context("a_b.main")), engine.parse(context("app_data_file"))
    assert engine.decide(stale, file, engine.class_number("file")).allowed
    engine.remove_module("a.b")
    engine.add_module(replace(PLAIN, package="next").image())
    assert engine.parse(context("a_b.main")) is None
    assert not engine.decide(stale, file, engine.class_number("file")).allowed


def test_128_modules_fit_and_can_still_be_replaced(engine):
    large = random_module("app.n000", 1, tools.TARGETS, domains=20, files=120, rules=3000).image()
    for i in range(128):
        engine.add_module(large.replace(b"app.n000", b"app.n%03d" % i))
    with pytest.raises(KeelError, match="no room"):
        engine.add_module(PLAIN.image())
    engine.add_module(replace(PLAIN, package="app.n127").image())
    assert engine.parse(context("app_n127.main"))
    assert not engine.parse(context("app_n127.file0"))
    assert engine.parse(context("app_n126.file119"))


def test_a_base_from_a_binary_policy_takes_modules(image, tmp_path):
    (tmp_path / "binary").write_bytes(binary_policy(image))
    engine = Engine(Image(compile_policy([tmp_path / "binary"])))
    engine.add_module(replace(PLAIN, types=TYPES | {"ads": ("untrusted_app", APP)}).image())
    assert "fork" in allowed(engine, "a_b.ads", "a_b.ads", "process")
    assert "sigkill" not in allowed(engine, "a_b.ads", "a_b.main", "process")
    assert "read" in allowed(engine, "a_b.main", "a_b.secret", "file")
    assert allowed(engine, "a_b.ads", "a_b.secret", "file") == set()


def test_a_base_from_after_android_9_has_one_type_for_shared_memory(tmp_path):
    source = "".join(path.read_text() for path in tools.OWN_POLICY)
    (tmp_path / "later.cil").write_text(source.replace("untrusted_app_tmpfs", "appdomain_tmpfs"))
    engine = Engine(Image(compile_policy([tmp_path / "later.cil"])))
    types = TYPES | {"memory": ("untrusted_app_tmpfs", 0)}
    module = Module("a.b", types, transitions=[("main", "tmpfs", "file", "memory", "")])
    engine.add_module(module.image())
    assert created(engine, "a_b.main", "tmpfs", "file") == "a_b.memory"
