# SPDX-License-Identifier: BSD-3-Clause
"""The policy that a boot enforces, as files in the guest."""

from pathlib import Path

from keel import authority, cpio
from keel.errors import KeelError

GUEST_IMAGE = "/etc/keel/policy.img"
GUEST_BINARY = "/etc/keel/policy.bin"  # for the stock kernel, whose init loads it


def read_image(path: Path) -> bytes:
    try:
        return authority.unsigned(path.read_bytes())
    except OSError as error:
        raise KeelError(
            f"cannot read the policy {path}: {error.strerror}",
            "give an image from `keel policy compile`, or --policy none",
        ) from error


def write_layer(path: Path, policy: Path, mode: str) -> Path:
    image = read_image(policy)
    archive = cpio.Archive()
    archive.add_bytes(GUEST_IMAGE, image)
    if mode == "off":
        archive.add_bytes(GUEST_BINARY, _binary_policy(image))
    archive.write(path)
    return path


def _binary_policy(image: bytes) -> bytes:
    if image.startswith(b"\x8c\xff\x7c\xf9"):  # the stock kernel needs nothing more
        return image
    from keel.policy import binary_policy

    return binary_policy(image)
