# SPDX-License-Identifier: BSD-3-Clause
"""Runs each C test of tests/selinux against the monitor's services, and tries `policy sign`."""

import json
import os
import re
import subprocess

import pytest

from keel import authority, monitor
from keel.paths import SOURCE_ROOT
from keel.policy import build
from selinux import fixtures, images

TESTS = SOURCE_ROOT / "tests" / "selinux"
RUNNER = SOURCE_ROOT / "tests" / "monitor"
NAMES = re.findall(r"(?m)^TEST\((\w+)\)", "".join(p.read_text() for p in sorted(TESTS.glob("*.c"))))


@pytest.fixture(scope="module")
def runner():
    folders = [*(build.MONITOR / name for name in (*monitor.PORTABLE, "arch/host")), TESTS]
    bearssl = monitor.bearssl_source()
    listed = re.findall(r"(?m)^\w+/\w+", (build.MONITOR / "services/bearssl.txt").read_text())
    library = build.program(
        "bearssl.o",
        [bearssl / "src" / f"{name}.c" for name in listed],
        [],
        ["-w", "-r", f"-I{bearssl}/inc", f"-I{bearssl}/src"],
    )
    sources = [source for folder in folders for source in sorted(folder.glob("*.c"))]
    headers = [header for folder in folders for header in sorted(folder.glob("*.h"))]
    flags = ["-O1", "-g1", "-Wconversion", "-pthread", "-isystem", f"{bearssl}/inc"]
    flags += ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
    flags += [f"-I{folder}" for folder in (*folders, RUNNER)]
    headers += [build.MONITOR / "include", RUNNER / "test.h", RUNNER / "choices.h"]
    return build.program("selinux-tests", [*sources, RUNNER / "test.c", library], headers, flags)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("selinux")
    fixtures.write(folder)
    return folder


def run_test(runner, name, files):
    settings = {"KEEL_FIXTURES": str(files), "ASAN_OPTIONS": "handle_abort=1:detect_leaks=0"}
    result = subprocess.run(
        [runner, name], env=os.environ | settings, capture_output=True, text=True, check=False
    )
    if result.returncode:
        pytest.fail(result.stderr, pytrace=False)


@pytest.mark.parametrize("name", NAMES)
def test_services(runner, files, name):
    run_test(runner, name, files)


def test_the_monitor_takes_what_the_command_signs(keel, runner, files, tmp_path):
    for name in ("authority", "first"):
        (tmp_path / name).symlink_to(files / name)
    # The input has another key's signature, and the serial that the test expects.
    arguments = [files / "other-key", "--key", files / "key.pem", "--serial", "6", "--json"]
    result = keel("policy", "sign", *arguments, "-o", tmp_path / "second")
    report = json.loads(result.stdout)
    assert (report["serial"], report["development_key"], result.stderr) == (6, False, b"")
    run_test(runner, "an_update_changes_the_answers_and_keeps_the_sids", tmp_path)


def test_the_development_key_is_made_once_and_labelled(keel, files, empty_cache, tmp_path):
    result = keel("policy", "sign", files / "first", "-o", tmp_path / "update")
    assert b"DEVELOPMENT key" in result.stderr
    (key,) = (empty_cache / "keys").iterdir()
    content = key.read_bytes()
    assert content.startswith(b"Keel DEVELOPMENT key")
    assert key.stat().st_mode & 0o777 == 0o600
    assert authority.development_key().read_bytes() == content

    copy = tmp_path / "copy.pem"
    copy.write_bytes(content)
    assert authority.is_development(copy)


def test_a_key_reads_the_same_however_it_was_saved(files, tmp_path):
    key, saved = files / "key.pem", tmp_path / "saved.pem"
    saved.write_bytes(b"\xef\xbb\xbf" + key.read_bytes().replace(b"\n", b"\r\n"))
    assert authority.public_key(saved) == authority.public_key(key)
    assert authority.unsigned(authority.sign(b"image", saved)) == b"image"
    subprocess.run(["openssl", "pkey", "-in", key, "-pubout", "-out", saved], check=True)
    assert authority.public_key(saved) == authority.public_key(key)


def test_signing_names_what_is_wrong_and_writes_nothing(keel, files, tmp_path):
    public, output = tmp_path / "public.pem", tmp_path / "update"
    subprocess.run(
        ["openssl", "pkey", "-in", files / "key.pem", "-pubout", "-out", public], check=True
    )
    for image, key, cause in [
        ("half", files / "key.pem", b"is truncated"),
        ("first", tmp_path / "absent", b"cannot read"),
        ("first", images.new_key(tmp_path / "long.pem", "P-384"), b"is not a P-256 key"),
        ("first", public, b"is not a private key"),
    ]:
        result = keel("policy", "sign", files / image, "--key", key, "-o", output)
        assert result.returncode == 1
        assert cause in result.stderr
        assert not output.exists()
