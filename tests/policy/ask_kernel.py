# SPDX-License-Identifier: BSD-3-Clause
"""In the guest: loads /policy.bin, if there is one, and prints Linux's answers to /queries.json."""

import json
import os
from pathlib import Path
from urllib.parse import quote

SELINUXFS = Path("/sys/fs/selinux")
POLICY = Path("/policy.bin")


def ask(name, *words):
    """The reply, or None if the request is refused."""
    file = os.open(SELINUXFS / name, os.O_RDWR)
    try:
        os.write(file, " ".join(map(str, words)).encode())
        return "" if name == "validatetrans" else os.read(file, 4096).decode().rstrip("\0")
    except OSError:
        return None
    finally:
        os.close(file)


def label(name, *words):
    """A permissive kernel returns even an invalid context, so ask whether it is one."""
    text = ask(name, *words)
    return text and ask("context", text)


def answers(source, target, task, class_, name):
    allowed, _, auditallow, auditdeny, _, flags = ask("access", source, target, class_).split()
    return {
        "canonical": ask("context", target),
        "access": [int(word, 16) for word in (allowed, auditallow, auditdeny, flags)],
        "create": label("create", source, target, class_, quote(name)),
        "member": label("member", source, target, class_),
        "relabel": label("relabel", source, target, class_),
        "validatetrans": ask("validatetrans", source, target, class_, task) is not None,
    }


if __name__ == "__main__":
    queries = json.loads(Path("/queries.json").read_text())
    if POLICY.exists():
        with (SELINUXFS / "load").open("wb", buffering=0) as load:
            load.write(POLICY.read_bytes())
    print(json.dumps([answers(*query) for query in queries]))
