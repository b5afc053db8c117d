# SPDX-License-Identifier: BSD-3-Clause
"""An installed, read-only Keel builds and boots, outside the checkout and without root."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

import pytest

import installing
from keel import cache, machine
from keel.options import BootOptions
from keel.paths import SOURCE_ROOT
from keel.trellis import toolchain as trellis

NOBODY = 65534
IS_ROOT = os.geteuid() == 0
# The user builds these, from the installed sources, or fetches them. The rest is lent.
NOT_LENT = ("monitor-", "trusted-application", "layer-keel-", "layer-apps-", "debian-selinux")
NOT_LENT += ("boot-image", "trellis-arm64")


@pytest.fixture(scope="module")
def home():
    """Not under pytest's own folder, which only its owner may enter."""
    with tempfile.TemporaryDirectory(prefix="keel-") as folder:
        os.chmod(folder, 0o755)
        yield Path(folder)


def entries_in_use(scratch):
    """Builds them, so that the user builds no kernel."""
    used, entry = set(), cache.entry

    def note(*arguments, **keywords):
        used.add(path := entry(*arguments, **keywords))
        return path

    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory(dir=scratch) as folder:
        patch.setattr(cache, "entry", note)
        machine.prepare(BootOptions(), ["true"], Path(folder), shell=False)
        for source in trellis.PLUGIN.glob("*.cpp"):
            trellis._plugin_object(source, trellis._clang_version())
    return used


@pytest.fixture(scope="module")
def user(home):
    """Runs a command at home, with a cache that has the slow entries."""
    own = home / "user" / ".cache" / "keel"
    (own / "store").mkdir(parents=True)
    lent = [path for path in entries_in_use(home) if not path.name.startswith(NOT_LENT)]
    same_disk = home.stat().st_dev == cache.root().stat().st_dev
    subprocess.run(["cp", "-al" if same_disk else "-a", *lent, own / "store"], check=True)
    (own / "work").touch()  # so that a kernel's build fails at once
    if IS_ROOT:
        for folder in (home / "user", own.parent, own, own / "store", *(own / "store").iterdir()):
            os.chown(folder, NOBODY, NOBODY)
    kept = {name: value for name, value in os.environ.items() if name.lower().endswith("_proxy")}
    kept |= {name: os.environ[name] for name in ("KEEL_MIRROR",) if name in os.environ}
    identity = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if IS_ROOT else {}

    def run(*command):
        environment = kept | {"HOME": str(home / "user"), "PATH": "/usr/bin:/bin"}
        return subprocess.check_output(
            command, cwd=home / "user", env=environment, text=True, timeout=1200, **identity
        )

    assert run("id", "-u") != "0\n"
    return run


@pytest.fixture(scope="module", params=["wheel", "git"])
def installed(request, home):
    source = (
        installing.build_wheel(home) if request.param == "wheel" else f"git+file://{SOURCE_ROOT}"
    )
    programs = installing.install(source, home / request.param)
    subprocess.run(["chmod", "-R", "a-w", programs.parent], check=True)
    return programs / "keel"


def test_it_boots_a_program_that_it_compiled(user, installed):
    assert json.loads(user(installed, "doctor", "--json"))["ok"]
    user("sh", "-c", """echo '#include <stdio.h>\nint main(void) { puts("built"); }' >a.c""")
    user(installed, "cc", "a.c", "-o", "a")
    said = user(installed, "run", "--add", "a:/tmp", "--", "sh", "-c", "/tmp/a; keelctl status")
    assert said.startswith("built\n")
    assert "el2" in said


def test_its_audit_finds_the_tests(user, installed):
    refusals = json.loads(user(installed, "audit", "--json"))["refusals"]
    assert any(name.startswith("tests/") for refusal in refusals for name in refusal["tests"])
