# SPDX-License-Identifier: BSD-3-Clause
"""The monitor's own engine, loaded into this process."""

import ctypes
from ctypes import c_bool, c_char_p, c_size_t, c_uint8, c_uint32, c_uint64, c_void_p
from dataclasses import dataclass
from functools import cache
from typing import Any, NewType

from keel.errors import KeelError
from keel.policy import build
from keel.policy.image import REMEDY, Image

MODULE_SIZE_MAX = 32768
MODULE_SLOTS = 129
CONTEXT_TEXT_MAX = 4095
TRANSITIONS = {"create": 1, "member": 2, "relabel": 3}
_CAUSES = ("no-rule", "boolean", "constraint", "role", "module")

# A `struct context`. It is good until a module is added or removed.
Context = NewType("Context", bytes)


class Decision(ctypes.Structure):
    _fields_ = (
        ("allowed", c_uint32),
        ("auditallow", c_uint32),
        ("auditdeny", c_uint32),
        ("permissive", c_bool),
        ("has_ioctls", c_bool),
        ("drivers", c_uint32 * 8),
    )


class IoctlDecision(ctypes.Structure):
    _fields_ = (("used", c_uint32), ("commands", c_uint32 * 8 * 3))


@dataclass(frozen=True)
class Cause:
    """One reason for a denial."""

    kind: str
    detail: str  # the condition or the constraint
    bound: str  # if it is the source's bound that is denied, its name


_Report = ctypes.CFUNCTYPE(None, c_uint32, c_uint32, c_char_p)
_PAIR = (c_void_p, c_char_p, c_char_p, c_uint32)  # policy, source, target, class
_TEXT = (c_char_p, c_size_t)
_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "policy_open": (c_uint32, c_void_p, c_void_p, c_size_t, c_void_p, c_uint32),
    "policy_class": (c_uint32, c_void_p, *_TEXT),
    "policy_decide": (None, *_PAIR, c_void_p),
    "policy_decide_ioctls": (None, *_PAIR, c_uint8, c_void_p),
    "policy_new_context": (c_bool, c_void_p, c_uint32, *_PAIR[1:], *_TEXT, c_void_p),
    "policy_may_relabel": (c_bool, c_void_p, c_char_p, *_PAIR[1:]),
    "context_parse": (c_bool, c_void_p, *_TEXT, c_void_p),
    "context_format": (c_size_t, c_void_p, c_char_p, *_TEXT),
    "module_add": (c_uint32, c_void_p, *_TEXT),
    "module_remove": (c_uint32, c_void_p, *_TEXT),
    "inspect_fault": (c_char_p, c_uint32),
    "inspect_permission": (c_char_p, c_void_p, c_uint32, c_uint32),
    "inspect_denial": (None, *_PAIR, c_uint32, _Report),
}


@cache
def _library() -> ctypes.CDLL:
    library = ctypes.CDLL(str(build.engine_library()))
    for name, (result, *arguments) in _SIGNATURES.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, arguments
    return library


def _size(kind: str) -> int:
    return c_size_t.in_dll(_library(), f"inspect_{kind}_size").value


def _memory(size: int) -> ctypes.Array[c_uint64]:
    return (c_uint64 * -(-size // 8))()


def _text(text: str) -> tuple[bytes, int]:
    data = text.encode(errors="surrogateescape")
    return data, len(data)


class Engine:
    """A policy image, and the modules added to it."""

    def __init__(self, image: Image) -> None:
        self.image = image
        self._c = _library()
        self._policy = _memory(_size("policy"))
        self._modules = _memory(_size("module") * MODULE_SLOTS)
        self._result = _memory(_size("context"))
        self._permissions: dict[int, dict[str, int]] = {}
        size = len(image.data)
        self._aligned = _memory(size)
        ctypes.memmove(self._aligned, image.data, size)
        fault = self._c.policy_open(self._policy, self._aligned, size, self._modules, MODULE_SLOTS)
        self._check(fault, image.name, REMEDY)

    def _check(self, fault: int, subject: str, remedy: str) -> None:
        if fault:
            meaning = self._c.inspect_fault(fault).decode()
            raise KeelError(f"{subject} is refused: {meaning}", remedy)

    def add_module(self, module: bytes, name: str = "the module") -> None:
        fault = self._c.module_add(self._policy, module, len(module))
        self._check(fault, name, "check its source with `keel policy check-module`")

    def remove_module(self, package: str) -> None:
        fault = self._c.module_remove(self._policy, *_text(package))
        self._check(fault, f"removing {package}", "name an installed package")

    def parse(self, text: str) -> Context | None:
        valid = self._c.context_parse(self._policy, *_text(text), self._result)
        return Context(bytes(self._result)) if valid else None

    def format(self, context: Context) -> str:
        text = ctypes.create_string_buffer(CONTEXT_TEXT_MAX)
        length = self._c.context_format(self._policy, context, text, len(text))
        return text.raw[:length].decode(errors="replace")

    def class_number(self, name: str) -> int:
        """0 if there is no such class."""
        return int(self._c.policy_class(self._policy, *_text(name)))

    def permissions(self, class_: int) -> dict[str, int]:
        """Each name with its bit, in the policy's order."""
        if class_ not in self._permissions:
            names = (self._c.inspect_permission(self._policy, class_, 1 << i) for i in range(32))
            self._permissions[class_] = {
                name.decode(errors="replace"): 1 << i for i, name in enumerate(names) if name
            }
        return self._permissions[class_]

    def names(self, class_: int, bits: int) -> list[str]:
        return [name for name, bit in self.permissions(class_).items() if bits & bit]

    def decide(self, source: Context, target: Context, class_: int) -> Decision:
        decision = Decision()
        self._c.policy_decide(self._policy, source, target, class_, ctypes.byref(decision))
        return decision

    def allows_ioctl(self, source: Context, target: Context, class_: int, command: int) -> bool:
        """As Linux's avc_has_extended_perms() combines the two decisions."""
        decision = self.decide(source, target, class_)
        if not decision.allowed & self.permissions(class_).get("ioctl", 0):
            return False
        driver, function = divmod(command & 0xFFFF, 256)
        ioctls = IoctlDecision()
        self._c.policy_decide_ioctls(
            self._policy, source, target, class_, driver, ctypes.byref(ioctls)
        )
        listed = ioctls.commands[0][function // 32] >> function % 32 & 1
        return bool(listed or not decision.has_ioctls)

    def new_context(
        self, kind: str, source: Context, target: Context, class_: int, name: str = ""
    ) -> Context | None:
        """None if the result is not a valid context. `kind` is a key of TRANSITIONS."""
        valid = self._c.policy_new_context(
            self._policy, TRANSITIONS[kind], source, target, class_, *_text(name), self._result
        )
        return Context(bytes(self._result)) if valid else None

    def may_relabel(self, old: Context, new: Context, task: Context, class_: int) -> bool:
        return bool(self._c.policy_may_relabel(self._policy, old, new, task, class_))

    def causes(self, source: Context, target: Context, class_: int, bit: int) -> list[Cause]:
        """Why `decide` denied one permission."""
        found: list[Cause] = []

        def report(number: int, note: int, bound: bytes) -> None:
            kind = _CAUSES[number]
            detail = self.image.note(note) if kind in ("boolean", "constraint") else ""
            found.append(Cause(kind, detail, bound.decode(errors="replace")))

        self._c.inspect_denial(self._policy, source, target, class_, bit, _Report(report))
        return list(dict.fromkeys(found))
