# SPDX-License-Identifier: BSD-3-Clause
"""The manifest's word on the policy, and signatures on updates and modules. OpenSSL signs."""

import hashlib
import struct
import subprocess
from collections.abc import Callable, Sequence
from pathlib import Path

from keel import cache, process
from keel.errors import KeelError
from keel.policy.image import SIZE_MAX
from keel.user_files import read_file

MIB = 1 << 20
CAPACITY_MIN = 2 * MIB

_TRAILER = struct.Struct("<8s64s")
_TRAILER_MAGIC = b"KEELSIG1"
_AUTHORITY = struct.Struct("<II32s64s")
_NUMBER_SIZE = 32
_KEY_SIZE_MAX = 64 << 10
# How DER begins every uncompressed P-256 public key.
_P256_PREFIX = bytes.fromhex("3059301306072a8648ce3d020106082a8648ce3d03010703420004")
MAKE_KEY = ("genpkey", "-algorithm", "EC", "-pkeyopt", "ec_paramgen_curve:P-256")
_KEY_REMEDY = f"give a PEM file with no passphrase, as made by `openssl {' '.join(MAKE_KEY)}`"
DEVELOPMENT_LABEL = b"Keel DEVELOPMENT key, made by a build. Never ship a device that trusts it.\n"


def openssl(*arguments: str | Path, given: bytes = b"") -> bytes:
    """Empty if it fails."""
    process.require("openssl")
    result = subprocess.run(["openssl", *arguments], input=given, capture_output=True, check=False)
    return b"" if result.returncode else result.stdout


def write_key(path: Path, pem: bytes) -> None:
    """It appears whole or not at all, and only its owner can read it."""
    partial = path.with_suffix(".partial")
    partial.touch(mode=0o600)
    partial.write_bytes(pem)
    partial.rename(path)


def kept_key(name: str, generate: Callable[[Path], None]) -> Path:
    """Made at its first use, and kept outside the checkout."""
    path = cache.directory("keys") / f"{name}.pem"
    with cache.lock(f"{name}-key"):
        if not path.exists():
            generate(path)
    return path


def new_key(recipe: Sequence[str] = MAKE_KEY) -> bytes:
    key = openssl(*recipe)
    if not key:
        raise KeelError("OpenSSL cannot make a key", "see `keel doctor`")
    return key


def development_key(purpose: str = "policy", recipe: Sequence[str] = MAKE_KEY) -> Path:
    def generate(path: Path) -> None:
        write_key(path, DEVELOPMENT_LABEL + new_key(recipe))

    return kept_key(f"development-{purpose}", generate)


def is_labelled(pem: bytes) -> bool:
    return DEVELOPMENT_LABEL.strip() in pem


def public_key(key: Path) -> bytes:
    """The point's x and y, from a public or a private key."""
    pem = read_file(key, _KEY_SIZE_MAX)
    form = ["-pubin"] if b"PUBLIC KEY-----" in pem else ["-passin", "pass:", "-pubout"]
    der = openssl("pkey", *form, "-outform", "DER", "-ec_conv_form", "uncompressed", given=pem)
    if not der.startswith(_P256_PREFIX):
        raise KeelError(f"{key} is not a P-256 key", _KEY_REMEDY)
    return der.removeprefix(_P256_PREFIX)


def is_development(key: Path, purpose: str = "policy") -> bool:
    made = development_key(purpose)
    return key == made or public_key(key) == public_key(made)


def unsigned(image: bytes) -> bytes:
    signed = len(image) > _TRAILER.size and image[-_TRAILER.size :].startswith(_TRAILER_MAGIC)
    return image[: -_TRAILER.size] if signed else image


def sign(image: bytes, key: Path) -> bytes:
    """The update that carries `image`."""
    public_key(key)  # OpenSSL would sign with any sort of key
    der = openssl("dgst", "-sha256", "-passin", "pass:", "-sign", key, given=image)
    if not der:
        raise KeelError(f"{key} is not a private key", _KEY_REMEDY)
    # A SEQUENCE of two INTEGERs, each with a tag and a length of one byte.
    r, s = der[4 : 4 + der[3]], der[6 + der[3] :]
    numbers = b"".join(int.from_bytes(number).to_bytes(_NUMBER_SIZE) for number in (r, s))
    return image + _TRAILER.pack(_TRAILER_MAGIC, numbers)


def for_manifest(image: bytes | None, key: Path | None = None) -> bytes:
    """struct policy_authority. An update may be twice the size of the first policy."""
    if image is None:
        return bytes(_AUTHORITY.size)
    key = key or development_key()
    capacity = min(max(-(-2 * len(image) // MIB) * MIB, CAPACITY_MIN), SIZE_MAX)
    digest = hashlib.sha256(image).digest()
    return _AUTHORITY.pack(capacity, is_development(key), digest, public_key(key))
