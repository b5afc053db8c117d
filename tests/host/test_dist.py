# SPDX-License-Identifier: BSD-3-Clause
"""What `make dist` decides before it builds. tests/full/test_dist_full.py runs it."""

import pytest

from keel import dist
from keel.board import board_names
from keel.errors import KeelError

PHONE = "exynos7420-device-s6"


def test_every_variant_is_made_for_release_or_left_out_with_its_reason():
    requests, left_out = dist.plan(None)
    assert {board.name for _, board in dist.variants()} == set(board_names())
    assert sorted([*requests, *left_out]) == sorted(name for name, _ in dist.variants())
    assert {"qemu-virt", "qemu-virt-armv7", "exynos7420-device-espresso"} <= requests.keys()
    for request in requests.values():
        assert not (request.options.test_kernel or request.options.test_monitor or request.dummies)
    assert "lpm3.img" in left_out["hikey960-ram-4G-revision-1"]
    assert f"VENDOR/{PHONE}/boot.img" in left_out[PHONE]


def test_a_phone_takes_its_own_boot_image_and_no_other(tmp_path):
    (tmp_path / PHONE).mkdir()
    (tmp_path / PHONE / "boot.img").touch()
    requests, left_out = dist.plan(tmp_path)
    assert requests[PHONE].stock_boot == tmp_path / PHONE / "boot.img"
    assert "exynos7420-device-note5" in left_out
    assert str(tmp_path / "hikey960") in left_out["hikey960-ram-3G-revision-2"]


def test_wrong_closed_files_are_an_error(tmp_path):
    (tmp_path / "hikey960").mkdir()
    (tmp_path / "hikey960" / "lpm3.img").write_text("other")
    with pytest.raises(KeelError, match=r"lpm3\.img has 5 bytes"):
        dist.plan(tmp_path)


def test_a_mistyped_vendor_folder_makes_nothing(tmp_path, capsys):
    assert dist.main([str(tmp_path / "dist"), "--vendor", str(tmp_path / "absent")]) == 1
    assert "absent is not a folder" in capsys.readouterr().err
    assert not (tmp_path / "dist").exists()
