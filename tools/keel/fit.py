# SPDX-License-Identifier: BSD-3-Clause
"""A signed FIT, and its key in U-Boot's device tree. U-Boot's mkimage signs."""

import shutil
import tempfile
from pathlib import Path

from keel import process
from keel.authority import openssl
from keel.fdt import Fdt, text

# U-Boot 2025.01 lets the FIT itself list what its configuration's signature covers. So each part
# has a signature too, and U-Boot requires both kinds. It knows the key twice, once for each.
_REQUIRED = ("conf", "image")
_SIGNATURE = 'signature {{ algo = "sha256,rsa2048"; key-name-hint = "{}"; {} }};'
_PART = """{name} {{
    data = /incbin/("{name}"); type = "{kind}"; arch = "arm64"; os = "linux"; compression = "none";
    description = "{name}"; {place} hash {{ algo = "sha256"; }}; {signature}
}};"""
_SOURCE = """/dts-v1/;
/ {{
    description = "Keel";
    #address-cells = <1>;
    images {{ {parts} }};
    configurations {{
        default = "keel";
        keel {{ kernel = "kernel"; fdt = "fdt"; ramdisk = "ramdisk"; {signature} }};
    }};
}};
"""


def write(path: Path, key: Path, address: int, kernel: Path, tree: Path, initramfs: Path) -> None:
    """U-Boot copies the kernel to `address`. The command line is in the tree."""
    _sign(path, key, address, {"kernel": kernel, "fdt": tree, "ramdisk": initramfs})


def require_key(control: bytes, key: Path) -> bytes:
    """U-Boot's own tree, with the key added. mkimage writes one there only as it signs."""
    with tempfile.TemporaryDirectory(prefix="keel-") as folder:
        blob = Path(folder, "control.dtb")
        blob.write_bytes(control)
        parts = dict.fromkeys(("kernel", "fdt", "ramdisk"), blob)
        _sign(Path(folder, "sample.fit"), key, 0, parts, "-K", blob)
        tree = Fdt.read(blob)
    for kind in _REQUIRED:
        tree.set(f"/signature/key-{kind}", "required", text(kind))
    return tree.blob()


def _sign(path: Path, key: Path, address: int, parts: dict[str, Path], *more: str | Path) -> None:
    process.require("mkimage")
    described = "\n".join(
        _PART.format(
            name=name,
            kind="flat_dt" if name == "fdt" else name,
            place=f"load = <{address:#x}>; entry = <{address:#x}>;" if name == "kernel" else "",
            signature=_SIGNATURE.format("image", ""),
        )
        for name in parts
    )
    whole = _SIGNATURE.format("conf", 'sign-images = "kernel", "fdt", "ramdisk";')
    certificate = openssl("req", "-x509", "-key", key, "-subj", "/CN=Keel")
    # mkimage hands its paths to a shell, so it gets only these names.
    with tempfile.TemporaryDirectory(prefix="keel-") as name:
        folder = Path(name)
        for part, file in (*parts.items(), *((f"{kind}.key", key) for kind in _REQUIRED)):
            (folder / part).symlink_to(file.absolute())
        for kind in _REQUIRED:  # it reads a public key only from a certificate
            (folder / f"{kind}.crt").write_bytes(certificate)
        (folder / "keel.its").write_text(_SOURCE.format(parts=described, signature=whole))
        process.output(["mkimage", "-f", "keel.its", "-k", ".", *more, "keel.fit"], cwd=folder)
        shutil.move(folder / "keel.fit", path)
