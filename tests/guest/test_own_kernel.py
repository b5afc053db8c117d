# SPDX-License-Identifier: BSD-3-Clause
"""keel hooks and keel audit kernel, on Linux itself."""

import json
import shutil

import pytest

from keel import anchors, hooks, kernel
from keel.kernel import Variant
from keel.paths import SOURCE_ROOT


@pytest.mark.parametrize("arch", hooks.ARCHITECTURES)
def test_the_hooks_attach_to_linux_and_come_off_exactly(keel, tmp_path, arch):
    linux = kernel.kernel_source()
    assert hooks.features(linux, arch) == []
    edits = hooks.plan(linux, arch)[1]
    anchor_files = (SOURCE_ROOT / "kernel-hooks/anchors").rglob("*.toml")
    probed = {feature.file for path in anchor_files for feature in anchors.load_features(path)}
    for name in {"Kbuild", *probed, *(edit.file for edit in edits)}:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(linux / name, tmp_path / name)

    def contents():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    before = contents()
    assert (
        f"all {len(edits)} anchors".encode()
        in keel("hooks", "install", "--arch", arch, tmp_path).stdout
    )
    after = contents()
    assert all(after[tmp_path / edit.file] != before[tmp_path / edit.file] for edit in edits)
    assert b"up to date" in keel("hooks", "install", "--arch", arch, tmp_path).stdout
    assert keel("hooks", "remove", "--arch", arch, tmp_path).returncode == 0
    assert contents() == before


def audit(keel, variant):
    result = keel("audit", "kernel", "--json", kernel.build_kernel(variant).vmlinux)
    return result.returncode, json.loads(result.stdout)


def test_the_audit_passes_keels_kernel(keel):
    status, report = audit(keel, Variant(keel=True, testing=True))
    assert (status, report["findings"]) == (0, [])
    assert report["scanned"] > 500_000


def test_the_audit_names_the_stock_kernels_functions(keel):
    status, report = audit(keel, Variant(keel=False, testing=True))
    found = {(item["function"], item["instruction"].split(",")[0]) for item in report["findings"]}
    assert status == 1
    assert found >= {
        ("cpu_do_switch_mm", "msr ttbr0_el1"),
        ("cpu_do_switch_mm", "msr ttbr1_el1"),
        ("cpu_do_resume", "msr vbar_el1"),
        ("__arm_smccc_smc", "smc #0x0"),
        ("__arm_smccc_hvc", "hvc #0x0"),
    }
