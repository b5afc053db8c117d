# SPDX-License-Identifier: BSD-3-Clause
import io
import json
import os
import signal
import subprocess
from dataclasses import dataclass

import pytest

from keel import cli
from keel.paths import SOURCE_ROOT


@pytest.fixture(scope="session")
def keel():
    """Runs ./keel as a user would. Keyword arguments go into its environment."""

    def run(*arguments, **environment):
        return subprocess.run(
            [SOURCE_ROOT / "keel", *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=os.environ | {name: str(value) for name, value in environment.items()},
            check=False,
        )

    return run


@dataclass
class Typed:
    status: int
    out: str
    err: str

    @property
    def report(self):
        return json.loads(self.out)


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs a keel command in this process, with `typed` as its input."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setattr(signal, "signal", lambda *_: None)

    def run(*arguments, typed=""):
        monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        status = cli.main([str(argument) for argument in arguments])
        return Typed(status, *capsys.readouterr())

    return run


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("KEEL_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def pytest_unconfigure(config):
    """End with one line of totals, for programs to read."""
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter is None or not reporter.stats:
        return

    def count(*outcomes):
        return sum(len(reporter.stats.get(outcome, ())) for outcome in outcomes)

    totals = f"{count('passed', 'xpassed')} passed, {count('failed', 'error')} failed"
    skipped = count("skipped", "xfailed")
    print(totals + (f", {skipped} skipped" if skipped else ""))
