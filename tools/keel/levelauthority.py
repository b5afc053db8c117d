# SPDX-License-Identifier: BSD-3-Clause
"""Who may raise a level: the choice, the manifest's word on it, and the guest's files."""

import struct
from pathlib import Path

from keel import authority, cache, debian, rootfs, toolchain, trustedapp
from keel.architecture import Architecture
from keel.board import Board
from keel.cpio import Archive
from keel.errors import KeelError
from keel.options import BootOptions

DOMAIN = "u:r:authority:s0"

_MANIFEST = struct.Struct("<II64s64s")
_KIND_KEY, _KIND_DOMAIN = 1, 2
_DEVELOPMENT = 1
_DRIVER_MARK = b"linaro,optee-tz"
_PAM_FILES = ("libpam.so.0", "security/pam_unix.so", "security/pam_faillock.so")


def choose(options: BootOptions, board: Board) -> str:
    """`optee` wherever Linux can reach it, and otherwise `pam`."""
    obstacle = None
    if not (board.firmware and board.firmware.optee):
        obstacle = f"Keel has no OP-TEE for {board.name}"
    elif options.firmware != "chain":
        obstacle = "--firmware none has no secure world"
    elif options.under == "xen":
        obstacle = "Xen's guest cannot reach OP-TEE"
    elif options.kernel and _DRIVER_MARK not in options.kernel.read_bytes():
        obstacle = f"{options.kernel} has no OP-TEE driver"
    if obstacle and options.authority == "optee":
        raise KeelError(obstacle, "give --authority pam, or leave the choice to Keel")
    return options.authority or ("pam" if obstacle else "optee")


def for_manifest(kind: str) -> bytes:
    """struct keel_authority"""
    if kind == "pam":
        return _MANIFEST.pack(_KIND_DOMAIN, _DEVELOPMENT, b"", DOMAIN.encode())
    key = authority.public_key(trustedapp.ticket_key())
    return _MANIFEST.pack(_KIND_KEY, _DEVELOPMENT, key, b"")


def layers(kind: str, board: Board) -> list[Path]:
    """They go over rootfs.base_layers()."""
    arch = board.architecture
    if kind == "optee" and board.firmware:
        application = trustedapp.build(board.firmware.optee)
        # It holds the key.
        private = {f"/lib/optee_armtz/{application.name}": application.read_bytes()}
        return [_daemon_layer(arch, kind, private)]
    private = {
        "/etc/pam.d/keel": (rootfs.AUTHORITY_SOURCES / "pam.conf").read_bytes(),
        "/etc/pam.d/other": b"",
        "/etc/shadow": b"",
        "/etc/.pwd.lock": b"",
    }
    modules = [f"{arch.libraries}/{name}" for name in _PAM_FILES]
    return [rootfs.programs_layer(arch, "pam", modules), _daemon_layer(arch, kind, private)]


def pam_headers(arch: Architecture) -> Path:
    return debian.unpacked("pam", arch) / "root/usr/include"


def _daemon_layer(arch: Architecture, kind: str, private: dict[str, bytes]) -> Path:
    """The daemon, and files that only root may read."""
    folder = rootfs.AUTHORITY_SOURCES
    flags = [*rootfs.CFLAGS, "-fstack-protector-strong", "-s"]
    libraries: list[str] = []
    if kind == "pam":
        libpam = debian.unpacked("pam", arch) / "root" / arch.libraries / "libpam.so.0"
        flags.append(f"-I{pam_headers(arch)}")
        libraries += [str(libpam), f"-Wl,-rpath-link,{libpam.parent}"]
        libraries += [f"-Wl,-rpath-link,{libpam.parents[2] / 'usr' / arch.libraries}"]

    def make(build: cache.Build) -> None:
        daemon = build.scratch / "authority"
        sources = folder / "daemon.c", folder / f"{kind}.c"
        build.run([arch.cc, *flags, *rootfs.GUEST_INCLUDES, "-o", daemon, *sources, *libraries])
        archive = Archive()
        archive.add_path("/usr/sbin/authority", daemon)
        if kind == "pam":
            archive.add_directory("/var/lib/keel-authority", 0o700)
            archive.add_directory("/var/lib/keel-authority/failures", 0o700)
        for name, content in private.items():
            archive.add_bytes(name, content, 0o600)
        archive.write(build.out / rootfs.LAYER)

    inputs: list[cache.Input] = [Path(__file__), toolchain.version(arch.cross_compile), *flags]
    inputs += [folder, rootfs.MONITOR_INCLUDE, *private.values()]
    name = f"layer-authority-{kind}-{arch}"
    return cache.entry(name, inputs, make, title="building the authority's daemon") / rootfs.LAYER
