# SPDX-License-Identifier: BSD-3-Clause
"""Prints where Keel's sources are, then the cache entries that it would build from them."""

from contextlib import suppress

from keel import cache, firmware, kernel, levelauthority, monitor, rootfs
from keel.apps import checker
from keel.board import load_board
from keel.images.probe import build_probe
from keel.paths import SOURCE_ROOT
from keel.policy import build as policy
from keel.selftest import boots, victim
from keel.stress import layers as stress

real_entry = cache.entry


class NamedError(Exception):
    pass


def name_entry(name, inputs, make, *, title):
    if name.startswith(("debian-", "linux-source")):
        return real_entry(name, inputs, make, title=title)
    entry = cache.root() / "store" / f"{name}-{cache.key(inputs)}"
    print(entry.name)
    if name.startswith(("firmware-", "trusted-application")):
        raise NamedError  # its caller would go on to read it
    return entry


def name_all(board):
    arch = board.architecture
    kernel.build_kernel(kernel.Variant(keel=True, testing=True, architecture=arch))
    monitor.build("el1", testing=False, arch=arch)
    rootfs.base_layers(arch)
    levelauthority.layers("pam", board)
    boots.attempts_layer(arch)
    victim.victim_layer(arch)
    stress.for_parts(arch, ["swap"])
    build_probe(arch, board.console)
    policy.compiler()
    policy.engine_library()
    checker.program()
    for build in (firmware.build_firmware, lambda board: levelauthority.layers("optee", board)):
        with suppress(NamedError):
            build(board)


if __name__ == "__main__":
    cache.entry = name_entry
    print(SOURCE_ROOT)
    name_all(load_board("qemu-virt"))
