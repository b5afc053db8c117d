# SPDX-License-Identifier: BSD-3-Clause
"""What was stored in version 1 of each format still opens, and means what it did."""

import base64
import json
import re
import struct
import zlib

import pytest

from keel import anchors, authority, board, bootimage, bundle, process, schema, uart
from keel.apps import sources
from keel.architecture import ARCHITECTURES
from keel.flash import journal, plan
from keel.framing import Decoder, Frame, Kind
from keel.paths import SOURCE_ROOT
from keel.policy import build, compile_policy, query
from keel.policy.engine import Engine
from keel.policy.image import Image
from keel.trellis import graph, inference, order

STORED = SOURCE_ROOT / "tests" / "stored" / "1"
STORED_BY_AN_AUTHORITY = (
    r"(?ms)^#define [^\n]*|^(struct|enum) (credential|record_\w+|stored|terms) \{.*?^\};"
)
DAEMON, DATA = "u:r:daemon:s0", "u:object_r:app_data_file:s0"


def binary(name):
    return zlib.decompress(base64.b64decode((STORED / f"{name}.b64").read_text().split("\n", 1)[1]))


def test_board_description():
    card, phone, flash = (
        board.load_board(str(STORED / "board"), {"loader": loader})
        for loader in ("card", "phone", "flash")
    )
    assert (card.modes, card.cpus, card.timer_hz) == (("el1", "el2"), (0x100, 0), 24_000_000)
    assert card.denied == (board.Region("debug", 0x2000_0000, 0x2000),)
    assert card.console.argument == "console=ttyAMA6,115200"
    assert (card.tf_a.bl2, card.vendor[0].fip) == ("bl2.bin", "scp-fw")
    assert (phone.samsung.chip, phone.tree.linux, phone.tf_a) == (7420, None, None)
    assert flash.firmware.bl33_base == 0x6000_0000


def test_uart_driver():
    driver = schema.read(uart.Uart, STORED / "uart.toml", version=uart.VERSION)
    assert driver.pack(9) == struct.pack("<Q4B3I", 9, 1, 0x30, 0x2C, 4, 0x10, 0, 0x14)


def test_bundle_and_its_flash_plan(command):
    found = bundle.read_bundle(STORED / "bundle")
    assert (found.damage(), found.contents.options) == ({}, {"loader": "card"})
    assert plan.read_plan(found.folder / plan.FILE).factory[0].file == "stock.img"
    flashed = command("flash", found.folder, "--dry-run", "--first-stage", "--json")
    assert [words[3:] for words in flashed.report["commands"][-2:]] == [
        ["flash", partition, str(found.folder / "loader.img")] for partition in ("rom", "boot")
    ]


def test_smoke_finds_the_console_in_a_bundles_boot_image():
    start = bytes(64) + struct.pack("<II8sIIII", 72, 4096, b"KEELMFNT", 1, 2, 0, 0)
    console = board.Console("pl011", 0x900_0000)
    changed = bootimage.with_console(start + bytes(24) + b"rest", console)
    assert changed == start + console.uart.pack(0x900_0000) + b"rest"


def test_smoke_reads_the_frames_of_a_bundles_guest():
    assert Decoder().feed(b"@k0000Ob2xkb009af3e;\n") == [Frame(Kind.STDOUT, b"old")]


def test_a_journal_starts_with_its_version(tmp_path):
    first = json.loads(journal.Journal(tmp_path, "old").path.read_text())
    assert first.items() >= {"event": "start", "version": 1, "board": "old"}.items()


def test_anchors():
    source = "void old(void)\n{\n\tfirst();\n\tsecond();\n}\n"
    features = anchors.load_features(STORED / "anchors.toml")
    assert [feature.name for feature in features if feature.is_in(source)] == ["old", "short"]
    edits = [edit for edit in anchors.load(STORED / "anchors.toml") if edit.applies(["old"])]
    text, missing = anchors.attach(source, edits)
    assert (missing, anchors.detach(text)) == ([], source)
    added = "#ifdef CONFIG_OTHER", "before()", "after()", "instead()", "prologue()", "int appended"
    assert all(line in text for line in (*added, "#define first swapped"))


def test_hooks_are_removed_by_the_marks_that_were_left():
    assert anchors.detach("a /* keel hook */\nb\nc # keel hook\n") == "b\n"


@pytest.mark.parametrize("form", ["image", "source"])
def test_policy_and_module(form):
    update = binary("update")
    assert authority.unsigned(update) == update[:-72]
    image = Image(update if form == "image" else compile_policy([STORED / "policy.cil"], serial=7))
    assert (image.serial, image.booleans()) == (7, {"writable": False})
    engine = Engine(image)
    engine.add_module(binary("module"))
    session, file = query.Session(engine, why=True), engine.class_number("file")

    def allowed(*words):
        return session.answer(list(words)).allowed

    def label(source, name):
        parties = engine.parse(source), engine.parse(DATA)
        return engine.format(engine.new_context("create", *parties, file, name))

    assert allowed(DAEMON, DATA, "file") == ["ioctl", "read"]
    assert allowed(DAEMON, f"{DATA}:c1", "file") == ["ioctl"]
    assert allowed(DAEMON, DATA, "file", "ioctl=0x5401", "ioctl=0x5402") == ["ioctl=0x5401"]
    assert "writable" in str(session.answer([DAEMON, DATA, "file", "write"]).denied)
    assert label(DAEMON, "messages") == "u:object_r:log:s0"
    app, notes = "u:r:org_example_old.main:s0", "u:object_r:org_example_old.notes:s0"
    assert (allowed(app, notes, "file"), label(app, "a")) == (["read"], notes)


def test_package_and_the_record_of_its_install(tmp_path):
    readers = [file for file in sources.readers() if file.name != "record.c"]
    program = build.program(
        "stored-app-reader",
        [STORED.parent / "read.c", *readers],
        [*sources.headers(), sources.MANAGER / "record.c"],
        ["-O0", "-Wl,--no-as-needed", *sources.HOST_LIBRARIES],
    )
    (tmp_path / "old.kapp").write_bytes(binary("package"))
    printed = process.output([program, tmp_path / "old.kapp", "org.example.old"], cwd=STORED)
    module = ("file_contexts", "mac_permissions.xml", "seapp_contexts", "sepolicy.cil")
    assert printed.splitlines() == [
        *("AndroidManifest.xml", "bin/main runs", *(f"policy/{name}" for name in module)),
        "256 bytes of signature",
        *(STORED / "org.example.old" / ".record").read_text().splitlines()[1:],
    ]


def test_table_of_services(command):
    manifest = sources.USERSPACE / "examples" / "weather" / "AndroidManifest.xml"
    planned = command("caps", "plan", manifest, "--services", STORED / "services", "--json")
    assert planned.report["components"][1]["rights"] == {"weather": ["forecast"]}


def test_order_of_levels_and_an_object_files_graph():
    levels = order.read(str(STORED / "levels"))
    assert (levels.names, levels.sees) == (["clerk", "manager", "auditor", "owner"], [1, 3, 5, 15])
    program = graph.Program()
    program.add_object("safe.o", (STORED / "graph").read_text())
    inference.infer(program, program.order(levels))
    found = {symbol.name: symbol.level for symbol in program.symbols}
    assert found.items() >= {"open_safe": 1, "secret": 1, "helper": 1}.items()


def test_benchmark_log(command):
    """tests/host/test_bench_stored.py opens the stored result."""
    (row,) = command("bench", "import", STORED / "bench.log", "--json").report["rows"]
    figure = row["systems"]["el2"]
    assert (row["unit"], figure["overhead_percent"], figure["monitor_entries"]) == ("cycles", 4, 50)


def layouts():
    """By file: what it had, as conditions in C."""
    text = re.sub(r"(?m)^#.*", "", (STORED / "layouts").read_text())
    for file, words in re.findall(r"(?m)^(\S+)\n((?: .*\n)+)", text):
        conditions, record = [], None
        for name, sign, value in re.findall(r"(\S+?)([=:@])(\S+)", words):
            record = name if sign == ":" else record
            forms = {"=": name, ":": f"sizeof(struct {name})"}
            left = forms.get(sign, f"__builtin_offsetof(struct {record}, {name})")
            conditions.append(f"{left} == {value}")
        yield pytest.param(SOURCE_ROOT / file, conditions, id=file)


@pytest.mark.parametrize("arch", ARCHITECTURES.values(), ids=str)
@pytest.mark.parametrize(("file", "conditions"), list(layouts()))
def test_numbers_and_layouts(tmp_path, arch, file, conditions):
    source = f'#include "{file}"'
    if file.parent.name == "authority":  # these need OP-TEE's or PAM's headers
        found = re.finditer(STORED_BY_AN_AUTHORITY, file.read_text())
        source = "\n".join(["#include <stdint.h>", *(definition[0] for definition in found)])
    checks = "".join(f'\n_Static_assert({it}, "{it}");' for it in conditions)
    (tmp_path / "check.c").write_text(f"{source}{checks}\n")
    include = f"-I{SOURCE_ROOT / 'monitor' / 'include'}"
    process.output([arch.cc, "-fsyntax-only", include, tmp_path / "check.c"])
