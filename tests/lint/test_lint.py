# SPDX-License-Identifier: BSD-3-Clause
"""The linters, as tests, so that one total covers everything that CI checks."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from keel import debian, levelauthority, libkeel, monitor, rootfs
from keel.apps import layer
from keel.architecture import ARM64, ARMV7
from keel.paths import SOURCE_ROOT
from keel.policy import build as engine
from keel.trellis import toolchain as trellis

GENERATED = re.compile(r"\.git|\.venv|build|dist|__pycache__|\..*_cache|.*\.egg-info")
APP_FOLDERS = ("app-checker", "apps", "module", "package-manager", "pm-label", "service", "zygote")
APP_FOLDERS += ("context-manager",)
SPDX = re.compile(rb"SPDX-License-Identifier: \(?(BSD-3-Clause|GPL-2\.0-only)")


def source_files():
    for folder, folders, names in os.walk(SOURCE_ROOT):
        folders[:] = sorted(name for name in folders if not GENERATED.fullmatch(name))
        yield from (Path(folder, name) for name in sorted(names) if name != ".git")


def head(path):
    with path.open("rb") as file:
        return file.readline() + file.readline()


def passes(*command):
    result = subprocess.run(
        command, cwd=SOURCE_ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False
    )
    if result.returncode != 0:
        pytest.fail(result.stdout.decode(errors="replace"), pytrace=False)


def test_ruff():
    passes(sys.executable, "-m", "ruff", "check")


def test_ruff_format():
    passes(sys.executable, "-m", "ruff", "format", "--check")


def test_mypy():
    passes(sys.executable, "-m", "mypy", "--strict", "tools")


def test_shellcheck():
    scripts = [
        path
        for path in source_files()
        if path.suffix == ".sh" or re.match(rb"#!.*\b(ba)?sh\b", head(path))
    ]
    passes("shellcheck", *scripts)


def test_clang_format():
    sources = [path for path in source_files() if path.suffix in (".c", ".cpp", ".h")]
    passes("clang-format", "--dry-run", "--Werror", *sources)


@pytest.mark.parametrize("part", ["ARCH=arm64", "ARCH=armv7 TIDIED=arch/armv7"])
def test_clang_tidy_on_the_monitor(part):
    passes("make", "-C", "monitor", "tidy", *part.split(), f"BEARSSL={monitor.bearssl_source()}")


def programs():
    """C for user space. What is licensed for Linux alone needs the kernel's headers."""
    for path in source_files():
        relative = path.relative_to(SOURCE_ROOT)
        ours = relative.parts[0] in ("userspace", "bench", "tests", "tools")
        if ours and path.suffix == ".c" and b"GPL-2.0-only" not in head(path):
            yield relative


def programs_and_architectures():
    """What differs on ARMv7 is checked for it too. Its compiler sees the rest, with -Werror."""
    for source in programs():
        differs = re.search(
            r"__arm__|__aarch64__|sizeof\(void \*\)", (SOURCE_ROOT / source).read_text()
        )
        yield from ((source, arch) for arch in ((ARM64, ARMV7) if differs else (ARM64,)))


@pytest.mark.parametrize(("source", "arch"), list(programs_and_architectures()), ids=str)
def test_clang_tidy(source, arch):
    """C is taken to be for the guest, unless a compile_flags.txt above it says otherwise."""
    own_flags = any((SOURCE_ROOT / up / "compile_flags.txt").exists() for up in source.parents)
    guest = ["--", f"--target={arch.triplet}", *rootfs.CFLAGS, *libkeel.INCLUDES]
    if source.parent.name in APP_FOLDERS:
        guest += [*engine.CFLAGS, "-isystem", layer.library_headers(arch)]
    if source.parent.name in ("authority", "keelctl"):
        guest += [*rootfs.GUEST_INCLUDES, "-isystem", levelauthority.pam_headers(ARM64)]
    if "trellis" in (*source.parts, source.stem):
        guest += [*trellis.RUNTIME_FLAGS, "-Wno-unknown-attributes"]
    if source.parent.name == "servicemanager":
        guest += ["-isystem", debian.unpacked("android-native") / "root/cmds/servicemanager"]
    own = [f"--extra-arg=-isystem{monitor.bearssl_source()}/inc"]
    passes("clang-tidy", "--quiet", source, *(own if own_flags else guest))


def test_every_file_names_its_licence():
    unmarked = [
        str(path.relative_to(SOURCE_ROOT))
        for path in source_files()
        # These formats have no comments.
        if path.name not in ("LICENSE", "GPL-2.0-only.txt", "compile_flags.txt")
        and path.suffix != ".json"
        and not SPDX.search(head(path))
    ]
    assert unmarked == []
