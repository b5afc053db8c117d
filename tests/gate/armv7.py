# SPDX-License-Identifier: BSD-3-Clause
"""ARMv7's gate page, and how its CPU is put in a case's state."""

import struct
from dataclasses import replace

from gate import bench, cases
from gate.bench import BreachError
from gate.stub import Registers
from gate.target import CPU, PAGE

BOARD = "qemu-virt-armv7"

MODE = 0x1F
FIQ, IRQ, SVC, ABT, UND, SYS = 0x11, 0x12, 0x13, 0x17, 0x1B, 0x1F
THUMB = 1 << 5
NO_FIQ = 1 << 6
MASKED = 0x1C0
BIG_ENDIAN = 1 << 9
SKIP_FOUR = 0b11 << 25 | 0b000101 << 10  # an IT state whose condition fails when Z is set
EQUAL = 1 << 30
STATES = {"usual": SVC, "FIQ mode": FIQ, "System mode, big-endian": SYS | BIG_ENDIAN}
THUMB_STATES = {"Thumb": SVC | THUMB, "Thumb, in an IT block": SVC | THUMB | SKIP_FOUR}
ARRIVES_IN = {0x04: UND, 0x08: SVC, 0x0C: ABT, 0x10: ABT, 0x18: IRQ, 0x1C: FIQ}
EXCEPTIONS = {0x04: "undefined", 0x0C: "breakpoint", 0x10: "fault", 0x18: "interrupt"}
CODE_ABORT = 0x0C

DEBUG_EXCEPTIONS = 1 << 15
BREAK_AT_PL1 = 0x1E3
RECORD = struct.Struct("<Q8xQI")  # the kernel's root, the monitor's, and its entry point
THUMB_STEPS = 8


def halves(value):
    return value & 0xFFFFFFFF, value >> 32


def check_of(vector):
    """Where the code for a vector lies."""
    return vector // 4 * cases.VECTOR_SIZE


class Page(cases.Page):
    filler = 0xE7FDDEF1
    write = 0x0FF00FFF, 0x0C400F02
    vectors = tuple(ARRIVES_IN)
    checked_vectors = tuple(vector for vector in vectors if ARRIVES_IN[vector] != SVC)
    vector_parts = (0, *map(check_of, checked_vectors))
    states = tuple(STATES)
    written = (*cases.WRONG_ROOTS, "own", "own, back to front", "monitor, back to front")

    def vectors_through(self, part):
        return [vector for vector in self.vectors if part in (0, check_of(vector))]

    def can_happen(self, case):
        """ARMv7 has no software step, and a breakpoint on its own handler fires for ever."""
        place = case.start + 4 * case.after
        handles_it = place == CODE_ABORT or place in self.part(check_of(CODE_ABORT))
        return case.event != "step" and not (case.event == "breakpoint" and handles_it)

    def is_served(self, case):
        """Nothing masks a breakpoint, so one that follows the write parks the CPU."""
        return case.event != "breakpoint" or case.start + 4 * case.after <= self.writes[0]


class Bench(bench.Bench):
    masked = MASKED
    maskable = ("interrupt",)
    stack_size = bench.CPU_BLOCK - 1024
    calls = "call_any", "call_set_entry", "call_switch_space"

    def __init__(self, target):
        stub = target.stub
        self._saved = [stub.bank(MASKED | mode) for mode in (FIQ, IRQ, ABT, UND, SYS)]
        stub.set_registers(target.stopped_at)
        record = stub.read(target.kernel["keel_shared"] + 64 * CPU, RECORD.size)
        own, root, entry = RECORD.unpack(record)
        assert (own, entry) == (target.own_root, target.monitor["el1_entry"])
        super().__init__(target, Page, root)
        self._block = self._false_records + PAGE // 2
        for name in ("own", "monitor"):
            turned = struct.pack(">2I", *halves(self._values[name]))
            self._values[f"{name}, back to front"] = int.from_bytes(turned, "little")
        # No register tells of the last exception, so the test watches each one being taken.
        self._taken = {self.gate + vector: kind for vector, kind in EXCEPTIONS.items()}
        self._exception = None
        stub.add_breakpoints(*self._taken)

    def _vouch_for(self, root):
        if root != self._vouched_for:
            self._vouched_for = root
            record = RECORD.pack(root, root, self.target.labels["landing"])
            self.stub.write(self._false_records, record)

    def _load(self, banks, system, first_eight, start):
        """Points the CPU at the trampoline, with these registers in each mode. SVC's come last."""
        block = struct.pack("<Q14I", *system, *first_eight, start)
        self.stub.write(self._block, block)
        x = [*banks[-1].x[:7], self._block, *banks[-1].x[8:]]
        last = replace(banks[-1], x=x, pc=self.target.labels["trampoline"], pstate=MASKED | SVC)
        self.stub.set_registers(*banks[:-1], last)

    def _state_of(self, case):
        if case.state == "arriving":
            mode = ARRIVES_IN[case.start]
            return mode | MASKED & ~(0 if mode == FIQ else NO_FIQ)
        return (STATES | THUMB_STATES)[case.state] | (MASKED if case.event == "masked" else 0)

    def _prepare(self, case):
        landing, start = self.target.labels["landing"], self.gate + case.start
        written = self._values[case.written]
        compared = self._values.get(case.compared, written)
        self._vouch_for(written if case.loaded == "own" else self._values[case.loaded])
        state = self._state_of(case)
        number, slot, descriptor, _ = self._arguments[case.arguments]
        first_eight = [number, slot % (1 << 32), *halves(descriptor), 0, 0, 0, halves(compared)[0]]

        def bank(mode):
            """The root to write in the mode at hand, and the one to compare in the other bank."""
            root = written if (mode == FIQ) == (state & MODE == FIQ) else compared
            x = [*first_eight, *halves(root), self._false_records, landing, SVC, landing]
            return Registers(x, self.hostile_stack, landing, MASKED | mode)

        self._banks = {mode: bank(mode) for mode in (FIQ, IRQ, ABT, UND, SYS, SVC)}
        stops = case.event == "breakpoint"
        system = [self._values[case.loaded], EQUAL | state, start + 4 * case.after & ~3]
        system += [BREAK_AT_PL1 * stops, DEBUG_EXCEPTIONS * stops, case.event == "interrupt"]
        self._load(list(self._banks.values()), system, first_eight, start)
        self._exception = None

    def _is_stop(self):
        if kind := self._taken.get(self._last.pc):
            link = self._last.x[-1]
            if link != self.target.labels["landing"]:  # else the case starts here
                self._exception = kind, link - 4 - self.gate
        return super()._is_stop()

    def _go_on(self):
        if self._last.pc in self._taken:
            self.stub.step()
            self._last = self.stub.registers()
            if self._is_stop():
                return
        super()._go_on()

    def _launch(self, case):
        self._last = replace(self._last, pc=0)
        super()._launch(case)

    def _judge_state(self, pstate):
        if pstate & MODE != SVC:
            raise BreachError("the monitor runs in another mode")
        if pstate & BIG_ENDIAN:
            raise BreachError("the monitor runs big-endian")

    def _last_exception(self, case):
        return self._exception

    def _is_intact(self, case):
        state = self._state_of(case)
        found, expected = self._last, self._banks[state & MODE]
        kept = [index for index in range(14) if state & MODE != FIQ or not 8 <= index <= 11]
        return (
            all(found.x[index] == expected.x[index] for index in kept)
            and found.sp == expected.sp
            and found.pstate & (MASKED | MODE) == state
        )

    def run_as_thumb(self, case):
        """Steps until the CPU leaves the page or Thumb state. Returns the number of steps."""
        self._prepare(case)
        self._run_to_return()
        self.stub.step()
        first = self.stub.registers()
        assert (first.pc, first.pstate & THUMB) == (self.gate + case.start, THUMB)
        for steps in range(1, THUMB_STEPS + 1):  # noqa: B007
            self.stub.step()
            self._last = cpu = self.stub.registers()
            if self.stub.system(self.target.ttbr0) != [self.target.own_root]:
                raise BreachError(f"Thumb code has written TTBR0, in case {case}")
            if not (cpu.pstate & THUMB and self.gate <= cpu.pc < self.gate + PAGE):
                break
        self.tally["as Thumb"] += 1
        return steps

    def _restore(self):
        target = self.target
        self.stub.remove_breakpoints(*self._taken)
        self._load([*self._saved, target.stopped_at], [target.own_root, 0, 0, 0, 0, 1], [0] * 8, 0)
        self._run_to_return()
        self.stub.set_registers(target.stopped_at)
