# SPDX-License-Identifier: BSD-3-Clause
"""`keel keys`, and the choice of an authority."""

from dataclasses import replace

import pytest

from keel import authority, levelauthority
from keel.board import load_board
from keel.errors import KeelError
from keel.options import BootOptions


@pytest.fixture(scope="module")
def rsa(tmp_path_factory):
    path = tmp_path_factory.mktemp("keys") / "rsa.pem"
    path.write_bytes(authority.new_key(("genpkey", "-algorithm", "RSA")))
    return path


def fingerprints(result):
    assert result.status == 0, result.err
    return {key["purpose"]: key["fingerprint"] for key in result.report["keys"]}


def test_keys_are_taken_however_they_were_saved_and_never_replaced(command, rsa, tmp_path):
    saved, folder = tmp_path / "saved.pem", tmp_path / "keys"
    saved.write_bytes(b"\xef\xbb\xbf" + rsa.read_bytes().replace(b"\n", b"\r\n"))
    made = command("keys", "make", folder, "--root", rsa, "--image", saved, "--json")
    assert fingerprints(made)["root"] == fingerprints(made)["image"] != fingerprints(made)["policy"]
    assert not any(key["development"] for key in made.report["keys"])
    assert {path.stat().st_mode & 0o777 for path in folder.iterdir()} == {0o600}

    again = command("keys", "make", folder)
    assert (again.status, "exists" in again.err) == (1, True)
    assert fingerprints(command("keys", "show", folder, "--json")) == fingerprints(made)


def test_a_development_key_stays_labelled_when_it_is_taken(command, rsa, tmp_path):
    given = ("--root", rsa, "--image", rsa, "--policy", authority.development_key())
    lines = command("keys", "make", tmp_path, *given).out.splitlines()
    assert [line.endswith("DEVELOPMENT") for line in lines] == [False, False, True, False]


def test_a_key_that_does_not_suit_is_named_and_nothing_is_made(command, rsa, tmp_path):
    public = tmp_path / "public.pem"
    public.write_bytes(authority.openssl("pkey", "-in", rsa, "-pubout"))
    for purpose, key, cause in [
        ("--root", authority.development_key(), "not a private RSA key of 2048 bits"),
        ("--image", public, "not a private RSA key"),
        ("--policy", rsa, "not a P-256 key"),
        ("--root", tmp_path / "absent", "cannot read"),
    ]:
        result = command("keys", "make", tmp_path / "keys", purpose, key)
        assert (result.status, cause in result.err) == (1, True), result.err
        assert not (tmp_path / "keys").exists()
    assert "has no root.pem" in command("keys", "show", tmp_path).err


def test_pam_is_the_authority_wherever_optee_is_out_of_reach(tmp_path):
    kernel = tmp_path / "Image"
    kernel.write_bytes(b"a kernel with no driver")
    assert levelauthority.choose(BootOptions(), load_board("qemu-virt")) == "optee"
    for options in (
        BootOptions(board="qemu-virt-armv7"),
        BootOptions(firmware="none"),
        BootOptions(mode="el1", under="xen"),
        BootOptions(kernel=kernel),
    ):
        assert levelauthority.choose(options, load_board(options.board)) == "pam"
        with pytest.raises(KeelError, match="--authority pam"):
            levelauthority.choose(replace(options, authority="optee"), load_board(options.board))
