# SPDX-License-Identifier: BSD-3-Clause
"""Fetching from Debian, against a mirror on disk, and the kernel's configuration."""

import subprocess

import pytest

from keel import cache, debian, kernel
from keel.errors import KeelError


@pytest.fixture
def deb(tmp_path, monkeypatch, empty_cache):
    """A package that the pin `thing` resolves to."""
    (tmp_path / "thing/DEBIAN").mkdir(parents=True)
    (tmp_path / "thing/DEBIAN").chmod(0o755)
    (tmp_path / "thing/DEBIAN/control").write_text(
        "Package: thing\nVersion: 1:2.5-3\nArchitecture: all\nMaintainer: k\nDescription: k\n"
    )
    (tmp_path / "thing/file").write_text("content")
    deb = tmp_path / "thing.deb"
    subprocess.run(["dpkg-deb", "--build", tmp_path / "thing", deb], check=True)
    archive = debian.Archive(
        f"copy:{deb}", "thing_1%3a2.5-3_all.deb", f"SHA256:{cache.sha256(deb)}"
    )
    monkeypatch.setattr(debian, "_resolve", lambda pin, arch, build: [archive])
    monkeypatch.setattr(debian, "load_pin", lambda part: debian.Pin("bookworm", ("thing",), "2.5"))
    return deb


def test_a_package_is_unpacked_recorded_and_not_fetched_twice(deb):
    entry = debian.unpacked("thing")
    assert (entry / "root/file").read_text() == "content"
    record = {"name": "thing", "version": "1:2.5-3", "sha256": cache.sha256(deb)}
    assert debian.packages(entry) == [record]
    deb.unlink()
    assert debian.unpacked("thing") == entry


@pytest.mark.parametrize("fault", ["refused", "altered"])
def test_a_bad_download_gives_cause_and_remedy_and_is_not_kept(deb, empty_cache, fault):
    deb.unlink()
    if fault == "altered":
        deb.write_text("something else")
    with pytest.raises(KeelError, match=r"did not supply thing_.*KEEL_MIRROR"):
        debian.unpacked("thing")
    assert list(empty_cache.rglob("*.deb")) == []


def test_another_upstream_release_is_refused(deb, monkeypatch):
    monkeypatch.setattr(debian, "load_pin", lambda part: debian.Pin("bookworm", ("thing",), "2.4"))
    with pytest.raises(KeelError, match=r"has thing 1:2\.5-3, but Keel is pinned to 2\.4"):
        debian.unpacked("thing")


def test_a_mirror_without_an_index_gives_cause_and_remedy(tmp_path, empty_cache, monkeypatch):
    monkeypatch.setenv("KEEL_MIRROR", f"file:{tmp_path}/absent")
    with pytest.raises(KeelError, match=r"(?s)Release file.*KEEL_MIRROR"):
        debian.unpacked("u-boot")


@pytest.mark.parametrize(
    ("version", "matches"),
    [
        ("6.1.195-1", True),
        ("6.1-2", True),
        ("6.1+dfsg", True),
        ("6.12.1", False),
        ("6.1~rc", False),
    ],
)
def test_a_pin_follows_point_releases_only(version, matches):
    assert debian.is_release(version, "6.1") == matches


def test_each_option_that_kconfig_dropped_is_named():
    requested = "CONFIG_A=y\r\n# CONFIG_B is not set\nCONFIG_C=8\nCONFIG_D=n\n"
    kernel.verify_config(requested, "CONFIG_A=y\nCONFIG_C=8\nCONFIG_E=y\n")
    with pytest.raises(
        KeelError, match="A is n, not y; CONFIG_B is y, not n; CONFIG_C is 4, not 8"
    ):
        kernel.verify_config(requested, "CONFIG_B=y\nCONFIG_C=4\n")
