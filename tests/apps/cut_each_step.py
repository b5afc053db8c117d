# SPDX-License-Identifier: BSD-3-Clause
"""In the guest: cuts an install, an update and a removal off at each step, and prints the states.

Usage: cut_each_step.py PACKAGE FIRST.kapp SECOND.kapp
"""

import itertools
import json
import os
import subprocess
import sys

PM = "/usr/bin/pm"
FINISHED = 3
package, first, second = sys.argv[1:]


def pm(*words):
    return subprocess.run([PM, *words], check=True, capture_output=True).stdout


def cut(step, *words):
    status = subprocess.run(["/cut", str(step), PM, *words], stdout=subprocess.DEVNULL, check=False)
    assert status.returncode in (0, FINISHED), (step, words)
    return status.returncode != FINISHED


def read(path):
    with open(path, "rb") as file:
        return file.read()


def describe(path):
    status = os.lstat(path)
    content = read(path) if os.path.isfile(path) else None
    label = os.getxattr(path, "security.selinux", follow_symlinks=False)
    return path, status.st_mode, status.st_uid, label, content


def state():
    paths = (
        f"{top}/{name}" for top, folders, files in os.walk("/data") for name in folders + files
    )
    tree = sorted(describe(path) for path in paths if not path.endswith("/floor"))
    return sorted(read("/proc/keel/modules").splitlines()), tree


def remove():
    if os.path.exists(f"/data/app/{package}"):
        pm("uninstall", package)


def install_with_data():
    remove()
    pm("install", first)
    pm(
        "start",
        package,
        ".Editor",
        "echo a >notes/a; echo b >b; : >backup.txt; pm-label backup.txt",
    )


def outcomes(prepare, *words):
    prepare()
    before = state()
    pm(*words)
    after = state()
    assert before != after
    prepare()
    for step in itertools.count(1):
        if not cut(step, *words):
            return
        torn = state() not in (before, after)
        cut(3 + step % 11, "list")  # the recovery is cut off too
        pm("list")
        now = state()
        yield {
            "torn": torn,
            "state": "before" if now == before else "after" if now == after else "?",
        }
        if now != before:
            prepare()


install_with_data()
report = {
    "install": list(outcomes(remove, "install", first)),
    "update": list(outcomes(install_with_data, "install", second)),
    "uninstall": list(outcomes(install_with_data, "uninstall", package)),
}
print(json.dumps(report))
