# SPDX-License-Identifier: BSD-3-Clause
"""The engine against Linux's own security server, asked through /sys/fs/selinux.

Linux is the final oracle, and the only one for sockets' labels, default_* and chains of bounds.
"""

import json

from keel import rootfs
from keel.guest import run_guest
from keel.options import BootOptions, GuestFile
from keel.policy.engine import TRANSITIONS, Engine
from keel.policy.image import Image
from policy import tools

POLICIES = ("android-9", "debian", "generated")


def engine_answers(engine, source, target, task, class_, name):
    source, target, task = map(engine.parse, (source, target, task))
    decision = engine.decide(source, target, class_)
    answers = {
        "canonical": engine.format(target),
        "access": [decision.allowed, decision.auditallow, decision.auditdeny, decision.permissive],
        "validatetrans": engine.may_relabel(source, target, task, class_),
    }
    for kind in TRANSITIONS:
        label = engine.new_context(kind, source, target, class_, name)
        answers[kind] = label and engine.format(label)
    return answers


def require_agreement(image, binary, count, folder, mode=None):
    """With no `mode`, the stock kernel loads `binary`. With one, the guest boots as usual."""
    engine = Engine(Image(image.read_bytes()))
    listing = tools.run(tools.comparer(), image, binary, "1", str(count), "list")
    rows = [line.split(" ") for line in listing.splitlines()]
    queries = [
        (source, target, rows[i - 1][0], engine.class_number(class_), name)
        for i, (source, target, class_, name) in enumerate(rows)
    ]
    (folder / "queries.json").write_text(json.dumps(queries))
    options = BootOptions(
        mode=mode or "off",
        firmware="none",
        cpus=1,
        timeout=600 + count,
        append="quiet audit=0",
        policy=rootfs.POLICY_SOURCES if mode else None,
        files=(
            GuestFile(folder / "queries.json"),
            GuestFile(tools.HERE / "ask_kernel.py"),
            *([] if mode else [GuestFile(binary, "/policy.bin")]),
        ),
    )
    result = run_guest(options, ["python3", "/ask_kernel.py"])
    assert result.status == 0, result.stderr
    kernel_answers = json.loads(result.stdout)
    for row, query, answers in zip(rows, queries, kernel_answers, strict=True):
        ours = engine_answers(engine, *query)
        # Debian keeps two socket classes that no kernel has, and so none labels as sockets.
        if row[2].startswith("obsolete_"):
            ours |= {kind: answers[kind] for kind in TRANSITIONS}
        assert ours == answers, query
    assert sum(answers["access"][0] != 0 for answers in kernel_answers) > count / 4


def compare_with_stock(name, count, folder):
    if name == "debian":
        binary = tools.debian_binary()
        files = [binary]
    else:
        files = tools.android() if name == "android-9" else tools.generated(folder, 3, 200, 3000)
        binary = tools.reference_binary(files, folder)
    require_agreement(tools.write_image(files, folder), binary, count, folder)
