# SPDX-License-Identifier: BSD-3-Clause
"""Finds the rule checks by working back from each refusal. docs/mutation.md has the method.

A `refusing` value says which result of an expression leads to a refusal: True for any but zero,
False for zero, a constant's name for just that one, and None if it may be any.
"""

import re
from collections import deque
from dataclasses import dataclass
from enum import Enum, auto

from mutation.syntax import Node

VERDICT_TYPES = re.compile(r"enum (keel_status|policy_fault|instruction_class)\b|struct reply\b")
ACCEPTING = ("KEEL_OK", "POLICY_OK", "INSTRUCTION_HARMLESS")
REFUSING_CALLS = ("refuse", "arch_stop", "require")
# Steps that a rule rests on, though they refuse nothing.
NEEDED_CALLS = re.compile(r"flush|forget|cache_clear|zero_frame|admit_text|discard_instructions")
# Their denials are stored or handed to the kernel, so no condition leads back to them.
DECIDERS = (
    "allows_unknown",
    "ceiling_of",
    "keel_store_rights",
    "policy_is_bounded",
    "policy_may_relabel",
)

# True in a release. A test build can turn these off.
SWITCHES = ("check_enabled", "rights_are_checked")
COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")


class Change(Enum):
    TRUE = "true"
    FALSE = "false"
    ZERO = "zero"
    SKIPPED = "skipped"


class Outcome(Enum):
    REFUSES = auto()
    ACCEPTS = auto()
    EITHER = auto()


@dataclass(frozen=True)
class Check:
    function: Node
    node: Node
    change: Change
    status: str  # the refusal that it leads to, if that is known


def _is_verdict(node):
    return node.is_enumerator and node.name.startswith(("KEEL_", "POLICY_", "INSTRUCTION_"))


def _is_truth(node):
    node = node.bare
    if node.operator in ("&", "|"):
        return all(_is_truth(child) for child in node.children)
    return node.type in ("bool", "_Bool") or node.operator in (*COMPARISONS, "!", "&&", "||")


def _is_zero(node):
    return node.bare.name in ACCEPTING or node.bare.value == "0"


def _opposite(refusing):
    return not refusing if isinstance(refusing, bool) else None


def _variable_of(node):
    """The variable that this is, or is a part of."""
    node = node.bare
    is_part = node.kind in ("MemberExpr", "ArraySubscriptExpr") and node.operator != "->"
    return _variable_of(node.children[0]) if is_part else node.variable


def _assignment(node):
    """The variable and the value, if the node is an assignment or an initialised declaration."""
    if node.kind == "VarDecl" and node.children:
        return node.variable, node.children[0]
    if node.operator in ("=", "|=", "&=", "+="):
        return _variable_of(node.children[0]), node.children[1]
    return None, None


def _statements(node):
    return node.children if node.kind == "CompoundStmt" else [node]


def _leaves(branch):
    last = (_statements(branch) or [branch])[-1]
    return last.kind in ("ReturnStmt", "ContinueStmt", "BreakStmt") or last.callee == "arch_stop"


def _denies(branch):
    _, value = _assignment(branch)
    return branch.operator == "&=" or (value is not None and _is_zero(value))


def _ways(node):
    """Each `if` in a function, with the statements that follow it in its loop or the function."""

    def visit(node, following):
        if node.kind == "IfStmt":
            yield node, following
        for index, child in enumerate(node.children):
            later = node.children[index + 1 :] if node.kind == "CompoundStmt" else []
            yield from visit(child, later + following)

    return visit(node, [])


class _Search:
    def __init__(self, functions, refusals):
        self.functions = functions
        self.refusals = refusals
        self.checks = {}
        self.seen = set()
        self.waiting = deque()
        self.function = None
        self.status = ""

    def run(self):
        self.for_each_function(self.start_at_refusals)
        self.for_each_function(self.start_at_other_exits)
        self.for_each_function(self.remove_other_guards)
        return sorted(
            self.checks.values(), key=lambda c: (c.node.file, c.node.start, c.change.value)
        )

    def for_each_function(self, start):
        for function in self.functions:
            self.function, self.status = function, ""
            start(function)
        while self.waiting:
            self.function, variable, refusing, self.status = self.waiting.popleft()
            self.trace(variable, refusing)

    def add(self, node, change):
        if node.end and not node.in_macro:
            check = Check(self.function, node, change, self.status)
            self.checks.setdefault((node.file, node.start, node.end, change), check)

    def want(self, function, variable, refusing):
        """Trace a variable's value, or without one the function's result."""
        if (function, variable, refusing) not in self.seen:
            self.seen.add((function, variable, refusing))
            status = self.status if function.file == self.function.file else ""
            self.waiting.append((function, variable, refusing, status))

    def refusal_in(self, *nodes):
        names = (n.name for node in nodes for n in node.walk() if n.name in self.refusals)
        return next(names, "")

    def start_at_refusals(self, function):
        returned = function.type.split("(")[0].strip()
        is_finding = function.file.name == "scan.c" and returned in ("_Bool", "bool", "uint32_t")
        if is_finding or VERDICT_TYPES.match(returned):
            self.want(function, None, True)
        elif function.name in DECIDERS:
            self.want(function, None, False)
        for node in function.walk():
            if node.callee == "require":
                self.test(node.children[1], False)
            elif NEEDED_CALLS.search(node.callee):
                self.add(node, Change.SKIPPED)
            elif node.kind == "VarDecl" and VERDICT_TYPES.match(node.type):
                self.want(function, node.variable, True)
            elif node.operator == "&=" and node.children[1].bare.operator != "-":
                self.add(node, Change.SKIPPED)
                self.follow(node.children[1], False)
            elif node.kind == "WhileStmt" and node.children[0].bare.operator == "&&":
                self.test(node.children[0], False)  # it goes on while what it reads is acceptable
            elif node.operator in ("==", "!=") and node.children[1].bare.name in ACCEPTING:
                self.test(node, node.operator == "!=")

    def start_at_other_exits(self, function):
        if not any(seen[:2] == (function, None) for seen in self.seen):
            self.decide(self.plain_outcome, leaves=True)

    def remove_other_guards(self, function):
        """An `if` that leads to no refusal may still keep something from being granted."""
        changed = {check.node for check in self.checks.values() if check.function is function}
        for statement, _ in _ways(function):
            condition, branch, *_ = statement.children
            if changed.isdisjoint(condition.walk()):
                self.test(condition, _leaves(branch) or _denies(branch))

    def plain_outcome(self, node):
        """What refuses whatever the function returns."""
        _, value = _assignment(node)
        refuses = (
            node.callee in REFUSING_CALLS
            or (node.kind == "ReturnStmt" and not node.children)
            or (value and value.bare.name in self.refusals)
        )
        return Outcome.REFUSES if refuses else None

    def outcome(self, value, refusing):
        bare = value.bare
        if refusing is None:
            return Outcome.EITHER
        if isinstance(refusing, str):
            return Outcome.REFUSES if value.text == refusing else Outcome.ACCEPTS
        if bare.callee == "refuse":
            return Outcome.REFUSES
        if bare.callee == "reply_ok":
            return Outcome.ACCEPTS
        if bare.kind in ("CompoundLiteralExpr", "InitListExpr") and bare.children:
            return self.outcome(bare.children[0], refusing)
        if bare.type == "struct reply" and bare.callee and len(bare.children) == 2:
            is_status = VERDICT_TYPES.match(bare.children[1].type)
            return self.outcome(bare.children[1], refusing) if is_status else Outcome.EITHER
        if bare.kind == "ConditionalOperator":
            first, second = (self.outcome(arm, refusing) for arm in bare.children[1:])
            return first if first is second else Outcome.EITHER
        if bare.operator in ("-", "&") and len(bare.children) == 1:
            return Outcome.REFUSES if refusing else Outcome.ACCEPTS
        if _is_verdict(bare) or bare.kind == "IntegerLiteral":
            return Outcome.REFUSES if _is_zero(bare) != refusing else Outcome.ACCEPTS
        return Outcome.EITHER

    def trace(self, variable, refusing):
        def value_of(node):
            if variable:
                target, value = _assignment(node)
                return value if target == variable else None
            return node.children[0] if node.kind == "ReturnStmt" and node.children else None

        def outcome_of(node):
            if not (value := value_of(node)):
                return None if variable else self.plain_outcome(node)
            if node.operator in ("|=", "&=") and isinstance(refusing, bool):
                return Outcome.REFUSES if refusing == (node.operator == "|=") else Outcome.ACCEPTS
            return self.outcome(value, refusing)

        inherited = self.status
        if not variable or refusing is not None:
            declared = (n for n in self.function.walk() if n.kind == "VarDecl" and value_of(n))
            by_default = any(outcome_of(node) is Outcome.REFUSES for node in declared)
            self.decide(outcome_of, leaves=not variable, refuses_by_default=by_default)
        for node in self.function.walk():
            if value := value_of(node):
                self.status = self.refusal_in(value) or inherited
                self.follow(value, refusing)
            elif node.kind in ("CaseStmt", "DefaultStmt") and refusing is True:
                last = node.children[-1]
                if outcome_of(last) is Outcome.REFUSES:
                    self.status = self.refusal_in(last)
                    self.add(value_of(last), Change.ZERO)

    def decide(self, outcome_of, *, leaves, refuses_by_default=False):
        """Sends each `if` the way that passes a refusal by. That may be both ways."""

        def outcomes(*statements):
            return {outcome_of(n) for statement in statements for n in statement.walk()} - {None}

        def always_refuses(statement):
            is_plain = not statement.kind.endswith("Stmt") or statement.kind == "ReturnStmt"
            found = outcomes(statement) | {self.plain_outcome(n) for n in statement.walk()}
            is_certain = all(n.kind != "ConditionalOperator" for n in statement.walk())
            return outcome_of(statement) is Outcome.REFUSES or (
                is_plain
                and is_certain
                and statement.callee != "require"
                and Outcome.REFUSES in found
            )

        inherited = self.status
        for statement, following in _ways(self.function):
            condition, branch, *otherwise = statement.children
            taken = outcomes(branch)
            passed = outcomes(*otherwise, *(following if leaves and _leaves(branch) else ()))
            self.status = self.refusal_in(branch) or inherited
            if taken - {Outcome.ACCEPTS} or (leaves and branch.kind == "BreakStmt"):
                self.test(condition, True)
            if any(always_refuses(s) for s in _statements(branch)) or branch.kind == "BreakStmt":
                continue
            self.status = inherited
            grants = taken == {Outcome.ACCEPTS} or (taken and refuses_by_default)
            if grants or passed - {Outcome.ACCEPTS}:
                self.test(condition, False)
        self.status = inherited

    def test(self, node, refusing, *, alone=True):
        """For a condition. `alone` is false where forcing it would only force its parent."""
        if not isinstance(refusing, bool):
            self.test(node, True)
            self.test(node, False)
            return
        bare = node.bare
        change = Change.FALSE if refusing else Change.TRUE
        if bare.callee in SWITCHES:
            if alone and refusing:
                self.add(bare, change)
        elif bare.in_macro or all(child.in_macro for child in bare.children if child.kind):
            if alone:
                self.add(node if bare.in_macro else bare, change)
            self.follow_parts(bare, refusing)
        elif bare.operator == "!":
            self.test(bare.children[0], not refusing, alone=alone)
        elif bare.operator in ("&&", "||") or (bare.operator in ("&", "|") and _is_truth(bare)):
            apart = bare.operator.startswith("|") == refusing
            if alone and not apart:
                self.add(bare, change)
            for operand in bare.children:
                self.test(operand, refusing, alone=apart)
        elif bare.kind == "ConditionalOperator":
            self.choose(bare, refusing, self.test)
        elif bare.operator in ("==", "!=") and bare.children[1].bare.name in ACCEPTING:
            if refusing == (bare.operator == "!="):
                self.add(bare, change)
        else:
            if alone:
                self.add(bare, change)
            self.follow_parts(bare, refusing)

    def choose(self, node, refusing, visit):
        condition, *arms = node.children
        first, second = (self.outcome(arm, refusing) for arm in arms)
        if first is not Outcome.ACCEPTS and second is not Outcome.REFUSES:
            self.test(condition, True)
        if second is not Outcome.ACCEPTS and first is not Outcome.REFUSES:
            self.test(condition, False)
        for arm in arms:
            if self.outcome(arm, refusing) is Outcome.EITHER:
                (self.test if _is_truth(arm) and not arm.bare.value else visit)(arm, refusing)

    def follow(self, node, refusing):
        """For a value of any type."""
        bare = node.bare
        if bare.kind == "IntegerLiteral" or bare.is_enumerator:
            return
        if bare.kind == "ConditionalOperator":
            self.choose(bare, refusing, self.follow)
        elif _is_truth(node) or node.type in ("bool", "_Bool"):
            self.test(node, refusing, alone=bare.kind != "DeclRefExpr")
        elif bare.operator == "|" and refusing is True:
            for operand in bare.children:
                if operand.bare.operator != "|" and not operand.bare.is_enumerator:
                    self.add(operand, Change.ZERO)
                self.follow(operand, refusing)
        else:
            self.follow_parts(bare, refusing)

    def follow_parts(self, node, refusing):
        """Into the functions that it calls, and the variables that it reads."""
        if node.operator in ("==", "!=") and isinstance(refusing, bool):
            left, right = node.children
            if _is_zero(right):
                self.follow(left, refusing == (node.operator == "!="))
                return
            if right.text.isupper() and refusing == (node.operator == "=="):
                self.follow(left, right.text)
                return
        if node.variable:
            self.want(self.function, node.variable, refusing)
        if node.callee in REFUSING_CALLS or node.callee == "reply_ok":
            return
        for function in self.definitions(node.callee):
            if not VERDICT_TYPES.match(function.type):
                self.want(function, None, refusing)
        keeps_zero = node.operator in ("=", "&") and len(node.children) == 2
        for child in node.children:
            if keeps_zero:
                self.follow(child, refusing)
            elif child.bare.callee or child.bare.kind == "ConditionalOperator" or _is_truth(child):
                self.follow(child, None)
            else:
                self.follow_parts(child.bare, None)

    def definitions(self, name):
        named = [function for function in self.functions if function.name == name]
        own = [function for function in named if function.file == self.function.file]
        return own or [f for f in named if not f.is_static or f.file.suffix == ".h"]


def find(functions, refusals):
    """`refusals` are the names of the constants that refuse."""
    return _Search(functions, refusals).run()
