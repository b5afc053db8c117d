# SPDX-License-Identifier: BSD-3-Clause
"""The files that the stress set needs in the guest."""

from collections.abc import Sequence
from pathlib import Path

from keel import cache, debian, kernel, rootfs, toolchain
from keel.architecture import Architecture
from keel.cpio import Archive
from keel.paths import SOURCE_ROOT
from keel.programs import Program, build_layer

SOURCES = SOURCE_ROOT / "bench" / "stress"
RUNNER = "/stress/run.sh"

_PROGRAMS = ("ballast", "hog", "huge", "remap", "swap")
# docs/stress.md says why the others are left out.
_VM_SELFTESTS = (
    *("khugepaged", "ksm_tests", "madv_populate", "map_fixed_noreplace", "map_populate"),
    *("mlock-random-test", "mlock2-tests", "mrelease_test", "mremap_dontunmap", "mremap_test"),
    *("on-fault-limit", "userfaultfd"),
)
_NEED_64_BITS = ("virtual_address_range",)
_NEED_VM_UTIL = ("khugepaged", "madv_populate", "userfaultfd")
_PRELUDE = SOURCES / "selftests.h"


def for_parts(arch: Architecture, parts: Sequence[str]) -> tuple[Path, ...]:
    shared = (SOURCES / "memory.c", SOURCES / "memory.h")
    programs = [Program(f"/stress/{name}", (SOURCES / f"{name}.c", *shared)) for name in _PROGRAMS]
    layers = [_scripts(parts), build_layer(arch, "stress-programs", programs)]
    if "vm-selftests" in parts:
        layers.append(_vm_selftests(arch))
    if "xtest" in parts and arch is rootfs.OPTEE_ARCHITECTURE:
        layers.append(rootfs.xtest_layer())
    return tuple(layers)


def _scripts(parts: Sequence[str]) -> Path:
    names = ["run.sh", "library.sh", *(f"parts/{part}.sh" for part in parts)]

    def make(build: cache.Build) -> None:
        archive = Archive()
        for name in names:
            archive.add_bytes(f"/stress/{name}", (SOURCES / name).read_bytes(), 0o755)
        archive.write(build.out / rootfs.LAYER)

    inputs = [SOURCES / name for name in names]
    title = "packing the stress set"
    return cache.entry("layer-stress-scripts", inputs, make, title=title) / rootfs.LAYER


def _vm_selftests(arch: Architecture) -> Path:
    linux = kernel.kernel_source()
    tests = linux / "tools/testing/selftests/vm"
    libraries = debian.unpacked("vm-selftests", arch)
    prefix = libraries / "root/usr"

    def make(build: cache.Build) -> None:
        archive = Archive()
        for name in (*_VM_SELFTESTS, *(_NEED_64_BITS if arch.bits == 64 else ())):
            binary = build.scratch / name
            sources = [tests / f"{name}.c", *([tests / "vm_util.c"] * (name in _NEED_VM_UTIL))]
            search = [f"-I{linux}", f"-I{prefix}/include", f"-L{prefix}/{arch.libraries}"]
            units = ["-include", str(_PRELUDE), *map(str, sources), "-l:libcap.a", "-l:libnuma.a"]
            build.run([arch.cc, *search, "-o", binary, *units])
            archive.add_path(f"/stress/vm/{name}", binary)
        archive.write(build.out / rootfs.LAYER)
        build.manifest["packages"] = debian.packages(linux.parent, libraries)

    inputs: list[cache.Input] = [
        linux.parent.name,
        libraries.name,
        toolchain.version(arch.cross_compile),
    ]
    inputs += [_PRELUDE, Path(__file__)]
    title = "building the kernel's vm selftests"
    return cache.entry(f"layer-vm-selftests-{arch}", inputs, make, title=title) / rootfs.LAYER
