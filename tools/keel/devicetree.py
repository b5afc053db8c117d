# SPDX-License-Identifier: BSD-3-Clause
"""What Keel adds to the device tree that QEMU generates, as source for dtc to merge."""

from keel.board import Region

# StateID 1 of type standby, as TF-A's qemu_pm.c defines it.
_PSCI_STANDBY = 0x1
# The one guest has the CPUs to itself. Emulating Xen's scheduler would take most of a boot.
_XEN_ARGUMENTS = "console=dtuart guest_loglvl=all noreboot sched=null vwfi=native bootscrub=off"
# Xen warns of a synchronous console, and then spins for three seconds.
_XEN_VERBOSE, _XEN_QUIET = "sync_console loglvl=all", "loglvl=warning"
# Linux 4.9 takes this disabled node for RAM. Where there is a monitor, that hides it.
NO_SECURE_MEMORY = "/ { /delete-node/ secram@e000000; };"


def _string(text: str) -> str:
    """As bytes, so that no character of the user's can end the string."""
    return f"[{text.encode().hex()}00]"


def _cells(*values: int) -> str:
    return f"/bits/ 64 <{' '.join(map(hex, values))}>"


def idle_state(cpus: int) -> str:
    """A state below plain WFI, so that an idle kernel really calls CPU_SUSPEND."""
    users = "".join(f"cpu@{cpu:x} {{ cpu-idle-states = <&standby>; }};" for cpu in range(cpus))
    return f"""/ {{ cpus {{
        idle-states {{
            entry-method = "psci";
            standby: cpu-standby {{
                compatible = "arm,idle-state";
                arm,psci-suspend-param = <{_PSCI_STANDBY}>;
                entry-latency-us = <100>;
                exit-latency-us = <100>;
                min-residency-us = <1000>;
            }};
        }};
        {users}
    }}; }};"""


def boot_arguments(arguments: str) -> str:
    return f"/ {{ chosen {{ bootargs = {_string(arguments)}; }}; }};"


def initramfs(place: Region) -> str:
    start, end = _cells(place.base), _cells(place.end)
    return f"/ {{ chosen {{ linux,initrd-start = {start}; linux,initrd-end = {end}; }}; }};"


def u_boot_command(command: str) -> str:
    """U-Boot prefers these to its built-in environment, so Debian's binary serves as it is."""
    return f"/ {{ config {{ bootdelay = <0>; bootcmd = {_string(command)}; }}; }};"


def xen_guest(image: Region, initramfs: Region, arguments: str, cpus: int, memory: int) -> str:
    """One guest that Xen starts by itself, with no dom0, on an emulated PL011."""
    console = _XEN_QUIET if "quiet" in arguments.split() else _XEN_VERBOSE
    return f"""/ {{ chosen {{
        xen,xen-bootargs = {_string(f"{_XEN_ARGUMENTS} {console}")};
        guest {{
            compatible = "xen,domain";
            #address-cells = <2>;
            #size-cells = <2>;
            cpus = <{cpus}>;
            memory = {_cells(memory // 1024)};
            vpl011;
            module@{image.base:x} {{
                compatible = "multiboot,kernel", "multiboot,module";
                reg = {_cells(image.base, image.size)};
                bootargs = {_string(arguments)};
            }};
            module@{initramfs.base:x} {{
                compatible = "multiboot,ramdisk", "multiboot,module";
                reg = {_cells(initramfs.base, initramfs.size)};
            }};
        }};
    }}; }};"""
