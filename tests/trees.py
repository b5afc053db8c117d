# SPDX-License-Identifier: BSD-3-Clause
"""A made-up board's device tree, and a made-up phone's boot.img that holds it."""

import struct
import subprocess

SOURCE = """/dts-v1/;
/ {
    model = "Made-up board";
    #address-cells = <2>; #size-cells = <2>;
    aliases { serial3 = &uart; };
    chosen { stdout-path = "serial3:115200n8"; bootargs = "vendor=1"; };
    memory@40000000 { device_type = "memory"; reg = <0 0x40000000 0 0x40000000>; };
    cpus {
        #address-cells = <1>; #size-cells = <0>;
        cpu@100 { device_type = "cpu"; compatible = "arm,cortex-a53"; reg = <0x100>; };
        cpu@101 { device_type = "cpu"; reg = <0x101>; enable-method = "psci"; };
    };
    psci { compatible = "arm,psci"; method = "smc"; cpu_on = <0xc4000003>; };
    timer { compatible = "arm,armv8-timer"; };
    soc {
        #address-cells = <1>; #size-cells = <1>;
        ranges = <0 0 0x10000000 0x8000000>;
        uart: serial@4c20000 { compatible = "samsung,exynos4210-uart"; reg = <0x4c20000 0x100>; };
        etr@6000000 { compatible = "arm,coresight-tmc"; reg = <0x6000000 0x1000>; };
        i2c { #address-cells = <1>; #size-cells = <0>; chip@50 { reg = <0x50>; }; };
    };
};
"""


def compile_tree(more=""):
    source = (SOURCE + more).encode()
    return subprocess.run(["dtc", "-q"], input=source, capture_output=True, check=True).stdout


def pages(part):
    return part + bytes(-len(part) % 2048)


def stock_boot_image(tree, chip=7420):
    """With that tree for revisions 0 to 9, and again for 10 to 255."""
    tree, table = pages(tree), b"DTBH" + struct.pack("<II", 2, 2)
    for index, revisions in enumerate([(0, 9), (10, 255)]):
        place = 2048 + index * len(tree), len(tree)
        table += struct.pack("<8I", chip, 0x50A6, 0x217584DA, *revisions, *place, 0x20)
    table = pages(table) + 2 * tree
    kernel, ramdisk = b"DUMMY kernel" * 300, b"DUMMY ramdisk"
    words = len(kernel), 0x10008000, len(ramdisk), 0x11000000, 0, 0, 0x10000100, 2048, len(table), 0
    header = b"ANDROID!" + struct.pack("<10I", *words) + b"SYSMAGIC000K"
    return b"".join(map(pages, (header, kernel, ramdisk, table)))


def split_boot_image(image):
    """The kernel, the ramdisk, and the tree of each range of revisions."""
    assert image.startswith(b"ANDROID!") and image.endswith(b"SEANDROIDENFORCE")
    assert struct.unpack_from("<I", image, 36) == (2048,)
    parts, at = [], 2048
    for offset in (8, 16, 24, 40):
        (size,) = struct.unpack_from("<I", image, offset)
        parts.append(image[at : at + size])
        at += size + -size % 2048
    assert len(image) == at + 16
    kernel, ramdisk, _, table = parts
    magic, version, count = struct.unpack_from("<4sII", table)
    assert (magic, version) == (b"DTBH", 2)
    trees = {}
    for row in struct.iter_unpack("<8I", table[12 : 12 + 32 * count]):
        *model, first, last, offset, size, end = row
        assert (model, offset % 2048, size % 2048, end) == ([7420, 0x50A6, 0x217584DA], 0, 0, 0x20)
        trees[first, last] = table[offset : offset + size]
    return kernel, ramdisk, trees


def fdtget(tree, node, name, kind="x"):
    command = ["fdtget", "-t", kind, "-", node, name]
    return (
        subprocess.run(command, input=tree, capture_output=True, check=True).stdout.decode().strip()
    )
