# SPDX-License-Identifier: BSD-3-Clause
"""keel hooks and keel audit kernel, on Linux itself."""

import json
import shutil

from keel import anchors, kernel
from keel.kernel import Variant
from keel.paths import SOURCE_ROOT


def test_the_hooks_attach_to_linux_and_come_off_exactly(keel, tmp_path):
    folder = SOURCE_ROOT / "kernel-hooks/anchors"
    files = [*folder.glob("*.toml"), *folder.glob("arm64/*.toml")]
    edits = [edit for path in files for edit in anchors.load(path)]
    for name in {"Kbuild", *(edit.file for edit in edits)}:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(kernel.kernel_source() / name, tmp_path / name)

    def contents():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    before = contents()
    assert f"all {len(edits)} anchors".encode() in keel("hooks", "install", tmp_path).stdout
    after = contents()
    assert all(after[tmp_path / edit.file] != before[tmp_path / edit.file] for edit in edits)
    assert b"up to date" in keel("hooks", "install", tmp_path).stdout
    assert keel("hooks", "remove", tmp_path).returncode == 0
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
