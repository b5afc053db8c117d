# SPDX-License-Identifier: BSD-3-Clause
"""The gdb script that attaches to a paused machine, with each stage's symbols where it runs."""

import re
from pathlib import Path

from keel import debian, monitor, vmlinux
from keel.architecture import ARM64, Architecture
from keel.errors import KeelError
from keel.firmware import Flash
from keel.kernel import built_with
from keel.machine import Machine
from keel.options import BootOptions
from keel.paths import SOURCE_ROOT


def write_script(machine: Machine, options: BootOptions) -> Path:
    """It lies beside the machine's socket, and goes with it."""
    assert machine.gdb_socket
    arch = options.architecture
    lines = []
    own = options.kernel and built_with(options.kernel, Path("vmlinux"))
    if kernel := machine.vmlinux or own:
        lines += [f"file {_quoted(kernel)}"]
    if machine.flash:
        lines += _firmware(machine.flash, arch)
    if options.mode != "off":
        built = monitor.build(options.mode, testing=options.test_monitor, arch=arch)
        # It is linked at 0, and maps itself one to one.
        lines += _symbols(built / "monitor.elf", machine.image_entry)
        lines += [f"directory {_quoted(SOURCE_ROOT / 'monitor')}"]
    lines += [f"target remote {_one_line(machine.gdb_socket)}"]
    script = machine.gdb_socket.with_name("attach.gdb")
    script.write_text("".join(f"{line}\n" for line in lines))
    return script


def _firmware(flash: Flash, arch: Architecture) -> list[str]:
    lines = [line for stage in flash.tf_a_stages for line in _symbols(stage, 0)]
    lines += [f"directory {_quoted(debian.unpacked('tf-a') / 'root')}"]
    if elf := flash.u_boot_elf:
        linked = next(symbol.address for symbol in vmlinux.symbols(elf) if symbol.name == "_start")
        destination = "$x0" if arch is ARM64 else "(unsigned)$r0"
        lines += _symbols(elf, flash.u_boot.base - linked)
        lines += [
            f"directory {_quoted(debian.unpacked('u-boot-source') / 'root')}",
            "define follow-u-boot",
            "tbreak *relocate_code",
            "continue",
            f"set $u_boot_offset = {destination} - {linked:#x}",
            f"remove-symbol-file {_quoted(elf)}",
            f"add-symbol-file {_quoted(elf)} -o $u_boot_offset",
            "end",
            "document follow-u-boot",
            "Run until U-Boot moves itself to the top of RAM, and move its symbols there.",
            "end",
        ]
    return lines


def _symbols(elf: Path, offset: int) -> list[str]:
    return [f"add-symbol-file {_quoted(elf)} -o {offset:#x}"]


def _one_line(path: Path) -> str:
    if not str(path).isprintable():
        raise KeelError(f"gdb cannot be given the path {str(path)!r}", "rename it")
    return str(path)


def _quoted(path: Path) -> str:
    return '"' + re.sub(r'(["\\])', r"\\\1", _one_line(path)) + '"'
