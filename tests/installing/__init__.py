# SPDX-License-Identifier: BSD-3-Clause
"""Builds the wheel, and installs it as a user would."""

import subprocess
import sys

from keel.paths import SOURCE_ROOT


def build_wheel(folder):
    command = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "-d", folder]
    subprocess.run(command, cwd=SOURCE_ROOT, check=True)
    (wheel,) = folder.glob("*.whl")
    return wheel


def install(requirement, environment):
    """Into a new environment of Debian's Python. Gives its folder of programs."""
    subprocess.run(["/usr/bin/python3", "-m", "venv", "--without-pip", environment], check=True)
    pip = [sys.executable, "-m", "pip", "--python", environment / "bin/python"]
    options = ["--quiet", "--disable-pip-version-check", "--no-cache-dir"]
    subprocess.run([*pip, "install", *options, requirement], check=True, umask=0o022)
    return environment / "bin"
