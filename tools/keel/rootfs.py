# SPDX-License-Identifier: BSD-3-Clause
"""The guest's files, as layers: cpio archives that the kernel unpacks one over another."""

import py_compile
import re
import shutil
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from keel import cache, debian, process, toolchain
from keel.apps.layer import apps_layer
from keel.apps.sources import table_reader
from keel.apps.weather import weather_layer
from keel.architecture import ARM64, Architecture
from keel.cpio import Archive
from keel.errors import KeelError
from keel.paths import SOURCE_ROOT

LAYER = "layer.cpio"
GUEST_SOURCES = SOURCE_ROOT / "userspace" / "guest"
SETUP_SOURCES = SOURCE_ROOT / "userspace" / "setup"
POLICY_SOURCES = SOURCE_ROOT / "userspace" / "policy"
KEELCTL_SOURCES = SOURCE_ROOT / "userspace" / "keelctl"
MONITOR_INCLUDE = SOURCE_ROOT / "monitor" / "include"
AUTHORITY_SOURCES = SOURCE_ROOT / "userspace" / "authority"
GUEST_INCLUDES = (f"-I{MONITOR_INCLUDE}", f"-I{AUTHORITY_SOURCES / 'include'}")
OPTEE_ARCHITECTURE = ARM64  # Debian builds it for no other
CFLAGS = ("-std=gnu11", "-O2", "-Wall", "-Wextra", "-Werror", *toolchain.WIDE_TYPES)

_RECIPE = Path(__file__)
_PROGRAMS = ("bin/busybox", "bin/bash", "usr/bin/sqlite3", "usr/bin/stress-ng")
# Nothing here links these, but glibc loads the first, and programs that users add need the rest.
_OTHER_LIBRARIES = (
    *("libgcc_s.so.1", "libpthread.so.0", "libdl.so.2", "librt.so.1", "libstdc++.so.6"),
)
_SELINUX_PROGRAMS = (
    *("bin/ls", "usr/bin/id", "usr/bin/chcon", "usr/bin/runcon"),
    *("usr/sbin/getenforce", "usr/sbin/setenforce", "usr/sbin/getsebool", "usr/sbin/matchpathcon"),
)
_FOLDERS = (
    *("/proc", "/sys", "/root", "/run", "/tmp", "/mnt", "/usr/sbin"),
    *("/var/log", "/var/lib/optee-client", "/data/app", "/data/data"),
)
_PYTHON = "python3.11"
# Large, of no use without a network or a developer, or in need of libraries that are left out.
_PYTHON_LEFT_OUT = (
    *("test", "pydoc_data", "ensurepip", "venv", "dbm", "curses", "sitecustomize.py"),
    *("_test*", "_xx*", "xx*", "_codecs_*", "_ctypes_test*", "_curses*", "_dbm*", "nis.*"),
    "ossaudiodev.*",
)
# OP-TEE's programs come from a newer suite, so they have a C library of their own.
_OPTEE_HOME = "/opt/optee"


def base_layers(arch: Architecture) -> list[Path]:
    selinux = programs_layer(arch, "selinux", _SELINUX_PROGRAMS)
    optee = [_supplicant_layer()] if arch is OPTEE_ARCHITECTURE else []
    ours = [_keel_layer(arch), apps_layer(arch), weather_layer(arch)]
    return [_debian_layer(arch), selinux, *optee, *ours]


def _debian_layer(arch: Architecture) -> Path:
    packages = debian.unpacked("guest", arch)
    root = packages / "root"

    def make(build: cache.Build) -> None:
        archive = Archive()
        programs = [*_PROGRAMS, f"usr/bin/{_PYTHON}"]
        for program in programs:
            archive.add_path(program, root / program)
        stdlib = _python_library(root, build.scratch)
        archive.add_path(f"/usr/lib/{_PYTHON}", stdlib)
        binaries = [*(root / program for program in programs), *stdlib.glob("lib-dynload/*.so")]
        _add_libraries(
            arch, archive, arch.libraries, [root], [*_OTHER_LIBRARIES, *_needed(arch, binaries)]
        )
        archive.add_symlink(f"/lib/{arch.loader}", f"/{arch.libraries}/{arch.loader}")
        archive.add_symlink("/usr/bin/python3", _PYTHON)
        archive.add_symlink("/bin/sh", "busybox")
        archive.write(build.out / LAYER)
        build.manifest["packages"] = debian.packages(packages)

    inputs: list[cache.Input] = [packages / cache.MANIFEST, _RECIPE, sys.implementation.cache_tag]
    return (
        cache.entry(f"layer-debian-{arch}", inputs, make, title="packing the guest's programs")
        / LAYER
    )


def _python_library(root: Path, scratch: Path) -> Path:
    place = f"usr/lib/{_PYTHON}"
    stdlib = scratch / _PYTHON
    shutil.copytree(root / place, stdlib, ignore=shutil.ignore_patterns(*_PYTHON_LEFT_OUT))
    # Compiling at import takes seconds under emulation. Bytecode depends on the version alone.
    if f"python{sys.version_info.major}.{sys.version_info.minor}" == _PYTHON:
        unchecked = py_compile.PycInvalidationMode.UNCHECKED_HASH
        for source in stdlib.rglob("*.py"):
            py_compile.compile(
                str(source),
                str(source.parent / "__pycache__" / f"{source.stem}.cpython-311.pyc"),
                f"/{place}/{source.relative_to(stdlib)}",
                optimize=0,
                invalidation_mode=unchecked,
            )
    return stdlib


def programs_layer(arch: Architecture, part: str, programs: Sequence[str]) -> Path:
    """Programs from a part of pins.toml, with the libraries of that part that they load."""
    packages = debian.unpacked(part, arch)
    root = packages / "root"

    def make(build: cache.Build) -> None:
        archive = Archive()
        for program in programs:
            archive.add_path(program, root / program)
        needed = _needed(arch, (root / program for program in programs))
        _add_libraries(arch, archive, arch.libraries, [root], needed, ("libc.so.6", arch.loader))
        archive.write(build.out / LAYER)
        build.manifest["packages"] = debian.packages(packages)

    inputs: list[cache.Input] = [packages / cache.MANIFEST, _RECIPE, *programs]
    return cache.entry(f"layer-{part}-{arch}", inputs, make, title=f"packing {part}") / LAYER


def _supplicant_layer() -> Path:
    return _optee_layer("tee-supplicant", "usr/sbin/tee-supplicant", ["optee-client"], {})


def xtest_layer() -> Path:
    """OP-TEE's test suite and its trusted applications."""
    plugins = "usr/lib/tee-supplicant/plugins"
    data = {"/lib/optee_armtz": "usr/lib/optee_armtz", f"/{plugins}": plugins}
    return _optee_layer("xtest", "usr/bin/xtest", ["xtest", "optee-client"], data)


def _optee_layer(name: str, program: str, parts: Sequence[str], data: dict[str, str]) -> Path:
    arch = OPTEE_ARCHITECTURE
    packages = [debian.unpacked(part, arch) for part in parts]
    roots = [path / "root" for path in packages]

    def make(build: cache.Build) -> None:
        archive = Archive()
        libraries, binary = f"{_OPTEE_HOME}/lib", f"{_OPTEE_HOME}/bin/{name}"
        archive.add_path(binary, roots[0] / program)
        _add_libraries(arch, archive, libraries, roots, _needed(arch, [roots[0] / program]))
        loader = f"{libraries}/{arch.loader}"
        start = f'#!/bin/sh\nexec {loader} --library-path {libraries} {binary} "$@"\n'
        archive.add_bytes(program, start.encode(), 0o755)
        for destination, source in data.items():
            archive.add_path(destination, roots[0] / source)
        archive.write(build.out / LAYER)
        build.manifest["packages"] = debian.packages(*packages)

    inputs = [_RECIPE, *(path / cache.MANIFEST for path in packages)]
    return cache.entry(f"layer-{name}", inputs, make, title=f"packing {name}") / LAYER


def _needed(arch: Architecture, binaries: Iterable[Path]) -> list[str]:
    listing = process.output([arch.tool("readelf"), "--dynamic", *binaries])
    return re.findall(r"\(NEEDED\).*\[(.+)\]", listing)


def _add_libraries(
    arch: Architecture,
    archive: Archive,
    place: str,
    roots: Sequence[Path],
    names: list[str],
    present: Sequence[str] = (),
) -> None:
    """Add the named libraries and all that they load."""
    folders = [root / prefix / arch.libraries for root in roots for prefix in (".", "usr")]
    added = set(present)
    while names:
        name = names.pop()
        if name in added:
            continue
        library = next((folder / name for folder in folders if (folder / name).exists()), None)
        if library is None:
            raise KeelError(
                f"a guest program needs {name}, which none of its packages holds",
                f"add the package that holds it to {debian.PINS}",
            )
        added.add(name)
        archive.add_path(f"{place}/{name}", library)
        names += _needed(arch, [library])


def _keel_layer(arch: Architecture) -> Path:
    file_contexts = POLICY_SOURCES / "file_contexts"

    def make(build: cache.Build) -> None:
        archive = Archive()
        programs = {
            "/init": SETUP_SOURCES,
            "/sbin/keel-relay": GUEST_SOURCES,
            "/usr/bin/keelctl": KEELCTL_SOURCES,
        }
        for destination, folder in programs.items():
            if sources := sorted(folder.glob("*.c")):
                if folder == KEELCTL_SOURCES:
                    sources += (path for path in table_reader() if path.suffix == ".c")
                    sources.append(AUTHORITY_SOURCES / "client.c")
                binary = build.scratch / folder.name
                build.run([arch.cc, *CFLAGS, *GUEST_INCLUDES, "-o", binary, *sources])
                archive.add_path(destination, binary)
        for script in map(Path, ("/sbin/init", "/usr/sbin/logd", "/usr/bin/tour")):
            archive.add_bytes(str(script), (GUEST_SOURCES / script.name).read_bytes(), 0o755)
        archive.add_path("/etc/keel/file_contexts", file_contexts)
        # libselinux takes SELinux for disabled without the first, and finds the second through it.
        archive.add_bytes("/etc/selinux/config", b"SELINUXTYPE=keel\n")
        archive.add_symlink(
            "/etc/selinux/keel/contexts/files/file_contexts", "/etc/keel/file_contexts"
        )
        for folder_name in _FOLDERS:
            archive.add_directory(folder_name)
        archive.add_character_device("/dev/console", 5, 1)
        archive.add_bytes(
            "/etc/passwd", b"root:x:0:0::/root:/bin/bash\nnobody:x:65534:65534::/:/bin/false\n"
        )
        archive.add_bytes("/etc/group", b"root:x:0:\nnogroup:x:65534:\n")
        archive.add_bytes("/etc/hosts", b"127.0.0.1 localhost keel\n")
        archive.write(build.out / LAYER)
        build.manifest["compiler"] = toolchain.version(arch.cross_compile)

    folders = [path for path in (GUEST_SOURCES, KEELCTL_SOURCES, MONITOR_INCLUDE) if path.exists()]
    inputs: list[cache.Input] = [
        _RECIPE,
        toolchain.version(arch.cross_compile),
        SETUP_SOURCES,
        AUTHORITY_SOURCES,
        file_contexts,
        *folders,
        *table_reader(),
    ]
    title = "building the guest's init and keelctl"
    return cache.entry(f"layer-keel-{arch}", inputs, make, title=title) / LAYER
