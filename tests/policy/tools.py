# SPDX-License-Identifier: BSD-3-Clause
"""The programs of this folder, and the policies that they are run on."""

import bz2
import json
import subprocess
from pathlib import Path

import pytest

from keel import cache, debian, rootfs
from keel.policy import build, compile_policy
from policy import generate
from real_inputs import DATA

HERE = Path(__file__).parent
OWN_POLICY = sorted(rootfs.POLICY_SOURCES.glob("*.cil"))
# Types that both Android and the project's policy have.
TARGETS = [
    *("untrusted_app", "isolated_app", "app_data_file", "apk_data_file", "untrusted_app_tmpfs"),
    *("init", "kernel", "zygote", "system_file", "system_data_file", "null_device", "devpts"),
]
POLICIES = ["android-9", "debian", "generated", "own"]
_HEADERS = [*sorted(HERE.glob("*.h")), *build.engine_headers()]


def shared(name):
    if not (DATA / name).exists():
        pytest.skip(f"{DATA / name} is absent")
    return DATA / name


def android():
    return [shared("aosp-9/plat_sepolicy.cil")]


def run(*command, stdin=""):
    result = subprocess.run(command, input=stdin, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr[-4000:]
    return result.stdout


def reference():
    sources = [HERE / "reference.c", build.libsepol()]
    return build.program("policy-reference", sources, _HEADERS, [])


def comparer():
    sources = [HERE / "compare.c", HERE / "sample.c", *build.engine_sources(), build.libsepol()]
    flags = ["-Dcontext_is_valid=engine_context_is_valid"]  # libsepol has one too
    return build.program("policy-compare", sources, _HEADERS, flags)


def reference_binary(files, folder):
    run(reference(), "compile", folder / "reference.bin", *files)
    return folder / "reference.bin"


def reference_answers(binary, queries):
    lines = "".join(f"{' '.join(query)}\n" for query in queries)
    return [
        set(line.split()) for line in run(reference(), "query", binary, stdin=lines).splitlines()
    ]


def write_image(files, folder, **options):
    (folder / "policy.img").write_bytes(compile_policy(files, check_neverallow=False, **options))
    return folder / "policy.img"


def compare(image, binary, count, seed=1):
    """Fails at a difference. Returns the share of the queries that turned on each feature."""
    tally = json.loads(run(comparer(), image, binary, str(seed), str(count)))
    print(tally)
    assert tally["queries"] == count
    return {name: number / count for name, number in tally.items()}


def compare_cil(files, folder, count):
    return compare(write_image(files, folder), reference_binary(files, folder), count)


def generated(folder, seed, types, rules, **options):
    (folder / "generated.cil").write_text(generate.policy(seed, types, rules, **options))
    return [folder / "generated.cil"]


def debian_binary():
    """selinux-policy-default with all of its modules, linked as semodule does, by way of CIL."""
    package, program = debian.unpacked("debian-policy"), reference()

    def make(work):
        for packed in sorted((package / "root/usr/share/selinux/default").glob("*.pp.bz2")):
            module = work.scratch / packed.stem
            module.write_bytes(bz2.decompress(packed.read_bytes()))
            module.with_suffix(".cil").write_text(run(program, "to-cil", module))
        reference_binary(sorted(work.scratch.glob("*.cil")), work.out)

    inputs = [package / cache.MANIFEST, HERE / "reference.c", build.libsepol()]
    return (
        cache.entry("policy-debian", inputs, make, title="linking Debian's policy")
        / "reference.bin"
    )


def require_every_feature(shares):
    assert shares["allowed"] > 0.3
    assert shares["constrained"] > 0.1
    assert [name for name, share in shares.items() if not share] == []


def compare_real(name, folder, count):
    """The comparison that CI samples and the full tests run a million times."""
    if name == "generated":
        require_every_feature(compare_cil(generated(folder, 1, 2500, 50_000), folder, count))
        return
    if name == "debian":
        shares = compare(write_image([debian_binary()], folder), debian_binary(), count)
    else:
        shares = compare_cil(android() if name == "android-9" else OWN_POLICY, folder, count)
    assert shares["allowed"] > 0.5
    assert shares["constrained"] > 0.1
