# SPDX-License-Identifier: BSD-3-Clause
"""The benchmarks' lines, from the C that prints them to the Python that reads them."""

import random
import subprocess

import pytest

from keel import rootfs
from keel.bench import records, workload
from keel.errors import KeelError
from keel.options import BootOptions

ENFORCING = {"mode": "el2", "locked": 1, "disabled_checks": 0, "refusals": 0, "policy": 1}
HEADER = {"suite": "micro", "system": "el2", "kernel": "6.1.0", "machine": "aarch64"}
HEADER |= {"board": "linux,dummy-virt", "cpus": 1, "boot": "b007"}
FORK = {"row": "fork", "operations": 10, "ns": 5000, "idle_ns": 0}
ONE_CPU = BootOptions(cpus=1)


def lines(*samples, run="1", begin=(), end=()):
    return [
        records.line("begin", run=run, **HEADER | ENFORCING | dict(begin)),
        *(records.line("sample", run=run, **sample) for sample in samples),
        records.line("end", run=run, **{"samples": len(samples)} | ENFORCING | dict(end)),
    ]


def output(*samples, **changes):
    return "\n".join(lines(*samples, **changes))


def test_a_sample_is_divided_by_its_operations():
    counts = {"idle_ns": 700, "entries": 30, "monitor_tlb": 10, "cycles": 9000}
    (run,), warnings = records.read_log(output(FORK | counts))
    assert (run.samples["fork"], warnings) == ([records.Sample(500, 70, 3, 1, None, 900)], [])
    counted, timed = (run.measurements(unit)["fork"] for unit in ("instructions", "nanoseconds"))
    assert (counted.median, timed.median, timed.cycles) == (430, 500, (900,))


def test_one_cpus_idle_time_is_not_taken_from_the_count_of_several():
    (run,), _ = records.read_log(output(FORK | {"idle_ns": 4000}, begin={"cpus": 2}))
    assert run.measurements("instructions")["fork"].median == 500


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r\r\n", "\r"])
def test_what_a_serial_log_adds_changes_nothing(newline):
    clean = lines(FORK, FORK | {"ns": 6000})
    noisy = [f"[12:00:01.5] \x1b[0m{line}[ 9.1] mmc0: card removed" for line in clean]
    noisy[1:1] = ["# keel-bench micro", "\0\ufffd"]
    assert records.read_log("\ufeff" + newline.join(noisy)) == records.read_log("\n".join(clean))


@pytest.mark.parametrize("seed", range(20))
def test_damage_is_always_noticed_and_never_changes_a_figure(seed):
    rng = random.Random(seed)
    clean = lines(*(FORK | {"ns": 1000 * n} for n in (11, 22, 33)))
    for _ in range(50):
        damaged = list(clean)
        index = rng.randrange(len(clean))
        at = rng.randrange(1, len(clean[index]) - 1)
        head, tail = clean[index][:at], clean[index][at:]
        damaged[index] = rng.choice(
            [f"{head}[ 9.1] random: crng init done\n{tail}", head + tail[1:], head, ""]
        )
        runs, warnings = records.read_log("\n".join(damaged))
        assert warnings
        figures = [sample.nanoseconds for run in runs for sample in run.samples["fork"]]
        kept = [figure for n, figure in enumerate((1100, 2200, 3300), 1) if n != index]
        assert figures == (kept if index in (1, 2, 3) else [])


def test_a_run_does_not_take_the_samples_of_the_next():
    first, second = lines(FORK), lines(FORK, run="2", begin={"system": "el1"})
    runs, warnings = records.read_log("\n".join(first[:-1] + second[1:]))
    assert (runs, len(warnings)) == ([], 2)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (output(FORK | {"operations": 0}), "operations"),
        (output(FORK | {"ns": "nan"}), "ns is not a number"),
        (output({"row": "fork"}), "lacks the field"),
        (output(FORK, end={"samples": 0}), "printed 0 samples"),
        (output(FORK, end={"mode": "off"}), "another mode"),
        (records.line("middle", run=1), "no kind"),
    ],
)
def test_nonsense_with_a_right_checksum_is_refused(text, cause):
    with pytest.raises(KeelError, match=cause):
        records.read_log(text)


def test_another_version_is_refused(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(records, "FORMAT_VERSION", 2)
        text = output(FORK)
    with pytest.raises(KeelError, match="version 2"):
        records.read_log(text)


@pytest.mark.parametrize("where", ["begin", "end"])
@pytest.mark.parametrize(
    "state", [{"locked": 0}, {"disabled_checks": 4}, {"refusals": 1}, {"policy": 0}], ids=str
)
def test_a_run_is_void_unless_all_was_enforcing(where, state):
    workload.read_run(output(FORK), ONE_CPU)
    with pytest.raises(KeelError, match="void"):
        workload.read_run(output(FORK, **{where: state}), ONE_CPU)


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("", ONE_CPU, "0 runs"),
        (output(FORK, end={"samples": 2}), ONE_CPU, "lost 1 of its 2"),
        (output(FORK), BootOptions(cpus=1, mode="off"), "not in mode off"),
    ],
)
def test_an_emulated_run_is_whole_and_what_was_asked_for(text, options, cause):
    with pytest.raises(KeelError, match=cause):
        workload.read_run(text, options)


def test_only_a_row_that_must_wait_may_idle():
    run = workload.read_run(output(FORK | {"idle_ns": 1}), ONE_CPU)
    workload.require_instructions(run, ["fork"])
    with pytest.raises(KeelError, match="idled"):
        workload.require_instructions(run)


PROGRAM = """
#include "harness.h"
static void nothing(unsigned int count) { (void)count; }
static void thrice(unsigned int count) { (void)count; use_rounds(3); }
static void cannot(unsigned int count) { (void)count; skip_workload("no such device"); }
static void fail(unsigned int count) { require(count == 0, "it failed"); }
static const struct workload all[] = {
    {"plain", 5, nothing, NULL, NULL}, {"rounds", 5, nothing, thrice, NULL},
    {"skipped", 1, nothing, cannot, NULL}, {"failing", 1, fail, NULL, NULL},
};
int main(int argc, char **argv) { return run_workloads("trial", argc, argv, all, 4); }
"""


@pytest.fixture(scope="module")
def harness(tmp_path_factory):
    program = tmp_path_factory.mktemp("harness") / "trial"
    program.with_suffix(".c").write_text(PROGRAM)
    units = [program.with_suffix(".c"), *(p for p in workload.HARNESS if p.suffix == ".c")]
    subprocess.run(
        ["gcc", *rootfs.CFLAGS, "-I", workload.SOURCES, "-o", program, *units], check=True
    )
    return lambda *words: subprocess.run(
        [program, *words], capture_output=True, text=True, check=False
    )


def test_python_reads_what_the_harness_prints(harness):
    result = harness("2", "plain", "skipped", "rounds")
    (run,), warnings = records.read_log(result.stdout)
    assert (result.returncode, warnings, run.suite, run.mode) == (0, [], "trial", "off")
    assert {row: len(taken) for row, taken in run.samples.items()} == {"plain": 2, "rounds": 2}
    assert "row=rounds operations=15 " in result.stdout
    assert "skipped is left out: no such device" in result.stderr


def test_a_workload_that_fails_leaves_no_run(harness):
    result = harness("1", "plain", "failing")
    assert (result.returncode, records.read_log(result.stdout).runs) == (1, [])


@pytest.mark.parametrize("words", ["", "1", "0 plain", "101 plain", "1x plain", "1 plain other"])
def test_a_wrong_command_line_measures_nothing(harness, words):
    result = harness(*words.split())
    assert (result.returncode, result.stdout) == (2, "")
