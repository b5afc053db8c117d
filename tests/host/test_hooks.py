# SPDX-License-Identifier: BSD-3-Clause
"""keel hooks, on a tree of a few files. tests/guest/test_own_kernel.py uses Linux itself."""

import json
import os
import re
import subprocess

import pytest

from keel import cli, hooks
from keel.paths import SOURCE_ROOT

ANCHORS = """version = 1
[[edit]]
why = "build it"
file = "Kbuild"
append = "obj-y += keel/"
[[edit]]
why = "hook it"
file = "mm/memory.c"
within = "fault"
prologue = "keel();"
"""


@pytest.fixture
def anchor_file(tmp_path, monkeypatch):
    (tmp_path / "anchors").mkdir()
    (tmp_path / "anchors/test.toml").write_text(ANCHORS)
    monkeypatch.setattr(hooks, "_ANCHORS", tmp_path / "anchors")
    return tmp_path / "anchors/test.toml"


@pytest.fixture
def tree(tmp_path, anchor_file):
    tree = tmp_path / "my linux"
    (tree / "arch/arm64/include/asm").mkdir(parents=True)
    for folder in ("include", "mm", "security"):
        (tree / folder).mkdir()
    (tree / "Kbuild").write_text("obj-y += mm/\n")
    (tree / "mm/memory.c").write_bytes(b"/* \xe9\r */\nvoid fault(void)\n{\n\twork();\n}\n")
    (tree / "mm/memory.c").chmod(0o750)
    return tree


@pytest.fixture
def run(tree, capsys):
    def run(action, status=0):
        assert cli.main(["hooks", action, "--json", str(tree)]) == status
        output = capsys.readouterr()
        return json.loads(output.out) | {"stderr": output.err}

    return run


def snapshot(tree):
    return {
        path: (path.is_file() and path.read_bytes(), path.stat().st_mode)
        for path in tree.rglob("*")
    }


def test_remove_restores_what_install_changed(tree, run):
    before = snapshot(tree)
    report = run("install")
    assert (report["version"], report["ok"], report["missing"]) == (1, True, [])
    assert report["found"][1] == {"file": "mm/memory.c", "anchor": "fault", "why": "hook it"}
    after = snapshot(tree)
    changed = [path for path in after if path.is_file() and after[path] != before.get(path)]
    assert report["changed"] == sorted(str(path.relative_to(tree)) for path in changed)
    assert b"keel();" in (tree / "mm/memory.c").read_bytes()
    assert (tree / "include/keel/abi.h").is_file()

    assert "mm/memory.c" in run("remove")["changed"]
    assert snapshot(tree) == before
    assert run("remove")["changed"] == []


def test_a_second_install_touches_nothing(tree, run):
    run("install")
    times = {path: path.stat().st_mtime_ns for path in tree.rglob("*")}
    assert run("install")["changed"] == []
    assert {path: path.stat().st_mtime_ns for path in tree.rglob("*")} == times


def test_the_owners_changes_outlive_the_hooks(tree, run):
    source = tree / "mm/memory.c"
    expected = source.read_bytes().replace(b"work", b"play")
    run("install")
    source.write_bytes(source.read_bytes().replace(b"work", b"play"))
    run("remove")
    assert source.read_bytes() == expected


def test_a_hard_link_to_an_edited_file_keeps_the_original(tree, run, tmp_path):
    os.link(tree / "Kbuild", tmp_path / "link")
    run("install")
    assert (tmp_path / "link").read_text() == "obj-y += mm/\n"


def test_an_update_drops_what_an_earlier_release_added(tree, run, anchor_file):
    original = (tree / "mm/memory.c").read_bytes()
    run("install")
    (tree / "arch/arm64/keel/retired.c").touch()
    anchor_file.write_text(ANCHORS.rpartition("[[edit]]")[0])
    run("install")
    assert (tree / "mm/memory.c").read_bytes() == original
    assert not (tree / "arch/arm64/keel/retired.c").exists()


@pytest.mark.parametrize("content", [None, "void renamed(void)\n{\n}\n"])
def test_a_missing_anchor_is_named_and_nothing_changes(tree, run, content):
    (tree / "mm/memory.c").unlink()
    if content:
        (tree / "mm/memory.c").write_text(content)
    before = snapshot(tree)
    report = run("install", status=1)
    assert (report["ok"], report["changed"]) == (False, [])
    assert [edit["anchor"] for edit in report["missing"]] == ["fault"]
    assert "mm/memory.c: fault (hook it)\nremedy: " in report["stderr"]
    assert snapshot(tree) == before


@pytest.mark.parametrize("action", ["install", "remove"])
def test_a_folder_that_is_no_kernel_is_left_alone(keel, tmp_path, action):
    result = keel("hooks", action, tmp_path)
    assert (result.returncode, result.stdout) == (1, b"")
    assert b"is not a Linux source tree" in result.stderr
    assert list(tmp_path.iterdir()) == []


def test_the_manual_lists_every_option_that_fails_the_build():
    lists = (SOURCE_ROOT / "kernel-hooks/linux").rglob("options.[ch]")
    source = "".join(path.read_text() for path in lists)
    options = re.findall(r"^(?:NEEDS|FORBIDS\w*)\(CONFIG_(\w+)\)", source, re.MULTILINE)
    manual = (SOURCE_ROOT / "docs/kernels.md").read_text()
    assert options
    assert [name for name in options if f"`{name}`" not in manual] == []


@pytest.mark.parametrize(
    "option", [None, "KPROBES", "DYNAMIC_FTRACE", "BPF_JIT", "KEXEC_CORE", "HIBERNATION"]
)
def test_an_option_that_runs_new_code_fails_the_build_by_name(tmp_path, option):
    for header in ("linux/build_bug.h", "linux/kconfig.h", "keel/compat.h"):
        (tmp_path / header).parent.mkdir(exist_ok=True)
        (tmp_path / header).touch()
    options = SOURCE_ROOT / "kernel-hooks/linux/security/keel/options.h"
    enabled = {"DEBUG_RODATA", "VMAP_STACK", option}
    values = {
        name: int(name in enabled) for name in re.findall(r"\(CONFIG_(\w+)", options.read_text())
    }
    command = ["gcc", "-fsyntax-only", f"-I{tmp_path}", "-Dstatic_assert=_Static_assert"]
    command += ["-DIS_ENABLED(x)=x", *(f"-DCONFIG_{name}={on}" for name, on in values.items())]
    said = subprocess.run([*command, "-xc", options], capture_output=True, text=True, check=False)
    failures = re.findall(r'static assertion failed: "(.*)"', said.stderr)
    reason = "it runs code that the monitor has not admitted (R4)"
    assert failures == ([f"Keel cannot allow CONFIG_{option}: {reason}"] if option else [])
    assert bool(said.returncode) == bool(option)
