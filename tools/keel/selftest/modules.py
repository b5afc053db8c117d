# SPDX-License-Identifier: BSD-3-Clause
"""The kernel modules that userspace/attempts/module loads: a good one, and its bad relatives."""

import struct
from pathlib import Path

from keel import authority, cache, rootfs
from keel.architecture import ARM64, ARMV7
from keel.cpio import Archive
from keel.kernel import TEST_IMPORTER, TEST_MODULE, built_with
from keel.kmod import files, plan
from keel.machine import kernel_image
from keel.options import BootOptions

_GUEST_FOLDER = "/usr/lib/keel/modules"
_SPARE_WORDS = struct.pack("<I", 0x0BADC0DE) * 2
_WRITE_VBAR = {ARM64: 0xD518C000, ARMV7: 0xEE0C0F10}


def modules_layers(options: BootOptions) -> list[Path]:
    """None if the kernel's build lacks a file. The stock kernel loads the same modules."""
    image, arch = kernel_image(options), options.architecture
    module, importer, vmlinux = (
        built_with(image, file) for file in (TEST_MODULE, TEST_IMPORTER, Path("vmlinux"))
    )
    if not (module and importer and vmlinux):
        return []
    key = authority.development_key("module")

    def make(build: cache.Build) -> None:
        kernel, plain = files.Kernel(image, arch), module.read_bytes()
        good = kernel.link(plain)
        forbidden = plain.replace(_SPARE_WORDS, struct.pack("<I", _WRITE_VBAR[arch]) * 2)
        modules = {
            "unsigned": good,
            "signed": authority.sign(good, key),
            "importer": authority.sign(kernel.link(importer.read_bytes()), key),
            "altered": authority.sign(good, key).replace(_SPARE_WORDS, bytes(8), 1),
            "other-key": authority.sign(good, authority.development_key("policy")),
            "other-kernel": authority.sign(
                good.replace(kernel.id, bytes(plan.KERNEL_ID_SIZE)), key
            ),
            "instruction": authority.sign(kernel.link(forbidden), key),
        }
        archive = Archive()
        for name, content in modules.items():
            archive.add_bytes(f"{_GUEST_FOLDER}/{name}.ko", content)
        archive.write(build.out / rootfs.LAYER)

    inputs = [Path(__file__), *sorted(Path(files.__file__).parent.glob("*.py"))]
    inputs += [image, module, importer, key]
    entry = cache.entry(f"layer-modules-{arch}", inputs, make, title="signing the test modules")
    return [entry / rootfs.LAYER]
