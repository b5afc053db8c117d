# SPDX-License-Identifier: BSD-3-Clause
"""A device's keys: the owner's, in a folder, or else development keys. OpenSSL makes them."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from keel import authority
from keel.errors import KeelError
from keel.user_files import read_file

PURPOSES = {
    "root": "TF-A's root of trust, whose hash is in BL1 and BL2",
    "image": "signs the FIT; U-Boot has its public half",
    "policy": "signs policy updates; the manifest has its public half",
    "module": "signs kernel modules; the manifest has its public half",
}

_FOR_THE_MONITOR = ("policy", "module")  # P-256
_RSA_BITS = 2048  # what TF-A's QEMU port verifies
_MAKE_RSA = ("genpkey", "-algorithm", "RSA", "-pkeyopt", f"rsa_keygen_bits:{_RSA_BITS}")
_FILE_SIZE_MAX = 64 << 10


@dataclass(frozen=True)
class Key:
    purpose: str
    path: Path
    fingerprint: str  # the SHA-256 of its public half, in DER
    development: bool


def _recipe(purpose: str) -> tuple[str, ...]:
    return authority.MAKE_KEY if purpose in _FOR_THE_MONITOR else _MAKE_RSA


def _clean(purpose: str, path: Path) -> bytes:
    """The private key as OpenSSL writes it, if it suits the purpose."""
    given = read_file(path, _FILE_SIZE_MAX)
    pem = authority.openssl("pkey", "-passin", "pass:", given=given)
    if purpose in _FOR_THE_MONITOR:
        authority.public_key(path)
        wanted, suits = "a private key", bool(pem)
    else:
        modulus = authority.openssl("rsa", "-noout", "-modulus", given=pem)
        number = re.fullmatch(rb"Modulus=(\w+)\n", modulus)
        wanted = f"a private RSA key of {_RSA_BITS} bits"
        suits = number is not None and int(number[1], 16).bit_length() == _RSA_BITS
    if not suits:
        raise KeelError(
            f"{path} is not {wanted}, in PEM and with no passphrase",
            f"make one with `openssl {' '.join(_recipe(purpose))}`",
        )
    return authority.DEVELOPMENT_LABEL + pem if authority.is_labelled(given) else pem


def find(purpose: str, folder: Path | None) -> Path:
    """With no folder, the development key."""
    if folder is None:
        return authority.development_key(purpose, _recipe(purpose))
    path = folder / f"{purpose}.pem"
    if not path.is_file():
        raise KeelError(f"{folder} has no {path.name}", "make the folder with `keel keys make`")
    _clean(purpose, path)
    return path


def describe(purpose: str, folder: Path | None) -> Key:
    path = find(purpose, folder)
    pem = _clean(purpose, path)
    public = authority.openssl("pkey", "-pubout", "-outform", "DER", given=pem)
    return Key(purpose, path, hashlib.sha256(public).hexdigest(), authority.is_labelled(pem))


def make(folder: Path, taken: Mapping[str, Path]) -> None:
    """Fills the folder with copies of the keys taken, and new ones. It replaces none."""
    made = {purpose: _clean(purpose, path) for purpose, path in taken.items()}
    for purpose in PURPOSES:
        path = folder / f"{purpose}.pem"
        if path.exists() or path.is_symlink():
            raise KeelError(
                f"{path} exists, and a device may trust it", "name a folder without keys"
            )
    for purpose in PURPOSES.keys() - made:
        made[purpose] = authority.new_key(_recipe(purpose))
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for purpose, pem in made.items():
        authority.write_key(folder / f"{purpose}.pem", pem)
