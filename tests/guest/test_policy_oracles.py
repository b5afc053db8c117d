# SPDX-License-Identifier: BSD-3-Clause
"""The engine against libsepol and against the stock kernel, and under the sanitizers."""

import json

import pytest

from keel.guest import run_guest
from keel.options import BootOptions, GuestFile
from keel.policy.engine import TRANSITIONS, Engine
from keel.policy.image import Image
from policy import tools


@pytest.mark.parametrize("name", tools.POLICIES)
def test_a_sample_agrees_with_libsepol(name, tmp_path):
    tools.compare_real(name, tmp_path, 20_000)


def test_a_policy_without_mls_agrees_with_libsepol(tmp_path):
    files = tools.generated(tmp_path, 1, 100, 1000, mls=False)
    tools.require_every_feature(tools.compare_cil(files, tmp_path, 10_000))


@pytest.mark.parametrize(("what", "rounds"), [("images", 3000), ("modules", 30_000)])
def test_fuzzing(what, rounds, tmp_path):
    tools.fuzz(what, tmp_path, rounds)


def engine_answers(engine, source, target, task, class_, name):
    source, target, task = map(engine.parse, (source, target, task))
    decision = engine.decide(source, target, class_)
    answers = {
        "canonical": engine.format(target),
        "access": [decision.allowed, decision.auditallow, decision.auditdeny, decision.permissive],
        "validatetrans": engine.may_relabel(source, target, task, class_),
    }
    for kind in TRANSITIONS:
        label = engine.new_context(kind, source, target, class_, name)
        answers[kind] = label and engine.format(label)
    return answers


def test_a_generated_policy_agrees_with_the_stock_kernel(tmp_path):
    """Linux is the only oracle for sockets' labels, default_* rules and chains of bounds."""
    files = tools.generated(tmp_path, 3, 200, 3000)
    image, binary = tools.write_image(files, tmp_path), tools.reference_binary(files, tmp_path)
    engine = Engine(Image(image.read_bytes()))
    listing = tools.run(tools.comparer(), image, binary, "1", "2000", "list")
    rows = [line.split(" ") for line in listing.splitlines()]
    queries = [
        (source, target, rows[i - 1][0], engine.class_number(class_), name)
        for i, (source, target, class_, name) in enumerate(rows)
    ]
    (tmp_path / "queries.json").write_text(json.dumps(queries))
    added = (
        GuestFile(binary, "/policy.bin"),
        GuestFile(tmp_path / "queries.json", "/queries.json"),
        GuestFile(tools.HERE / "ask_kernel.py", "/ask_kernel.py"),
    )
    options = BootOptions(mode="off", firmware="none", cpus=1, policy=None, files=added)
    result = run_guest(options, ["python3", "/ask_kernel.py"])
    assert result.status == 0, result.stderr
    for query, answers in zip(queries, json.loads(result.stdout), strict=True):
        assert engine_answers(engine, *query) == answers, query
