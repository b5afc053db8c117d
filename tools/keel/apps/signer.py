# SPDX-License-Identifier: BSD-3-Clause
"""The key and the certificate that an app is signed with. OpenSSL signs."""

import re
from dataclasses import dataclass
from pathlib import Path

from keel.authority import kept_key, openssl, write_key
from keel.errors import KeelError
from keel.user_files import read_file

KEY_BITS = range(2048, 4097)
_FILE_SIZE_MAX = 64 << 10
_DEVELOPMENT_NAME = "Keel DEVELOPMENT key"
_MAKE = ("req", "-x509", "-newkey", "rsa:2048", "-noenc", "-days", "10000")
_REMEDY = f"make a pair with `openssl {' '.join(_MAKE)} -keyout KEY -out CERTIFICATE`"


@dataclass(frozen=True)
class Signer:
    key: Path
    certificate: bytes  # DER

    @property
    def is_development(self) -> bool:
        return _DEVELOPMENT_NAME.encode() in self.certificate

    def sign(self, data: bytes) -> bytes:
        signature = openssl("dgst", "-sha256", "-passin", "pass:", "-sign", self.key, given=data)
        if not signature:
            raise KeelError(f"OpenSSL cannot sign with {self.key}", _REMEDY)
        return signature


def load(key: Path, certificate: Path) -> Signer:
    """Both may be in one PEM file."""
    der = openssl("x509", "-outform", "DER", given=read_file(certificate, _FILE_SIZE_MAX))
    if not der:
        raise KeelError(f"{certificate} is not an X.509 certificate", _REMEDY)
    read_file(key, _FILE_SIZE_MAX)  # for its message, if the file is absent or huge
    modulus = openssl("rsa", "-in", key, "-passin", "pass:", "-noout", "-modulus")
    number = re.fullmatch(rb"Modulus=(\w+)\n", modulus)
    if not number or int(number[1], 16).bit_length() not in KEY_BITS:
        raise KeelError(f"{key} is not an RSA key of 2048 to 4096 bits with no passphrase", _REMEDY)
    if modulus != openssl("x509", "-inform", "DER", "-noout", "-modulus", given=der):
        raise KeelError(f"{certificate} is not the certificate of {key}", _REMEDY)
    return Signer(key, der)


def generate(path: Path, name: str) -> None:
    """Write a new key and its certificate to one file."""
    pair = openssl(*_MAKE, "-subj", f"/CN={name}", "-keyout", "-")
    if not pair:
        raise KeelError("OpenSSL cannot make an RSA key", "see `keel doctor`")
    write_key(path, pair)


def development_file() -> Path:
    return kept_key("development-app", lambda path: generate(path, _DEVELOPMENT_NAME))


def development() -> Signer:
    return load(development_file(), development_file())
