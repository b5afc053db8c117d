# SPDX-License-Identifier: BSD-3-Clause
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from keel import cache
from keel.errors import KeelError
from keel.paths import SOURCE_ROOT

pytestmark = pytest.mark.usefixtures("empty_cache")


def copy_of(source, calls):
    def make(build):
        calls.append(source.read_text())
        (build.out / "copy").write_text(source.read_text())

    return cache.entry("copy", [source], make, title="copying")


@pytest.fixture
def source(tmp_path):
    (tmp_path / "source").write_text("one")
    return tmp_path / "source"


def test_builds_once_for_each_content_and_is_silent_when_warm(source, capsys):
    calls = []
    first = copy_of(source, calls)
    assert capsys.readouterr() == ("", "keel: copying\n")
    os.utime(source, (1, 1))
    assert copy_of(source, calls) == first
    assert capsys.readouterr() == ("", "")
    source.write_text("two")
    assert (copy_of(source, calls) / "copy").read_text() == "two"
    source.write_text("one")
    assert copy_of(source, calls) == first
    assert calls == ["one", "two"]
    assert cache.manifest(first)["version"] == 1


def test_keys_tell_inputs_apart(tmp_path):
    keys = [cache.key(inputs) for inputs in (["ab", "c"], ["a", "bc"], ["abc"], [b"abc"])]
    keys.append(cache.key([tmp_path]))
    (tmp_path / "a").write_text("")
    keys.append(cache.key([tmp_path]))
    renamed = (tmp_path / "a").rename(tmp_path / "b")
    keys.append(cache.key([tmp_path]))
    renamed.chmod(0o755)
    keys.append(cache.key([tmp_path]))
    assert len(set(keys)) == len(keys)


def test_a_source_edited_during_the_build_is_built_again(source):
    def make(build):
        (build.out / "copy").write_text(source.read_text())
        source.write_text("two")

    assert (cache.entry("copy", [source], make, title="copying") / "copy").read_text() == "two"


def test_concurrent_builders_share_one_build():
    calls = []

    def make(build):
        calls.append(build)
        time.sleep(0.2)

    with ThreadPoolExecutor(4) as pool:
        paths = set(pool.map(lambda _: cache.entry("slow", [], make, title="slow"), range(4)))
    assert len(paths) == len(calls) == 1


def test_a_failure_shows_the_log_and_stores_nothing(empty_cache):
    def make(build):
        (build.out / "half").touch()
        build.run(["sh", "-c", "echo $((6 * 7)) errors >&2; exit 1"], remedy="mend it")

    with pytest.raises(KeelError, match="42 errors") as failure:
        cache.entry("broken", [], make, title="breaking")
    assert failure.value.remedy == "mend it"
    assert "42 errors" in (empty_cache / "logs/broken.log").read_text()
    assert list(empty_cache.rglob("half")) == []


def test_the_callers_flags_do_not_reach_a_build(monkeypatch):
    monkeypatch.setenv("CFLAGS", "-O0")

    def make(build):
        build.run(["sh", "-c", "env >env"], cwd=build.out, env={"GIVEN": "1"})

    environment = (cache.entry("env", [], make, title="env") / "env").read_text()
    assert "GIVEN=1" in environment
    assert "CFLAGS" not in environment


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_build_leaves_no_entry_and_no_child(number, empty_cache, tmp_path):
    os.mkfifo(tmp_path / "alive")
    script = """if True:
        import signal, sys
        from keel import cache
        signal.signal(signal.SIGINT, signal.default_int_handler)
        step = ["sh", "-c", 'touch half; exec sleep 100 >"$0"', sys.argv[1]]
        cache.entry("slow", [], lambda build: build.run(step, cwd=build.out), title="slow")
    """
    command = [sys.executable, "-c", script, tmp_path / "alive"]
    with (
        subprocess.Popen(command, cwd=SOURCE_ROOT / "tools", stderr=subprocess.DEVNULL) as builder,
        (tmp_path / "alive").open() as alive,
    ):
        builder.send_signal(number)
        started = time.monotonic()
        alive.read()
        assert time.monotonic() - started < 50, "the step ran to its end"
    assert list((empty_cache / "store").iterdir()) == []
    assert not (cache.entry("slow", [], lambda build: None, title="slow") / "half").exists()


def test_only_old_and_superseded_entries_are_pruned():
    def numbered(number):
        return cache.entry("n", [str(number)], lambda build: None, title="n")

    paths = [numbered(number) for number in range(8)]
    assert all(path.exists() for path in paths)
    for age, path in enumerate(paths):
        os.utime(path, (age, age))
    numbered(8)
    assert [path for path in paths if path.exists()] == paths[-(cache.KEPT_ENTRIES - 1) :]


def test_an_unusable_cache_names_the_variable(source, monkeypatch):
    monkeypatch.setenv("KEEL_CACHE", str(source))
    with pytest.raises(KeelError, match="KEEL_CACHE"):
        copy_of(source, [])
