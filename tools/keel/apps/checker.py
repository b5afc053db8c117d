# SPDX-License-Identifier: BSD-3-Clause
"""The installer's own checks, built for the host."""

import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from keel import process
from keel.apps import sources
from keel.errors import KeelError
from keel.policy import build

MODULE_FILES = ("sepolicy.cil", "file_contexts", "seapp_contexts", "mac_permissions.xml")

Report = dict[str, Any]


class RefusedError(KeelError):
    """What is wrong with one of an app's files. `line` is 0 for the file as a whole."""

    def __init__(self, file: str, line: int, reason: str, rules: str = "docs/apps.md") -> None:
        place = f"{file}:{line}" if line else file
        cause = f"{place}: {reason}" if place else reason
        super().__init__(cause, f"correct that and try again; {rules} has the rules")
        self.file = file
        self.line = line
        self.reason = reason


def program() -> Path:
    flags = ["-Wl,--no-as-needed", *sources.HOST_LIBRARIES]
    return build.program("app-checker", sources.checker(), sources.headers(), flags)


def run(verb: str, folder: Path, *arguments: str | Path) -> Report:
    if not folder.is_dir():
        raise RefusedError(str(folder), 0, "this is not a folder")
    return ask(verb, folder, *arguments)


def ask(
    verb: str, subject: str | Path, *arguments: str | Path, rules: str = "docs/apps.md"
) -> Report:
    argv = [program(), verb, subject, *arguments]
    with process.child(argv, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as child:
        output = os.fsdecode(child.communicate()[0])
    if child.returncode == 0:
        return dict(json.loads(output))
    if child.returncode != 1 or not output:
        raise KeelError(f"the checker stopped on {subject}", "check that the host has free memory")
    line, reason, file = output.split("\n", 2)
    raise RefusedError(file, int(line), reason, rules)


def check_module(folder: Path, base: Path) -> tuple[Report, bytes]:
    """What the module holds, and its image, which the monitor's engine has accepted on `base`."""
    with tempfile.TemporaryDirectory(prefix="keel-module-") as scratch:
        image = Path(scratch, "image")
        return run("module", folder, base, image), image.read_bytes()


def check_app(folder: Path) -> Report:
    """All that can be checked without the system that the app is for."""
    return run("app", folder)
