# SPDX-License-Identifier: BSD-3-Clause
"""The files that targets read as they start, and from which the parsers' seeds come."""

import functools

from fuzz.build import HERE, files
from keel import authority, cache
from keel.policy import compile_policy
from policy import generate, modules, tools
from selinux import fixtures

WITH_RIGHTS = f"""{fixtures.FIRST}
(class binder (set_context_mgr)) (class binder_rights (r0 r1 r2 r3))
(classorder (unordered binder binder_rights))
(allow daemon self (binder (set_context_mgr)))
(allow daemon self (binder_rights (all)))
(allow child daemon (binder_rights (r0 r1)))"""


def _write(build):
    folder, source = build.out, build.scratch / "policy.cil"
    fixtures.write(folder)
    texts = {
        "rights": WITH_RIGHTS,
        "generated": generate.policy(1, 24, 40),
        "generated-plain": generate.policy(2, 24, 40, mls=False),
    }
    for name, text in texts.items():
        source.write_text(text)
        (folder / name).write_bytes(compile_policy([source], check_neverallow=False))
    rights = (folder / "rights").read_bytes()
    (folder / "rights-authority").write_bytes(authority.for_manifest(rights, folder / "key.pem"))
    (folder / "base").write_bytes(compile_policy(tools.OWN_POLICY, check_neverallow=False))
    for seed in range(4):
        sizes = {"domains": 5, "files": 3, "rules": 10 * (seed + 1)}
        module = modules.random_module(f"app.n{seed}", seed, tools.TARGETS, **sizes)
        (folder / f"app-{seed}").write_bytes(module.image())
    for tree in sorted(HERE.glob("boot/*.dts")):
        build.run(["dtc", "-q", "-O", "dtb", "-o", folder / f"{tree.stem}.dtb", tree])


@functools.cache
def folder():
    inputs = files(
        *("tests/fuzz/fixtures.py", "tests/fuzz/boot/*.dts", "tests/selinux/*.py"),
        *("tests/selinux/*.cil", "tests/policy/*.py", "tools/keel/policy/*.py"),
        *("tools/keel/policy/native", "tools/keel/authority.py", "userspace/policy/*.cil"),
        "monitor/policy/image_format.h",
    )
    return cache.entry("fuzz-fixtures", inputs, _write, title="making the fuzzers' fixtures")
