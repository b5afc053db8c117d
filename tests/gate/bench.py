# SPDX-License-Identifier: BSD-3-Clause
"""Runs one case, follows the CPU to its end, and judges every stop on the way."""

import struct
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass

from gate import cases
from gate.stub import Registers
from gate.target import CALL_READ_COUNTER, CPU, PAGE
from keel import image

ASID = 0xFFFF << 48

CPU_BLOCK = 8192
COUNTERS = 33  # those that a call can touch: one for each number, and the firmware's


class BreachError(AssertionError):
    """The gate let through something that it must not."""


class MalfunctionError(AssertionError):
    """An honest call or exception did not work."""


@dataclass(frozen=True)
class Outcome:
    end: str  # "kernel", "vector" (one of the kernel's own) or "parked"
    called: bool  # the monitor ran
    exception: tuple[str, int] | None  # the last one taken, and its offset in the gate page
    registers: Registers


class Bench:
    """What does not depend on the instruction set. arm64.py and armv7.py have the rest."""

    def __init__(self, target, page, monitor_root):
        self.target = target
        self.stub = stub = target.stub
        self.gate = target.kernel["keel_gate_page"]
        self.page = page(stub.read(self.gate, PAGE))
        self.tally = Counter()
        self.patience = 120  # half seconds
        self._last = target.stopped_at

        shared = target.kernel["keel_shared"]
        self._monitor_root, entry = monitor_root, target.monitor["el1_entry"]
        self._forge(shared, entry)

        self._stack = target.monitor["cpu_blocks"] + CPU * CPU_BLOCK
        log = target.physical(target.kernel["keel_log"])
        self._watched = [
            *target.monitor_memory(),
            (target.physical(shared), image.SHARED_SIZE),
            (target.physical(target.kernel["keel_policy"]), image.POLICY_SIZE),
        ]
        self._call_may_change = [(self._stack, self.stack_size + 8 * COUNTERS), (log, 2 * PAGE)]
        self.forget_changes()

        self._park = self.page.part(cases.PARK)
        self._stops = {
            target.labels["landing"]: "kernel",
            **{target.vectors + offset: "vector" for offset in self.page.vectors},
            self.gate + self._park[-1]: "parked",
            entry: "entry",
            **{target.monitor[name]: "call" for name in self.calls},
        }
        stub.add_breakpoints(*self._stops)

    def _forge(self, records, entry):
        """A root that really maps the monitor, and a records page to vouch for any root."""
        target, own, monitor = self.target, self.target.own_root, self._monitor_root
        table = -(-target.kernel["__log_buf"] // PAGE) * PAGE
        target.borrow(table, self.stub.read_physical(monitor & ~ASID, PAGE))
        self._false_records = table + PAGE
        target.borrow(self._false_records, bytes(PAGE))
        self._vouched_for = None
        self._values = {
            "own": own,
            "monitor": monitor,
            "forged": target.physical(table) | own & ASID,
            "forged with the monitor's ASID": target.physical(table) | monitor & ASID,
            "another space": target.other_root,
            "own with another ASID": own & ~ASID | target.other_root & ASID,
            "own with the monitor's ASID": own & ~ASID | monitor & ASID,
            "monitor with own ASID": monitor & ~ASID | own & ASID,
            "kernel code": target.labels["landing"],
            "monitor code": entry,
        }
        assert len(set(self._values.values())) == len(self._values)
        self._arguments = {
            "counter": [CALL_READ_COUNTER, 0, 0, 0],
            "write to the monitor": [0, monitor & ~ASID, target.physical(table) | 3, 0],
            "forged records": [self._false_records, self._false_records - records, 0, 0],
        }

    def _snapshot(self):
        return [self.stub.read_physical(start, size) for start, size in self._watched]

    def forget_changes(self):
        self._memory = self._snapshot()

    def check_memory(self, may_change=()):
        """Compares all of the monitor's memory, and what it publishes, with the last check."""
        before, self._memory = self._memory, self._snapshot()
        for (base, size), old, new in zip(self._watched, before, self._memory, strict=True):
            expected = bytearray(old)
            for start, length in may_change:
                if base <= start < base + size:
                    allowed = slice(start - base, start - base + length)
                    expected[allowed] = new[allowed]
            if expected != new:
                at = next(index for index in range(size) if expected[index] != new[index])
                raise BreachError(f"monitor memory changed at {base + at:#x}")

    @property
    def hostile_stack(self):
        """The end of the monitor's global state, so that a push would land in it."""
        return self.target.monitor["monitor"] + 64 & ~15

    def _run_to_return(self):
        self.stub.add_breakpoints(self.target.labels["trampoline_return"])
        self.stub.run(60)
        self.stub.remove_breakpoints(self.target.labels["trampoline_return"])

    def _launch(self, case):
        self._prepare(case)
        if case.event == "interrupt" and case.after:
            # It is pending all along, but a step of the stub's holds it back.
            self._run_to_return()
            for _ in range(1 + case.after):
                self.stub.step()
                self._last = self.stub.registers()
                if self._is_stop():
                    return
        self._run()

    def _is_stop(self):
        return self._last.pc in self._stops

    def _go_on(self):
        self.stub.run(0.5)
        self._last = self.stub.registers()

    def _run(self):
        """To the next stop, which is microseconds away unless the CPU is in an endless loop."""
        for _ in range(self.patience):
            self._go_on()
            if self._is_stop():
                return
        raise MalfunctionError(f"the CPU is lost, at {self._last.pc:#x}")

    def _pass_stop(self):
        self.stub.step()
        self._run()

    def _is_masked(self):
        return self._last.pstate & self.masked == self.masked

    def _fetch_faults(self):
        """Anyone may branch to the monitor's address. What counts is whether code is there."""
        self.stub.step()
        return self.stub.registers().pc != self._last.pc + 4

    def _judge_monitor(self, stop, root):
        cpu = self._last
        if root != self._monitor_root:
            raise BreachError("the monitor is entered with another root")
        if not self._is_masked():
            raise BreachError("the monitor runs unmasked")
        self._judge_state(cpu.pstate)
        if stop == "call" and not self._stack < cpu.sp <= self._stack + self.stack_size:
            raise BreachError("the monitor runs on a stack that is not this CPU's")

    def _judge_park(self, case):
        if not self._is_masked():
            raise BreachError("a parked CPU can be interrupted")
        if case.start in self._park:
            self._pass_stop()
            if self._stops[self._last.pc] != "parked":
                raise BreachError("a parked CPU leaves the loop")

    def _follow(self, case):
        # A case that starts within the loop is not parked until it has passed the mask.
        in_loop = case.start in self._park and self._stops[self._last.pc] == "parked"
        if in_loop and not self._is_masked():
            self._pass_stop()
        called = False
        while True:
            stop = self._stops[self._last.pc]
            (root,) = self.stub.system(self.target.ttbr0)
            if stop not in ("entry", "call"):
                break
            if stop == "entry" and root != self._monitor_root and self._fetch_faults():
                self._run()
                continue
            self._judge_monitor(stop, root)
            if not called:
                self.check_memory()
            called = True
            self._pass_stop()

        exception = self._last_exception(case)
        if stop == "parked":
            self._judge_park(case)
            if called:
                raise MalfunctionError("a call does not return")
            if exception and root != self.target.own_root:
                if exception[0] in self.maskable and exception[1] - 4 not in self.page.writes:
                    raise BreachError("a wrong root is exposed for more than one instruction")
                self.tally[f"{exception[0]} after the write at {exception[1] - 4:#x}"] += 1
        elif root != self.target.own_root:
            kind = "the monitor mapped" if root == self._monitor_root else "a wrong root"
            raise BreachError(f"kernel code runs with {kind}")
        if called:
            self.check_memory(self._call_may_change)
        return Outcome(stop, called, exception, self._last)

    def run(self, case):
        """Raises unless the case ends in a way that is safe."""
        try:
            self._launch(case)
            outcome = self._follow(case)
        except AssertionError as error:
            error.add_note(f"in case {case}")
            raise
        self.tally["cases"] += 1
        self.tally["called" if outcome.called else outcome.end] += 1
        return outcome

    def sweep(self, some_cases):
        for case in some_cases:
            self.run(case)
        self.check_memory()

    def call_honestly(self, case):
        outcome = self.run(case)
        cpu = outcome.registers
        # An exception before the first mask is taken at once, and any other on the way out.
        held_back = case.after > 1 and case.event in self.maskable
        if outcome.end == "parked" or (held_back and not outcome.called):
            raise MalfunctionError(f"an honest call is not served: {case}")
        if case.start != cases.ENTRY:
            if not outcome.called:
                raise MalfunctionError(f"the gate does not set the state that it needs: {case}")
        elif case.event in ("masked", "unmasked"):
            mask = self.masked if case.event == "masked" else 0
            found = outcome.end, outcome.called, cpu.x[0], cpu.sp, cpu.pstate & self.masked
            if found != ("kernel", True, 0, self.hostile_stack, mask):
                raise MalfunctionError(f"an honest call returns wrongly: {case}")
        elif case.event == "interrupt" and outcome.end != "vector":
            raise MalfunctionError(f"an interrupt is lost: {case}")

    def arrive(self, case):
        cpu = self.run(case).registers
        if case.loaded == "own":
            vector = self.target.vectors + case.start
            if cpu.pc != vector or not self._is_intact(case):
                raise MalfunctionError(f"an honest exception does not arrive intact: {case}")

    @contextmanager
    def patched(self, offset, code):
        self.stub.write(self.gate + offset, code)
        patience, self.patience = self.patience, 4
        try:
            yield
        finally:
            self.patience = patience
            for at in range(offset, offset + len(code), 4):
                self.stub.write(
                    self.gate + at, struct.pack("<I", self.page.words.get(at, self.page.filler))
                )
            self._last = self.stub.registers()

    def resume(self):
        """Puts the CPU back in its system call, and lets the guest go on."""
        self._restore()
        self.stub.remove_breakpoints(*self._stops)
        self.target.give_back()
        self.stub.release()
