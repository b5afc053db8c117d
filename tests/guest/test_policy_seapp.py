# SPDX-License-Identifier: BSD-3-Clause
"""Modules added to an image, against libsepol on the same modules compiled into the policy."""

import itertools
import re

import pytest

from keel.policy import compile_policy
from keel.policy.engine import Engine
from keel.policy.image import Image
from keel.policy.query import Session
from policy import tools
from policy.modules import ACCESSES, random_module

BLOCK = "com_example_sepolicytestapp"
DOMAINS = [f"{BLOCK}.{name}" for name in ("init", "unclassified", "top_secret")]
FILES = [f"{BLOCK}.{name}_file" for name in ("top_secret", "unclassified")]


def queries_of(sources, targets, classes):
    return [
        (f"u:object_r:{source}:s0:c1", f"u:object_r:{target}:{level}", class_)
        for source, target, class_, level in itertools.product(
            sources, targets, classes, ["s0:c1", "s0:c2", "s0"]
        )
    ]


def answers(engine, queries):
    session = Session(engine, why=False)
    return [set(session.answer(list(query)).allowed) for query in queries]


def require_libsepols_answers(engine, binary, queries):
    expected = tools.reference_answers(binary, queries)
    for query, ours, theirs in zip(queries, answers(engine, queries), expected, strict=True):
        assert ours == theirs, query
    print(len(queries), "queries,", sum(map(bool, expected)), "allowed")
    assert sum(map(bool, expected)) > len(queries) / 100


@pytest.mark.parametrize("base", ["android-9", "own"])
def test_a_random_modules_domains_get_libsepols_answers(base, tmp_path):
    files = tools.android() if base == "android-9" else tools.OWN_POLICY
    engine = Engine(Image(compile_policy(files, check_neverallow=False)))
    module = random_module("app", 1, tools.TARGETS, domains=20, rules=600)
    engine.add_module(module.image())
    (tmp_path / "module.cil").write_text(module.cil())
    binary = tools.reference_binary([*files, tmp_path / "module.cil"], tmp_path)

    # A target whose chain of bounds outlasts the source's is where Keel differs on purpose.
    domains = [f"app.{name}" for name in module.types if name.startswith("domain")]
    direct = [
        f"app.{name}" for name, (bound, _) in module.types.items() if bound not in module.types
    ]
    queries = queries_of(domains, [*tools.TARGETS, *direct], ACCESSES)
    for domain in domains:
        queries += queries_of([domain], [domain], ACCESSES)
    require_libsepols_answers(engine, binary, queries)


@pytest.fixture(scope="module")
def example(keel, tmp_path_factory):
    """SEApp's example on Android 9: in the engine, and as SEApp's installer would compile it."""
    folder, source = tmp_path_factory.mktemp("seapp"), tools.shared("seapp/sepolicytestapp")
    image = tools.write_image(tools.android(), folder)
    result = keel("policy", "check-module", source, "--base", image, "-o", folder / "module")
    assert result.returncode == 0, result.stderr
    engine = Engine(Image(image.read_bytes()))
    engine.add_module((folder / "module").read_bytes())

    cil = re.sub(
        r"\(call (md_appdomain|md_untrusteddomain) \((\w+)\)\)",
        r"(type \2_tmpfs) (call \1 (\2 \2_tmpfs))",
        (source / "sepolicy.cil").read_text(),
    )
    (folder / "module.cil").write_text(
        f"(typeattribute app_data_file_type) (type restorecon_service)\n{cil}"
    )
    files = [*tools.android(), tools.shared("seapp/seapp_macros.cil"), folder / "module.cil"]
    return engine, tools.reference_binary(files, folder)


def test_the_examples_domains_get_libsepols_answers_on_every_type(example):
    system = re.findall(r"^\(type (\w+)\)", tools.android()[0].read_text(), re.MULTILINE)
    own = [*DOMAINS, *FILES, *(f"{domain}_tmpfs" for domain in DOMAINS)]
    classes = ["file", "dir", "process", "binder", "service_manager", "tcp_socket"]
    assert len(system) == 963
    require_libsepols_answers(*example, queries_of(DOMAINS, [*own, *system], classes))


def test_the_examples_components_are_isolated(example):
    queries = [
        (f"u:r:{BLOCK}.{source}:s0:c1", f"u:object_r:{target}:s0:c1", "file")
        for source in ("top_secret", "unclassified")
        for target in (*FILES, "app_data_file")
    ]
    everything = {"open", "read", "write"}
    assert [allowed & everything for allowed in answers(example[0], queries)] == [
        *({"read"}, {"read"}, everything),
        *(set(), {"read"}, everything),
    ]


def test_apps_get_libsepols_answers_on_the_example_and_the_system_gets_the_bounds(example):
    engine, binary = example
    apps = ["untrusted_app", "isolated_app", "platform_app", "priv_app", "shell"]
    require_libsepols_answers(engine, binary, queries_of(apps, [*DOMAINS, *FILES], ACCESSES))
    ours = answers(engine, queries_of(["installd"], FILES[:1], ["file", "dir"]))
    bounds = queries_of(["installd"], ["app_data_file"], ["file", "dir"])
    assert ours == tools.reference_answers(binary, bounds)
    assert "unlink" in ours[0]
