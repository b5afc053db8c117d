# SPDX-License-Identifier: BSD-3-Clause
"""Every proof holds and notices its seeded faults, and the runner passes nothing less."""

import pytest

from keel.audit import proofs
from keel.errors import KeelError
from proofs import runner


@pytest.mark.parametrize("job", list(runner.jobs(proofs.load().proofs)), ids=str)
def test_proof(job):
    assert runner.run(job)["result"]


def run_sample(tmp_path, body, **keys):
    harness = tmp_path / "sample.c"
    harness.write_text(
        '#include "cut.h"\n'
        "struct state { int unused; } now; bool assuming; void missing(void);\n"
        "void forget(unsigned int parts) {}\n"
        "void keeps(const struct state *before, unsigned int parts) {}\n"
        f"void sample(void) {{ unsigned int x = ANY(unsigned int), sum = 0; {body} }}\n"
    )
    name = f"sample/{tmp_path.name}"
    return runner.run(
        runner.Job(proofs.Proof(name, "", "", str(harness), "sample", **keys), "arm64")
    )


@pytest.mark.parametrize("solver", ["minisat", "kissat"])
@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ('PROVE(x != 7, "never seven"); REACHABLE(x, "some");', "never seven"),
        ('ASSUME(x < 5); REACHABLE(x == 5, "five");', "not reachable: five"),
        ('PROVE(x == x, "true");', "no REACHABLE"),
        ('while (x) x >>= 1; REACHABLE(!x, "end");', "unwinding assertion"),
        ('missing(); REACHABLE(x, "some");', "no body"),
        ('char a[4]; a[x & 4] = 0; REACHABLE(x, "some");', "upper bound"),
    ],
)
def test_the_runner_takes_nothing_less_than_a_proof(tmp_path, solver, body, cause):
    with pytest.raises(KeelError, match=cause):
        run_sample(tmp_path, body, solver=solver)


@pytest.mark.parametrize("solver", ["minisat", "kissat"])
def test_a_proof_that_runs_out_of_time_is_none(tmp_path, solver):
    body = """uint64_t a = ANY(uint64_t), b = ANY(uint64_t), c = ANY(uint64_t);
        PROVE(a * (b + c) == c * a + b * a, "hard"); REACHABLE(x, "some");"""
    with pytest.raises(KeelError, match="ran out of its 1 s"):
        run_sample(tmp_path, body, solver=solver, seconds=1)


@pytest.mark.parametrize(
    ("invariant", "cause"),
    [
        ("i <= x && sum == 2 * i", None),
        ("i <= x", "doubled"),
        ("i <= x && sum == i", "kept"),
        ("i <= x && sum == 2 * i + 1", "kept"),
    ],
)
def test_a_cut_is_an_induction(tmp_path, invariant, cause):
    body = """for (unsigned int i = 0; i < x; i++) sum += 2;
        PROVE(sum == 2 * x, "doubled"); REACHABLE(x > 1000, "a long loop");"""
    holds = f'if (assuming) __CPROVER_assume({invariant}); __CPROVER_assert({invariant}, "kept")'
    cuts = {"sample.0": proofs.Cut(holds)}
    if cause:
        with pytest.raises(KeelError, match=cause):
            run_sample(tmp_path, body, cuts=cuts)
    else:
        assert "1 outcomes" in run_sample(tmp_path, body, cuts=cuts)["result"]
