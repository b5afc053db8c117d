# SPDX-License-Identifier: BSD-3-Clause
"""The policy that a boot enforces, as files in the guest."""

from pathlib import Path

from keel import authority, cache, cpio
from keel.errors import KeelError
from keel.policy import binary_policy, build, compile_policy, compiler
from keel.policy.engine import Engine
from keel.policy.image import Image
from keel.rootfs import POLICY_SOURCES

GUEST_IMAGE = "/etc/keel/policy.img"
GUEST_BINARY = "/etc/keel/policy.bin"  # for the stock kernel, whose init loads it
GUEST_FILE_CONTEXTS = "/etc/keel/file_contexts"
_NEEDED_CONTEXTS = ("u:r:setup:s0", "u:r:shell:s0")  # the guest enters these by name


def image_of(policy: Path) -> Path:
    """An image as it is, or the image of a folder's CIL files."""
    if not policy.is_dir():
        return policy
    sources = sorted(policy.glob("*.cil"))
    if not sources:
        raise KeelError(
            f"the folder {policy} holds no .cil file", f"start from a copy of {POLICY_SOURCES}"
        )

    def make(made: cache.Build) -> None:
        (made.out / "policy.img").write_bytes(compile_policy(sources))

    inputs = [build.compiler(), Path(compiler.__file__), *sources]
    return cache.entry("policy", inputs, make, title="compiling the policy") / "policy.img"


def read_image(path: Path) -> bytes:
    try:
        image = authority.unsigned(image_of(path).read_bytes())
    except OSError as error:
        raise KeelError(
            f"cannot read the policy {path}: {error.strerror}",
            "give an image from `keel policy compile`, a folder of CIL, or --policy none",
        ) from error
    Image(image, str(path))  # a boot image pins this one's hash, so its format is checked here
    return image


def _require_guest_domains(image: bytes, policy: Path) -> None:
    """Without them the kernel would only say that it found no init."""
    engine = Engine(Image(image, str(policy)))
    for context in _NEEDED_CONTEXTS:
        if engine.parse(context) is None:
            raise KeelError(
                f"the guest cannot boot on {policy}, which has no context {context}",
                f"start from a copy of {POLICY_SOURCES}; `keel policy query` takes any policy",
            )


def write_layer(path: Path, policy: Path, mode: str) -> Path:
    image = read_image(policy)
    if policy != POLICY_SOURCES:
        _require_guest_domains(image, policy)
    archive = cpio.Archive()
    archive.add_bytes(GUEST_IMAGE, image)
    if mode == "off":
        archive.add_bytes(GUEST_BINARY, binary_policy(image))
    if (policy / "file_contexts").is_file():
        archive.add_path(GUEST_FILE_CONTEXTS, policy / "file_contexts")
    archive.write(path)
    return path
