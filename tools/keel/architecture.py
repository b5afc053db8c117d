# SPDX-License-Identifier: BSD-3-Clause
"""The architectures that Keel runs on, and what each tool calls them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Architecture:
    name: str  # in board descriptions, reports, cache entries and monitor/arch/
    bits: int
    linux: str  # the kernel's ARCH
    debian: str
    triplet: str  # of the compiler for Linux and the guest, and of Debian's library folders
    monitor_cross_compile: str
    loader: str
    qemu: str
    command_line_size: int  # the kernel's

    @property
    def cross_compile(self) -> str:
        return f"{self.triplet}-"

    @property
    def cc(self) -> str:
        return self.tool("gcc")

    @property
    def libraries(self) -> str:
        """Relative to / and to /usr."""
        return f"lib/{self.triplet}"

    def tool(self, name: str) -> str:
        return f"{self.cross_compile}{name}"

    def __str__(self) -> str:
        return self.name


ARM64 = Architecture(
    name="arm64",
    bits=64,
    linux="arm64",
    debian="arm64",
    triplet="aarch64-linux-gnu",
    monitor_cross_compile="aarch64-linux-gnu-",
    loader="ld-linux-aarch64.so.1",
    qemu="qemu-system-aarch64",
    command_line_size=2048,
)
ARMV7 = Architecture(
    name="armv7",
    bits=32,
    linux="arm",
    debian="armhf",
    triplet="arm-linux-gnueabihf",
    monitor_cross_compile="arm-none-eabi-",
    loader="ld-linux-armhf.so.3",
    qemu="qemu-system-arm",
    command_line_size=1024,
)
ARCHITECTURES = {architecture.name: architecture for architecture in (ARM64, ARMV7)}
