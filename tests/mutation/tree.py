# SPDX-License-Identifier: BSD-3-Clause
"""A copy of the project whose trusted code holds every mutant, for the tests to build as usual."""

import re
import shutil
from collections import Counter, defaultdict
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from keel import cache, monitor
from keel.errors import KeelError
from keel.paths import SOURCE_ROOT
from mutation import checks, syntax
from mutation.checks import Change

RUNTIME = Path(__file__).with_name("runtime.h")

# What is mutated, and the rule that it keeps where its refusal names none. The first match counts.
SOURCES = {
    "monitor/core/init.c": 1,
    "monitor/core/space.[ch]": 3,
    "monitor/core/lock.c": 4,
    "monitor/core/firmware.c": 7,
    "monitor/core/optee.c": 7,
    "monitor/core/*.[ch]": 2,
    "monitor/code/*.[ch]": 4,
    "monitor/selinux/domains.c": 8,
    "monitor/selinux/*.[ch]": 9,
    "monitor/policy/*.[ch]": 9,
    "monitor/services/*.[ch]": 9,
    "capability-vault/*.[ch]": 10,
    "monitor/include/keel/store.h": 10,
    "monitor/levels/*.[ch]": 11,
    "monitor/arch/*/scan.c": 4,
    "monitor/arch/arm/code.c": 4,
    "monitor/arch/arm/gate_page.c": 4,
    "monitor/arch/arm/registers.c": 3,
    "monitor/arch/*/controls.c": 3,
    "monitor/arch/*/trap.c": 3,
}

# MUTATED() is reached only where the mutant would differ, so it also tells which tests to run.
_WRAPPING = {
    Change.TRUE: ("(!!(", ") || MUTATED({number}))"),
    Change.FALSE: ("(!!(", ") && !MUTATED({number}))"),
    Change.ZERO: ("(MUTATED({number}) ? ({type}){{0}} : (", "))"),
    Change.SKIPPED: ("(MUTATED({number}) ? (void)0 : (void)(", "))"),
}
# A test that includes a header gets it unmutated, or a mutant could break the test's own model.
_HEADER_PROLOGUE = "#ifndef MUTATED\n#define MUTATED(number) 0\n#endif\n"


@dataclass(frozen=True)
class Mutant:
    number: int
    name: str  # has no line number, so that it outlasts edits elsewhere
    line: int
    rule: int


def _rules_by_refusal():
    abi = (SOURCE_ROOT / "monitor/include/keel/abi.h").read_text()
    return {f"KEEL_{name}": int(rule) for name, rule in re.findall(r"X\((\w+), (\d+),", abi)}


def _flags(root, source):
    arch = source.parent.name if source.parent.name in ("arm64", "armv7") else "arm64"
    target = {"arm64": "aarch64-none-elf", "armv7": "armv7a-none-eabi"}[arch]
    folders = ["include", *monitor.PORTABLE, "arch/arm", f"arch/{arch}", "arch/arm/libc"]
    return [
        *(f"--target={target}", "-std=gnu11", "-ffreestanding", "-DKEEL_TESTING=0"),
        *(f"-I{root}/monitor/{folder}" for folder in folders),
        f"-I{monitor.bearssl_source()}/inc",
    ]


def find_checks(root, files):
    for file in files:
        file.write_bytes(syntax.without_hints(file.read_bytes()))
    units = {file: _flags(root, file) for file in files if file.suffix == ".c"}
    functions = syntax.functions(units, files)
    if gone := set(checks.DECIDERS) - {function.name for function in functions}:
        raise KeelError(f"there is no function {gone.pop()}()", "correct DECIDERS in checks.py")
    return checks.find(functions, _rules_by_refusal())


def _named(root, found):
    rules, seen = _rules_by_refusal(), Counter()
    for number, check in enumerate(found, 1):
        path = str(check.node.file.relative_to(root))
        name = f"{path.removeprefix('monitor/')} {check.function.name}: "
        name += f"{check.node.text} -> {check.change.value}"
        seen[name] += 1
        name += f" #{seen[name]}" if seen[name] > 1 else ""
        usual = next(rule for pattern, rule in SOURCES.items() if fnmatch(path, pattern))
        yield Mutant(number, name, check.node.line, rules.get(check.status) or usual)


def with_mutants(text, numbered):
    insertions = []
    for number, check in numbered:
        start, end = check.node.start, check.node.end
        before, after = (
            part.format(number=number, type=check.node.type) for part in _WRAPPING[check.change]
        )
        insertions += [((start, 1, -end, number), before), ((end, 0, -start, -number), after)]
    for (offset, *_), insertion in sorted(insertions, reverse=True):
        text = text[:offset] + insertion.encode() + text[offset:]
    return text


def plant(root, files):
    """Rewrites the files, and returns their mutants."""
    found = find_checks(root, files)
    mutants = list(_named(root, found))
    by_file = defaultdict(list)
    for number, check in enumerate(found, 1):
        by_file[check.node.file].append((number, check))
    for file in files:
        prologue = RUNTIME.read_text() if file.suffix == ".c" else _HEADER_PROLOGUE
        text = with_mutants(file.read_bytes(), by_file[file])
        file.write_bytes(f"{prologue}#line 1\n".encode() + text)
    return mutants


def copy(root):
    """Returns the files to mutate."""

    def made_or_hidden(folder, names):
        made = (SOURCE_ROOT / "dist", cache.root())
        return [name for name in names if name.startswith(".") or Path(folder, name) in made]

    shutil.rmtree(root, ignore_errors=True)
    shutil.copytree(SOURCE_ROOT, root, ignore=made_or_hidden)
    return sorted({file for pattern in SOURCES for file in root.glob(pattern)})
