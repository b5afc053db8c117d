# SPDX-License-Identifier: BSD-3-Clause
"""`keel bench import`, on logs as serial consoles and terminal programs leave them."""

import random

import pytest

from keel.bench import records, seriallog

STAMPS = [
    "",
    "[2025-03-01 12:00:07] ",
    "[2025-03-01 12:00:07.123] ",
    "[12:00:07.123] ",
    "[Sat Mar 01 12:00:07.123 2025] ",
    "[14.103522 0.000412] ",
    "Mar 01 12:00:07 ",
    "2025-03-01T12:00:07.123456+01:00 ",
    "12:00:07.123 -> ",
]
MESSAGES = [
    "[   12.345678] random: crng init done\n",
    "<4>[12345.000001] audit: type=1400 audit(1.2:3): avc:  denied  { read } for pid=1\n",
    "[    7.000123][  T104] mmc0: new HS400 MMC card at 12:00:01\n",
]
ESCAPES = ["\x1b[0m", "\x1b[1;32m", "\x1b[?2004l", "\x1b[K", "\x1b]0;root@board\a", "\x1b(B"]


def run(system, cycles=(1000, 1010, 1100), *, row="fork", end=None, **changes):
    """The lines of one run. A field that is None is left out."""
    state = {"mode": "off", "policy": 1}
    if system in ("el2", "el1"):
        state |= {"mode": system, "locked": 1, "disabled_checks": 0, "refusals": 0}
    header = {"suite": "micro", "system": system, "kernel": "6.1.1", "machine": "aarch64"}
    header |= {"board": "hisilicon,hi3660-hikey960", "cpus": 1, "boot": "9f3c01aa", "emulated": 0}
    entries = 510 if state["mode"] != "off" else None

    def line(kind, **fields):
        present = {key: value for key, value in fields.items() if value is not None}
        return records.line(kind, run="1a2b3c4d", **present) + "\n"

    lines = [line("begin", **header | state | changes)]
    for count in cycles:
        totals = {"ns": 5 * (count or 1000), "entries": entries, "cycles": count and 10 * count}
        lines.append(line("sample", row=row, operations=10, **totals))
    return "".join([*lines, line("end", samples=len(cycles), **state | (end or {}))])


STOCK, EL2 = run("stock"), run("el2", (1040, 1050, 1060))


@pytest.fixture
def load(command, tmp_path):
    def load(*logs, options=("--json",)):
        paths = [tmp_path / f"{index}.log" for index in range(len(logs))]
        for path, log in zip(paths, logs, strict=True):
            path.write_bytes(log.encode() if isinstance(log, str) else log)
        return command("bench", "import", *paths, *options)

    return load


def mess_up(log, chance):
    """As the board would, then the terminal program."""
    pieces = ["U-Boot 2023.01\nHit any key:  1 \b\b\b 0\n", MESSAGES[0], "/ # keel-bench micro\n"]
    for letter in log:
        while chance.random() < 0.01:
            pieces.append(chance.choice(MESSAGES + ESCAPES))
        pieces.append(letter)
    stamp, end = chance.choice(STAMPS), chance.choice(["\n", "\r\n", "\r\r\n", "\r"])
    text = "".join(f"{stamp}{line}{end}" for line in "".join(pieces).split("\n"))
    encoding = chance.choice(["ascii", "utf-8-sig", "utf-16"])
    return text.encode(encoding) + b"\0\xff\xfe"


def test_logs_give_the_report_in_cycles(load):
    report = load(EL2, STOCK).report
    (row,) = report["rows"]
    assert (row["suite"], row["name"], row["unit"]) == ("micro", "fork", "cycles")
    assert list(row["systems"]) == ["stock", "el2"]
    el2 = row["systems"]["el2"]
    assert (el2["median"], el2["monitor_entries"], el2["charged"]) == (1050, 51, None)
    assert el2["overhead_percent"] == pytest.approx(100 * 40 / 1010)
    assert el2["boots"][0]["wall_ns"] == [520, 525, 530]
    assert load(STOCK + EL2).report == load(STOCK, EL2, STOCK).report == report


def test_an_imported_result_is_stored_shown_and_compared(load, command, tmp_path):
    imported = load(STOCK, EL2, options=("--save", tmp_path / "a", "--html", tmp_path / "page"))
    assert command("bench", "show", tmp_path / "a").out == imported.out
    assert "+3.96%" in (tmp_path / "page").read_text()
    assert load(STOCK, run("el2", (2000,)), options=("--save", tmp_path / "b")).status == 1
    assert "GROWN" in command("bench", "compare", tmp_path / "a", tmp_path / "b").out


def test_nothing_is_lost_to_timestamps_escapes_and_kernel_messages():
    clean = records.read_log(STOCK + EL2)
    assert len(clean.runs) == 2
    for seed in range(300):
        content = mess_up(STOCK + EL2, random.Random(seed))
        assert records.read_log(seriallog.mend(content)) == clean, seed


@pytest.mark.parametrize("message", ["keel: cpu 1 is covered\n", "I/TC: one\n2 two\n"])
def test_a_message_with_no_timestamp_may_cut_a_line(message):
    start = EL2.index("sample")
    for cut in range(start, EL2.index(" crc=", start) + 1):
        content = (EL2[:cut] + message + EL2[cut:]).encode()
        assert records.read_log(seriallog.mend(content)) == records.read_log(EL2), cut


def test_lines_may_come_through_the_kernels_log():
    content = "".join(f"[    3.000001] {line}\n" for line in EL2.splitlines()).encode()
    assert records.read_log(seriallog.mend(content)) == records.read_log(EL2)


def test_damage_loses_samples_with_a_warning_and_alters_none():
    (clean,) = records.read_log(EL2).runs
    losses = 0
    for seed in range(300):
        chance = random.Random(seed)
        content = bytearray(mess_up(EL2, chance))
        place = chance.randrange(len(content))
        content[place : place + chance.randint(0, 3)] = chance.choice([b"", b"7", b"\n", b"\x1b["])
        log = records.read_log(seriallog.mend(bytes(content)))
        samples = [sample for run in log.runs for sample in run.samples.get("fork", ())]
        assert set(samples) <= set(clean.samples["fork"]), seed
        assert len(samples) == 3 or log.warnings, seed
        losses += len(samples) < 3
    assert losses > 30


def test_the_report_says_what_was_lost_and_where(load):
    shown = load(STOCK, "banner\n" + EL2.replace("ns=5250", "ns=525"), options=()).out
    assert "Warning: 1.log: line 4 is damaged" in shown
    assert "has lost 1 of its 3 samples" in shown
    assert "micro has no row new" in load(STOCK, run("el2", row="new"), options=()).out


@pytest.mark.parametrize(
    ("stock", "el2", "emulated"),
    [(0, 0, False), (0, None, None), (None, None, None), (1, None, True)],
)
def test_only_logs_that_say_so_are_from_hardware(load, stock, el2, emulated):
    logs = run("stock", emulated=stock), run("el2", emulated=el2)
    assert load(*logs).report["emulated"] is emulated
    assert ("Not emulated" in load(*logs, options=()).out) == (emulated is False)
    assert ("(cycles; emulated wall time)" in load(*logs, options=()).out) == (emulated is True)


def test_cycles_are_never_held_against_nanoseconds(load):
    (row,) = load(run("stock", (None,)), EL2).report["rows"]
    assert row["unit"] == "nanoseconds"
    assert [figure["median"] for figure in row["systems"].values()] == [500, 525]


def test_a_boots_log_gives_stages_in_time_and_memory_in_bytes(load, tmp_path):
    def boot(system, clock, **more):
        samples = {"reset-to-clock": {"ns": clock}, "reset-to-answer": {"ns": clock + 50}} | more
        begin, _ = run(system, (), suite="boot").splitlines()
        *_, end = run(system, [1] * len(samples)).splitlines()
        lines = [
            records.line("sample", run="1a2b3c4d", row=row, operations=1, **totals)
            for row, totals in samples.items()
        ]
        return "\n".join([begin, *lines, end, ""])

    vault = {"memory-vault": {"ns": 0, "bytes": 4096}}
    log = boot("stock", 950) + boot("el2", 960, **vault) + boot("el2", 980, **vault)
    report = load(log, options=("--json", "--svg", tmp_path / "chart")).report
    assert [(row["unit"], row["systems"]["el2"]["median"]) for row in report["rows"]] == [
        ("nanoseconds", 970),
        ("nanoseconds", 1020),
        ("bytes", 4096),
    ]
    assert "+2.00%" in (tmp_path / "chart").read_text()


def test_the_kernels_series_chooses_the_budget(load):
    for kernel, budget in (("4.9.229-keel", 40), ("6.1.1", 15)):
        (row,) = load(run("el2", row="mprotect-16m", kernel=kernel)).report["rows"]
        assert row["budget_percent"]["el2"] == budget


def test_a_run_with_no_policy_must_be_asked_for(load):
    log = run("el2", policy=0)
    assert "no policy was being enforced" in load(log).err
    assert "No policy was loaded" in load(log, options=("--no-policy",)).out


@pytest.mark.parametrize(
    ("log", "cause"),
    [
        ("", "1.log holds no whole run"),
        ("\r" * 1_000_000, "1.log: it has 1,000,000 lines or more"),
        (EL2[:-40], "holds no whole run of a benchmark: line 5 is damaged"),
        (run("el2", end={"refusals": 2}), "1.log: the figures of micro on el2 are void"),
        (run("el2", locked=0), "locked 0, not 1"),
        (run("el2", suite="later"), "does not know 'later'"),
        (run("el2", board="samsung,exynos7420"), "differ in board"),
        (run("el2", machine="armv7l"), "differ in architecture"),
        (run("el2", cpus=4), "differ in CPUs for micro/fork (1, 4)"),
        (run("el2", emulated=1), "differ in origin (emulated, hardware)"),
    ],
    ids=lambda value: value[-30:],
)
def test_logs_that_cannot_be_used_say_why(load, log, cause):
    result = load(STOCK, log)
    assert (result.status, result.out) == (125, "")
    assert cause in result.err
