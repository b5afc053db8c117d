# SPDX-License-Identifier: BSD-3-Clause
"""ARMv7's monitor under a kernel of a few instructions, on machines that Linux's tests lack."""

import select
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from keel import board, bootimage, image, process
from keel.architecture import ARMV7
from keel.paths import SOURCE_ROOT

# The kernel maps its UART as a block, which has denied devices in it.
VIRT = replace(board.load_board("qemu-virt-armv7"), denied=())
# The only machine here whose CPU predates LPAE.
VEXPRESS = replace(VIRT, console=replace(VIRT.console, base=0x1000_9000))
MODES = ("el2", "el1")
GIB = 1 << 30


@pytest.fixture
def boot(tmp_path):
    """Returns the console's first line. QEMU loads a zImage where it likes, so the kernel moves."""

    def run(mode, *, split=3 * GIB, planted="0", on=VIRT, machine=None, cpu="a15", memory="1G"):
        program, kernel = tmp_path / "kernel.o", tmp_path / "Image"
        defines = [f"-DSPLIT={split}", f"-DUART={on.console.base}", f"-DPLANTED={planted}"]
        source = Path(__file__).with_name("small_kernel.S")
        include = f"-I{SOURCE_ROOT}/monitor/include"
        process.output([ARMV7.cc, "-marm", include, *defines, "-c", source, "-o", program])
        process.output([ARMV7.tool("objcopy"), "-O", "binary", program, kernel])
        machine = machine or f"virt,virtualization={'on' if mode == 'el2' else 'off'}"
        command = [ARMV7.qemu, "-nodefaults", "-display", "none", "-serial", "stdio", "-m", memory]
        command += ["-machine", machine, "-cpu", f"cortex-{cpu}"]
        command += ["-kernel", bootimage.build(kernel, mode, on, testing=True)]
        if machine.startswith("vexpress"):  # QEMU makes no tree for these, but fills one in
            empty, tree = tmp_path / "a.dts", tmp_path / "a.dtb"
            empty.write_text("/dts-v1/; / { #address-cells = <1>; #size-cells = <1>; };")
            process.output(["dtc", "-o", tree, empty])
            command += ["-dtb", tree]
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "bufsize": 0}
        command += ["-audiodev", "none,id=none"]
        with subprocess.Popen(command, **pipes) as qemu:
            said = b""
            while not said.endswith(b")") and select.select([qemu.stdout], [], [], 60)[0]:
                if not (more := qemu.stdout.read(1)):
                    break
                said += more
            qemu.kill()
        return said.decode().strip()

    return run


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(("split", "cpu"), [(3 * GIB, "a15"), (2 * GIB, "a7")])
def test_either_split_reaches_the_lock(boot, mode, split, cpu):
    assert boot(mode, split=split, cpu=cpu) == "locked"


@pytest.mark.parametrize("mode", MODES)
def test_ram_beyond_the_split_and_beyond_32_bits_is_left_alone(boot, mode):
    assert boot(mode, memory="6G") == "locked"


def test_a_manifest_of_another_version_is_refused(boot, monkeypatch):
    monkeypatch.setattr(bootimage, "MANIFEST_VERSION", 2)
    assert boot("el2") == "keel: stopped: the manifest is of another version (0x2)"


def test_a_kernel_of_another_abi_is_refused_if_the_packer_lets_it_by(boot, monkeypatch):
    read = image.read_layout
    monkeypatch.setattr(image, "read_layout", lambda *given: replace(read(*given), abi_version=2))
    assert boot("el2") == "keel: stopped: the kernel is built for another ABI (0x2)"


def test_el1_mode_closes_hyp(boot):
    assert boot("el1", machine="virt,virtualization=on") == "locked"


def test_el2_mode_needs_hyp(boot):
    assert "stopped: this image needs EL2" in boot("el2", machine="virt,virtualization=off")


@pytest.mark.parametrize("mode", MODES)
def test_a_split_that_leaves_ttbr1_unused_is_refused(boot, mode):
    assert "stopped: the kernel's memory split leaves TTBR1 unused" in boot(mode, split=GIB)


@pytest.mark.parametrize("mode", MODES)
def test_ram_above_the_split_is_refused(boot, mode):
    on = replace(VEXPRESS, console=replace(VIRT.console, base=0x1C09_0000))
    said = boot(mode, split=2 * GIB, on=on, machine="vexpress-a15")
    assert "stopped: RAM lies above the kernel's memory split, which leaves TTBR1 unused" in said


@pytest.mark.parametrize("mode", MODES)
def test_a_cpu_without_lpae_is_refused(boot, mode):
    said = boot(mode, on=VEXPRESS, machine="vexpress-a9", cpu="a9")
    assert "stopped: this CPU has no LPAE" in said


@pytest.mark.parametrize(
    "planted",
    ["0xec410f02", "0x0f02ec41", "0xec410000, 0x00000f02"],
    ids=["ARM", "Thumb", "Thumb across two words"],
)
def test_the_lock_finds_a_write_to_ttbr0(boot, planted):
    expected = "keel: stopped: the kernel's text holds a forbidden instruction (0xc0200800)"
    assert boot("el1", planted=planted) == expected
