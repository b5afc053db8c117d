# SPDX-License-Identifier: BSD-3-Clause
"""Builds the monitor's core for the host and runs each C test of tests/monitor as one case."""

import os
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from keel.architecture import ARCHITECTURES

ROOT = Path(__file__).resolve().parents[2]
MONITOR = ROOT / "monitor"
TESTS = ROOT / "tests" / "monitor"
FOLDERS = [MONITOR / "core", MONITOR / "testing", MONITOR / "arch" / "host", TESTS]
SOURCES = [source for folder in FOLDERS for source in sorted(folder.glob("*.c"))]
ARMV7_TESTS = [TESTS / "armv7" / "test_geometry.c", TESTS / "test_random.c"]


def names_in(sources):
    texts = [source.read_text() for source in sources]
    return [name for text in texts for name in re.findall(r"^TEST\((\w+)\)", text, re.MULTILINE)]


NAMES = names_in(sorted(TESTS.glob("test_*.c")))

COMPILER = os.environ.get("HOSTCC", "gcc")
FLAGS = [
    "-std=gnu11",
    "-g1",
    "-pthread",
    *["-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-Werror"],
    *[f"-I{folder}" for folder in [MONITOR / "include", *FOLDERS]],
]
# These run over every table after every call, and are not what is being tested.
UNSANITIZED = {"oracle.c", "tlb.c"}
LONG_RUN = any(name in os.environ for name in ["KEEL_RANDOM_CALLS", "KEEL_THREAD_ROUNDS"])


def run(*command, timeout=None):
    result = subprocess.run(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
        timeout=timeout,
        env=os.environ | {"ASAN_OPTIONS": "handle_abort=1:detect_leaks=0"},
    )
    if result.returncode != 0:
        pytest.fail(f"{command[0]}: status {result.returncode}\n{result.stdout}", pytrace=False)


def build(folder, sources, sanitizer, options):
    if not shutil.which(COMPILER):
        pytest.fail(f"{COMPILER} is missing: install gcc, or set HOSTCC", pytrace=False)

    def compile_one(source):
        output = folder / f"{source.parent.name}-{source.stem}.o"
        if source.name in UNSANITIZED:
            tuning = ["-O2"]
        else:
            tuning = ["-O0" if source.name.startswith("test_") else "-O1", *sanitizer]
        run(COMPILER, *FLAGS, *tuning, *options, "-c", source, "-o", output)
        return output

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        objects = list(pool.map(compile_one, sources))
    run(COMPILER, "-pthread", *sanitizer, *objects, "-o", folder / "runner")
    return folder / "runner"


@pytest.fixture(scope="module")
def runner(tmp_path_factory):
    sanitizer = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
    return build(tmp_path_factory.mktemp("asan"), SOURCES, sanitizer, ["-DKEEL_TESTING=1"])


@pytest.mark.parametrize("name", NAMES)
def test_core(runner, name):
    run(runner, name, timeout=None if LONG_RUN else 60)


@pytest.fixture(scope="module")
def armv7_runner(tmp_path_factory):
    sources = [source for source in SOURCES if not source.name.startswith("test_")]
    options = ["-DKEEL_TESTING=1", "-DHOST_ARMV7"]
    return build(tmp_path_factory.mktemp("armv7"), sources + ARMV7_TESTS, [], options)


@pytest.mark.parametrize("name", names_in(ARMV7_TESTS))
def test_core_with_armv7s_tables(armv7_runner, name):
    run(armv7_runner, name, timeout=None if LONG_RUN else 60)


@pytest.mark.parametrize("arch", ARCHITECTURES.values(), ids=str)
@pytest.mark.parametrize(
    "call", ["swap_if(word + i, 0, 1)", "increment_below(word + i, 0x3fffffff)"]
)
def test_an_atomic_whose_result_is_ignored_still_stores(tmp_path, arch, call):
    source, listing = tmp_path / "a.c", tmp_path / "a.s"
    loop = f"for (int i = 0; i < count; i++) (void)(word[i + 9] && {call});"
    source.write_text(f'#include "atomic.h"\nvoid f(uint32_t *word, int count) {{ {loop} }}')
    options = ["-O2", "-ffreestanding", f"-I{MONITOR}/arch/{arch}", "-S", "-o", listing]
    run(f"{arch.monitor_cross_compile}gcc", *options, source)
    assert re.search("strex|stxr", listing.read_text())


def build_for_threads(folder, instead=None):
    """With ThreadSanitizer. `instead` stands in for the core's file of that name."""
    sources = [
        instead if instead and source == MONITOR / "core" / instead.name else source
        for source in SOURCES
        if source != MONITOR / "testing" / "call.c"
        and (source.name == "test_threads.c" or not source.name.startswith("test_"))
    ]
    # The one fence is for the log's readers, and ThreadSanitizer warns that it cannot model it.
    return build(folder, sources, ["-fsanitize=thread"], ["-Wno-tsan"])


@pytest.fixture(scope="module")
def threads_runner(tmp_path_factory):
    return build_for_threads(tmp_path_factory.mktemp("tsan"))


@pytest.mark.parametrize("name", names_in([TESTS / "test_threads.c"]))
def test_release_core_has_no_data_race(threads_runner, name):
    run(threads_runner, name, timeout=None if LONG_RUN else 60)
