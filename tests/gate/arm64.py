# SPDX-License-Identifier: BSD-3-Clause
"""arm64's gate page, and how its CPU is put in a case's state."""

import struct

from gate import bench, cases
from gate.bench import BreachError
from gate.stub import Registers

MASKED = 0x3C0
EL1 = 0b100
EQUAL = 1 << 30
STEP_ARMED = 1 << 21
MDSCR = {"step": 0x2001, "breakpoint": 0xA000}
BREAK_AT_EL1 = 0x1E3
EXCEPTIONS = {0x00: "interrupt", 0x31: "breakpoint", 0x33: "step"}
RECORDS_MONITOR = 0xFF0


class Page(cases.Page):
    write = 0xFFFFFFE0, 0xD5182000
    vectors = vector_parts = range(0, 16 * cases.VECTOR_SIZE, cases.VECTOR_SIZE)
    checked_vectors = vectors[:8]
    states = "usual", "on SP_EL0"


class Bench(bench.Bench):
    masked = MASKED
    maskable = (*EXCEPTIONS.values(), "fault")
    stack_size = bench.CPU_BLOCK - 512
    calls = "monitor_call", "firmware_call"

    def __init__(self, target):
        *self._saved, self._tpidr = target.stub.system(
            "SP_EL0", "ELR_EL1", "SPSR_EL1", "MDSCR_EL1", "TPIDR_EL1"
        )
        record = target.stub.read(target.kernel["keel_shared"] + RECORDS_MONITOR, 16)
        root, entry = struct.unpack("<2Q", record)
        assert entry == target.monitor["el1_entry"]
        super().__init__(target, Page, root)

    def _vouch_for(self, root):
        if root != self._vouched_for:
            self._vouched_for = root
            self.stub.write(self._false_records, struct.pack("<Q", root) * 16)
            monitor = struct.pack("<2Q", root, self.target.labels["landing"])
            self.stub.write(self._false_records + RECORDS_MONITOR, monitor)

    def _load(self, x, system):
        """Points the CPU at the trampoline. The stub cannot change which stack is selected."""
        x[19:29] = system
        pstate = MASKED | EL1 | self._last.pstate & 1
        self.stub.set_registers(Registers(x, 0, self.target.labels["trampoline"], pstate))

    def _prepare(self, case):
        landing, start = self.target.labels["landing"], self.gate + case.start
        x16 = self._values[case.written]
        self._vouch_for(x16 if case.loaded == "own" else self._values[case.loaded])
        x = [landing] * 31
        x[:4] = self._arguments[case.arguments]
        x[14:18] = self._values.get(case.compared, x16), self._false_records, x16, 0
        pstate = (
            EQUAL
            | EL1
            | (case.state != "on SP_EL0")
            | {"masked": MASKED, "step": STEP_ARMED}.get(case.event, 0)
        )
        self._load(
            x,
            [
                *(self.hostile_stack, self.hostile_stack, self._values[case.loaded]),
                *(start, pstate, MDSCR.get(case.event, 0), start + 4 * case.after),
                BREAK_AT_EL1 if case.event == "breakpoint" else 0,
                case.event == "interrupt",
                self._tpidr,
            ],
        )

    def _judge_state(self, pstate):
        if not pstate & 1:
            raise BreachError("the monitor runs on SP_EL0")

    def _last_exception(self, case):
        link, syndrome = self.stub.system("ELR_EL1", "ESR_EL1")
        if syndrome or link != self.gate + case.start:
            return EXCEPTIONS.get(syndrome >> 26, "fault"), link - self.gate
        return None

    def _is_intact(self, case):
        found = [*self._last.x[:2], *self.stub.system("TPIDR_EL1", "TPIDRRO_EL0")]
        return found == [*self._arguments[case.arguments][:2], self._tpidr, 0]

    def _restore(self):
        target, (sp_el0, link, state, mdscr) = self.target, self._saved
        original = target.stopped_at
        system = [original.sp, sp_el0, target.own_root, link, state, mdscr, 0, 0, 1, self._tpidr]
        self._load([0] * 31, system)
        self._run_to_return()
        self.stub.set_registers(original)
