# SPDX-License-Identifier: BSD-3-Clause
"""`keel audit` on the real monitors."""

import json
import re
import shutil
import subprocess

import pytest

from keel import kernel, monitor
from keel.architecture import ARM64, ARMV7
from keel.audit.rules import ABI
from keel.paths import SOURCE_ROOT


@pytest.mark.parametrize("mode", ["el2", "el1"])
@pytest.mark.parametrize("board", ["qemu-virt", "qemu-virt-armv7"])
def test_the_report_covers_the_build(keel, tmp_path, board, mode):
    page, spdx = tmp_path / "audit.html", tmp_path / "keel.spdx.json"
    result = keel(
        "audit", "--board", board, "--mode", mode, "--json", "--html", page, "--spdx", spdx
    )
    assert result.returncode == 0, result.stderr
    report = json.loads(result.stdout)

    names = [file["name"] for file in report["files"]]
    assert {"monitor/core/table.c", "monitor/core/frame.h", "libfdt/fdt_ro.c"} <= set(names)
    assert any(name.endswith("gate.S") for name in names) == (mode == "el1")
    assert not any("testing/" in name for name in names)
    assert len(report["calls"]) == len(re.findall(r"\tKEEL_CALL_\w+ = ", ABI.read_text())) - 1

    # BearSSL's multiplication takes the most, and is reached only through a pointer.
    assert 2048 < report["stack"]["bytes"] < report["stack"]["size"]
    assert "api_muladd" in report["stack"]["path"]

    guards = {guard["by"] for guard in report["guards"]}
    assert ("HCR.TVM" if mode == "el2" else "scan: mmu-control") in guards
    if (board, mode) == ("qemu-virt-armv7", "el2"):  # which scans nothing
        assert {"HSTR.T12", "HSTR.T15"} <= guards
    assert [refusal["name"] for refusal in report["refusals"] if not refusal["tests"]] == []
    assert "monitor/core/table.c:" in page.read_text()

    lines = report["lines"]
    own_part = sum(file["lines"] for file in report["files"] if file["group"] == "code")
    assert lines["isolation"] < lines["with_services"] == lines["trusted"] - own_part
    assert {f["group"] for f in report["files"] if "monitor/code/" in f["name"]} == {"code"}

    assert [rule["number"] for rule in report["rules"]] == list(range(1, 12))
    assert all(rule["code"] and rule["tests"] for rule in report["rules"])
    assert "core/update" in report["rules"][1]["proofs"]
    assert all(proof["name"] in page.read_text() for proof in report["proofs"])
    assert "BearSSL" in [package["name"] for package in json.loads(spdx.read_text())["packages"]]


@pytest.mark.parametrize(("arch", "mode"), [(ARM64, "el1"), (ARMV7, "el2")], ids=str)
def test_a_build_in_another_folder_gives_the_same_bytes(tmp_path, arch, mode):
    for folder in ("monitor", "el1-shim", "capability-vault"):
        shutil.copytree(SOURCE_ROOT / folder, tmp_path / folder)
    shutil.copytree(kernel.kernel_source() / "scripts/dtc/libfdt", tmp_path / "fdt")
    shutil.copytree(monitor.bearssl_source(), tmp_path / "ssl")
    places = [f"LIBFDT={tmp_path}/fdt", f"BEARSSL={tmp_path}/ssl", f"OUT={tmp_path}"]
    make = ["make", "-s", "-C", tmp_path / "monitor", f"ARCH={arch}", f"MODE={mode}", *places]
    subprocess.run(make, check=True)
    cached = monitor.build(mode, testing=False, arch=arch) / "monitor.bin"
    assert (tmp_path / "monitor.bin").read_bytes() == cached.read_bytes()
