# SPDX-License-Identifier: BSD-3-Clause
"""Programs from keel cc, on Keel and on the stock kernel. tests/trellis has their sources."""

import re
import shlex
import shutil
import signal
import struct

import pytest

from keel.architecture import ARM64
from keel.guest import run_guest
from keel.initramfs import GuestFile
from keel.options import BootOptions
from keel.trellis import examples, metadata
from keel.trellis.elf import Elf
from trellis import builds

REFUSED, CANNOT_START = 77, 78
# A program runs its cases in this order, in one process.
CASES = {
    "crossings": "residue arguments callbacks sideways jumps signals pending storm fork threads "
    "lease switching",
    "crossings-static": "arguments jumps signals threads",
    "heaps": "random overrun threads levels",
    "heaps-static": "levels",
    "objects": "exceptions classes",
}
PASSING = [(program, case) for program, cases in CASES.items() for case in cases.split()]
STOPPED = {
    "crossings refusal": (REFUSED, "level 3 was refused: wrong credential"),
    "crossings overflow": (128 + signal.SIGSEGV, ""),
    "heaps double-free": (128 + signal.SIGABRT, "was freed before"),
    "heaps free-from-below": (128 + signal.SIGABRT, "belongs to level 2, not to level 0"),
    "late ./libvault.so": (CANNOT_START, "dlopen loaded it after the sealing"),
    "flipped": (CANNOT_START, "its level metadata is damaged: the checksum is wrong"),
    "zeroed": (CANNOT_START, "its level metadata is damaged: the note is missing"),
    "newer": (CANNOT_START, "its level metadata has version 2, not 1"),
    "moved": (CANNOT_START, "its level metadata does not match its segments"),
}
# What the operator types, and what the till answers.
TILL = [
    ("sell lamp 5", "to pay 195.00"),
    ("margins\\nguess", "refused: wrong credential"),
    ("margins\\nmanage", "rope 5.40\nlamp 14.20\nchart 11.10"),
    ("price rope 700", "the lowest price is 8.16"),
    ("haggle lamp", "you may go down to 30.00"),
    ("audit\\nmanage", "refused: wrong credential"),
    ("finding count the lamps\\ninspect", None),
    ("audit", "check the sales of lamp\ntakings 195.00\nfinding: count the lamps"),
    ("logout", None),
    ("audit\\nguess", "refused: wrong credential"),
]
LUA_RAISED = """
local file = io.open("/tmp/note", "w"); file:write("kept"); file:close()
print(io.open("/tmp/note"):read("a"), os.remove("/tmp/note"))
print(pcall(io.open, "/tmp/note", "no such mode"))
print(io.popen("echo piped"):read("l"), os.execute("exit 3"))
"""
LUA_PRINTS = """\
kept\ttrue
false\tbad argument #2 to 'io.open' (invalid mode)
piped\tnil\texit\t3
"""
CREDENTIALS = {
    **{f"test {level}": "sesame" for level in (1, 2, 3, 4)},
    "store 1": "manage",
    "store 2": "inspect",
    "lua 1": "files",
    "lua 2": "system",
}


def write_damaged(program, folder):
    elf = Elf(str(program))
    start = elf.sections[metadata.SECTION].offset
    note = elf.contents(metadata.SECTION)
    code = struct.pack("<I", elf.sections[".trellis.1.text"].address)
    moved = note[:-4].replace(code, struct.pack("<I", 0x1000))
    for name, damaged in {
        "flipped": note[:70] + bytes([note[70] ^ 4]) + note[71:],
        "zeroed": bytes(len(note)),
        "newer": note[:8] + b"\2" + note[9:],
        "moved": moved + struct.pack("<I", metadata.checksum(moved)),
    }.items():
        (folder / name).write_bytes(elf.image[:start] + damaged + elf.image[start + len(note) :])
        (folder / name).chmod(0o755)


def run_steps(options, folder, steps):
    """By name, each step's status, output and errors. With no terminal, prompts read a pipe."""
    script = "cd /t\n" + "".join(
        f"echo '@@ {name}'; setsid sh -c {shlex.quote(step)} 2>/tmp/errors\n"
        'echo "@@ $?"; cat /tmp/errors; echo @@\n'
        for name, step in steps.items()
    )
    options = BootOptions(**options, firmware="none", files=(GuestFile(folder, "/t"),))
    output = run_guest(options, ["sh", "-c", script]).stdout.decode()
    found = re.findall(r"^@@ ([^\n]+)\n(.*?)@@ (\d+)\n(.*?)@@$", output, re.M | re.S)
    return {name: (int(status), out, errors) for name, out, status, errors in found}


@pytest.fixture(scope="module", params=["qemu-virt", "qemu-virt-armv7"])
def guest(request, tmp_path_factory):
    arch = BootOptions(board=request.param).architecture
    folder = tmp_path_factory.mktemp("trellis")
    heaps = ("heaps.c", "-ftrellis-malloc", "-ftrellis-heap=64M", "-O1")
    for file in (
        builds.program(arch, "crossings", "crossings.c", "-O2", "-D_FORTIFY_SOURCE=2"),
        builds.program(arch, "crossings-static", "crossings.c", "-O0", "-static"),
        builds.program(arch, "heaps", *heaps),
        builds.program(arch, "heaps-static", *heaps, "-static"),
        builds.program(arch, "objects", "objects.cpp", "-O1", "-ftrellis-malloc"),
        builds.program(arch, "late", "late.c", "-rdynamic"),
        builds.with_cmake(arch) / "bank",
        builds.with_cmake(arch) / "libvault.so",
        examples.store(arch),
    ):
        shutil.copy(file, folder)
    write_damaged(examples.store(arch), folder)

    typed = "".join(f"{line}\\n" for line, _ in TILL)
    steps = {
        "enrol": " && ".join(f"echo {it} | keelctl enrol {who}" for who, it in CREDENTIALS.items()),
        **{program: f"./{program} {cases}" for program, cases in CASES.items()},
        **{command: f"./{command}" for command in STOPPED},
        "store": f"printf '{typed}' | ./store",
        "bank": "printf 'sesame\\nsesame\\n' | ./bank",
    }
    # One of each of the slower builds is enough.
    if arch is ARM64:
        shutil.copy(examples.lua(arch), folder)
        shutil.copy(examples.LUA_WORKLOAD, folder)
        (folder / "raised.lua").write_text(LUA_RAISED)
        steps["lua"] = "./lua workload.lua"
        steps["lua raised"] = "printf 'files\\nsystem\\n' | ./lua raised.lua"
        steps["lua refused"] = "echo files | ./lua -e 'os.execute(\"echo ran\")'"
    else:
        shutil.copy(builds.with_autoconf(arch) / "bank", folder / "bank-static")
        steps["bank-static"] = "printf 'sesame\\nsesame\\n' | ./bank-static"
    results = run_steps({"board": request.param, "cpus": 2, "timeout": 1200}, folder, steps)
    assert results["enrol"][0] == 0, results["enrol"]
    return results


@pytest.fixture(scope="module")
def stock(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stock")
    shutil.copy(builds.program(ARM64, "plain", "crossings.c", "-O0", "-fno-trellis", "-w"), folder)
    for file in (examples.store(ARM64), examples.lua(ARM64, False), examples.LUA_WORKLOAD):
        shutil.copy(file, folder)
    (folder / "raised.lua").write_text(LUA_RAISED)
    steps = {
        "store": "echo list | ./store",
        "lua": "./lua workload.lua",
        "lua raised": "./lua raised.lua",
        **{case: f"./plain {case}" for case in ("arguments", "callbacks", "residue", "refusal")},
    }
    return run_steps({"mode": "off", "cpus": 1}, folder, steps)


@pytest.mark.parametrize(("program", "case"), PASSING)
def test_case(guest, program, case):
    assert f"{case} ok" in guest[program][1].splitlines(), guest[program]


@pytest.mark.parametrize("case", STOPPED)
def test_a_program_stops_and_says_why(guest, case):
    status, output, errors = guest[case]
    assert (status, output) == (STOPPED[case][0], ""), errors
    assert STOPPED[case][1] in errors


def test_the_store_keeps_its_roles_apart(guest):
    assert guest["store"][:2] == (0, "".join(f"{answer}\n" for _, answer in TILL if answer))


def test_what_build_systems_made_is_protected(guest):
    assert {guest[name][:2] for name in guest if name.startswith("bank")} == {(0, "42 -1\n")}


@pytest.mark.parametrize("guest", ["qemu-virt"], indirect=True)
def test_lua_behaves_as_it_does_without_levels(guest, stock):
    assert guest["lua"] == stock["lua"]
    assert guest["lua"][0] == 0
    assert "primes\t1229\n" in guest["lua"][1]
    assert guest["lua raised"][:2] == stock["lua raised"][:2] == (0, LUA_PRINTS)
    assert guest["lua refused"][:2] == (REFUSED, "")


def test_it_refuses_to_run_without_keel(stock):
    assert stock["store"][:2] == (CANNOT_START, "")
    assert "this kernel has no Keel" in stock["store"][2]


def test_the_same_program_without_trellis_gives_in(stock):
    assert stock["arguments"] == (0, "arguments ok\n", "")
    assert stock["refusal"] == (0, "refusal ok\n", "")
    assert "not so that !is_mapped(left_data)" in stock["callbacks"][1]
    assert "not so that integer != MARK" in stock["residue"][1]
