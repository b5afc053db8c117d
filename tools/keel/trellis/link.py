# SPDX-License-Identifier: BSD-3-Clause
"""Stands in for the linker. It links once to learn the program, infers, and links for good."""

import os
import sys

from keel.errors import KeelError
from keel.trellis import inference, layout, metadata, survey
from keel.trellis.driver import LINKER, PREFIX
from keel.trellis.graph import Program
from keel.trellis.order import Order

# A program that has one of these has levels, if only those of a library.
_SWITCHING = {"__trellis_call", "trellis_switch", "__trellis_require_sealed"}
_NO_PROGRAM = {"-r", "--relocatable", "-i", "--version", "--help"}


def _link(arguments: list[str], quiet: bool = False) -> int:
    hush = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_WRONLY, 0) for stream in (1, 2)]
    child = os.posix_spawn(
        LINKER, [LINKER, *arguments], os.environ, file_actions=hush if quiet else None
    )
    return 1 if os.waitpid(child, 0)[1] else 0


def _expand(arguments: list[str]) -> list[str]:
    """With the contents of response files, as Clang writes one for a long command."""
    words = []
    for argument in arguments:
        if argument.startswith("@") and os.path.isfile(argument[1:]):
            import shlex

            with open(argument[1:], errors="surrogateescape") as file:
                words += shlex.split(file.read())
        else:
            words.append(argument)
    return words


def _output(words: list[str]) -> str:
    output = "a.out"
    for word, following in zip(words, [*words[1:], ""], strict=True):
        if word in ("-o", "--output"):
            output = following
        elif word.startswith("--output="):
            output = word.partition("=")[2]
    return output


def _malloc_options(program: Program, static: bool) -> list[str]:
    """Any library may be handed a block to free or to grow."""
    options = []
    for name, ours in (("free", "trellis_free"), ("realloc", "__trellis_library_realloc")):
        if name in program.globals and program.globals[name].kind != "x":
            raise KeelError(
                f"{program.globals[name].source} defines {name}", "leave out -ftrellis-malloc"
            )
        if static:
            options += [f"--wrap={name}", f"--defsym=__wrap_{name}={ours}"]
        else:
            options += [f"--defsym={name}={ours}", f"--export-dynamic-symbol={name}"]
    return options


def _runtime(tools: str, words: list[str], program: Program, names: set[str]) -> list[str]:
    """What a program or library with levels is linked with."""
    if "-shared" in words:
        return [f"{tools}/library.o", f"{tools}/metadata.o"]
    static = "-static" in words
    if static and "-pie" in words:
        raise KeelError(
            "a program with levels cannot be -static-pie: the kernel may put the vDSO among them",
            "link with -static, or dynamically",
        )
    parts = ["signals", "jump"]
    if "-lstdc++" in words or "__gxx_personality_v0" in names:
        parts.append("exceptions")
    options = [*(f"{tools}/{part}.o" for part in parts), "--undefined=__trellis_require_sealed"]
    options += ["--undefined=__libc_siglongjmp"] if static else []
    return options + (_malloc_options(program, static) if program.replaces_malloc else [])


def _explain(program: Program, order: Order, settings: dict[str, str]) -> None:
    """Write the report if one is wanted, and raise what inference has found wrong."""
    wrong = inference.violations(program, order) or inference.destroyed_at_exit(program)
    if not wrong and "report" not in settings:
        return
    from keel.trellis.report import Report

    report = Report(program, order)
    if destination := settings.get("report"):
        text = report.as_json() if "json" in settings else report.as_text()
        if destination == "-":
            print(text, end="", flush=True)
        else:
            with open(destination, "w", encoding="utf-8") as file:
                file.write(text)
    if wrong:
        raise report.failure()


def _link_levels(arguments: list[str], settings: dict[str, str], scratch: str) -> int:
    words = _expand(arguments)
    if _NO_PROGRAM.intersection(words):
        return _link(arguments)
    output, shared = _output(words), "-shared" in words
    metadata.arenas(settings)
    metadata.realm(settings, output)
    # A library uses the runtime of the program that loads it.
    arguments = [*([] if shared else [f"{settings['tools']}/libtrellis.a"]), *arguments]

    trial = [*arguments, "-o", f"{scratch}/trial", f"-Map={scratch}/map", "--cref"]
    if _link([*trial, "--no-demangle", "--strip-debug"], quiet=True):
        _link(trial)
        return 1
    program, names = survey.read(f"{scratch}/trial", f"{scratch}/map", shared)
    order = program.order(Order.decode(settings["order"]))
    inference.infer(program, order)
    _explain(program, order, settings)

    with open(f"{scratch}/script", "w") as file:
        file.write(layout.script(program))
    arguments += ["-T", f"{scratch}/script"]
    placed = list(layout.placed(program))
    if not placed and (shared or not names & _SWITCHING):
        return _link(arguments)

    # What nothing reaches has no level, and must not stay behind at level 0.
    arguments += ["--gc-sections", "-znostart-stop-gc", "--rosegment", "-zmax-page-size=4096"]
    # Whole pages for each segment, so that the fewest are touched at the start.
    arguments.append("-zseparate-loadable-segments")
    if _link([*_runtime(settings["tools"], words, program, names), *arguments]):
        return 1
    try:
        if os.path.isfile(output):
            metadata.write(output, settings, order, placed)
    except BaseException:
        os.unlink(output)
        raise
    return 0


def main(arguments: list[str]) -> int:
    settings = {
        name.removeprefix(PREFIX).lower(): value
        for name, value in os.environ.items()
        if name.startswith(PREFIX)
    }
    scratch = f"{os.environ.get('TMPDIR') or '/tmp'}/keel-link-{os.urandom(8).hex()}"
    try:
        os.mkdir(scratch, 0o700)
        try:
            return _link_levels(arguments, settings, scratch)
        finally:
            for name in os.listdir(scratch):
                os.unlink(f"{scratch}/{name}")
            os.rmdir(scratch)
    except KeelError as error:
        print(f"keel: error: {error}", file=sys.stderr)
    except OSError as error:
        print(f"keel: error: {error}\nremedy: check the path and its permissions", file=sys.stderr)
    except KeyboardInterrupt:
        return 130
    return 1
