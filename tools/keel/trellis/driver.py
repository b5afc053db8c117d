# SPDX-License-Identifier: BSD-3-Clause
"""Takes Trellis's options from a compiler's arguments, and becomes Clang."""

import os
import sys

from keel.errors import KeelError
from keel.trellis import order

COMPILERS = {"cc": "/usr/lib/llvm-14/bin/clang", "c++": "/usr/lib/llvm-14/bin/clang++"}
LINKER = "/usr/lib/llvm-14/bin/ld.lld"
# As keel.architecture has them, which is slow to import.
TRIPLETS = {"arm64": "aarch64-linux-gnu", "armv7": "arm-linux-gnueabihf"}

# The plugin and the link step find -ftrellis-NAME in the variable KEEL_TRELLIS_NAME.
PREFIX = "KEEL_TRELLIS_"
_VALUED = ("order", "realm", "heap", "stack", "threads", "report")
_BARE = ("malloc", "report")
_PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
_SOURCES = (
    *("userspace/trellis/plugin", "userspace/trellis/runtime", "userspace/trellis/include"),
    *("userspace/authority", "userspace/authority/include/keel", "monitor/include/keel"),
)


def _architecture_of(target: str) -> str:
    if target.startswith(("aarch64-", "arm64-")) and "linux" in target:
        return "arm64"
    if target.startswith("arm") and target.endswith("linux-gnueabihf"):
        return "armv7"
    raise KeelError(f"Trellis does not run on {target!r}", f"use {' or '.join(TRIPLETS.values())}")


def split(arguments: list[str]) -> tuple[dict[str, str], list[str]]:
    """Trellis's settings, and Clang's arguments."""
    settings = {"arch": "arm64"}
    rest = []
    words = iter(arguments)
    for word in words:
        option, equals, value = word.partition("=")
        if option in ("--arch", "--target", "-target"):
            value = value if equals else next(words, "")
            settings["arch"] = value if option == "--arch" else _architecture_of(value)
        elif word in ("-ftrellis", "-fno-trellis"):
            settings["off"] = "" if word == "-ftrellis" else "1"
        elif word == "--json":
            settings["json"] = "1"
        elif option.startswith("-ftrellis-"):
            name = option.removeprefix("-ftrellis-")
            if name not in (_VALUED if value else _BARE):
                raise KeelError(f"there is no option {word}", "see `keel cc --help`")
            settings[name] = value or "-"
        else:
            rest.append(word)
    if settings["arch"] not in TRIPLETS:
        raise KeelError(
            f"there is no architecture {settings['arch']!r}", f"use {' or '.join(TRIPLETS)}"
        )
    return settings, rest


def _tools(architecture: str) -> str:
    """The folder with the plugin and the runtime.

    The cache finds it by content, which takes longer than compiling a small file. So a link to it
    is kept under the sizes and times of the sources.
    """
    packaged = f"{_PACKAGE}/source"
    root = packaged if os.path.isdir(packaged) else f"{_PACKAGE}/../.."
    files = [entry.path for folder in _SOURCES for entry in os.scandir(f"{root}/{folder}")]
    files += (f"{_PACKAGE}/trellis/toolchain.py", COMPILERS["cc"])
    states = (os.stat(file) for file in files if os.path.exists(file))
    stamp = hash(tuple((state.st_ino, state.st_size, state.st_ctime_ns) for state in states))
    cache = os.environ.get("KEEL_CACHE") or os.path.expanduser("~/.cache/keel")
    shortcut = os.path.abspath(f"{cache}/shortcuts/trellis-{architecture}-{abs(stamp):x}")
    if not os.path.isdir(shortcut):
        from keel.trellis import toolchain

        toolchain.make_shortcut(architecture, shortcut)
    return os.path.realpath(shortcut)


def run(language: str, arguments: list[str]) -> None:
    """Returns only by an exception."""
    settings, rest = split(arguments)
    levels = order.read(settings["order"]) if "order" in settings else order.Order.chain()
    tools = _tools(settings["arch"])
    before = [f"--target={TRIPLETS[settings['arch']]}", "-isystem", f"{tools}/include"]
    if settings.get("off"):
        before.append("-Dtrellis_level(level)=")
        after = [f"--ld-path={LINKER}"]
    else:
        plugin = f"{tools}/plugin.so"
        before += ("-D__TRELLIS__=1", f"-fplugin={plugin}", f"-fpass-plugin={plugin}")
        # Either would have code compiled where the plugin does not see it.
        after = [f"--ld-path={tools}/ld", "-fno-lto", "-fno-legacy-pass-manager"]
    settings |= {
        "order": levels.encode(),
        "tools": tools,
        "python": sys.executable,
        "package": os.path.dirname(_PACKAGE),
    }
    environment = {name: text for name, text in os.environ.items() if not name.startswith(PREFIX)}
    environment |= {PREFIX + name.upper(): value for name, value in settings.items()}
    quiet = ("--start-no-unused-arguments", "--end-no-unused-arguments")
    files = rest.index("--") if "--" in rest else len(rest)
    command = [COMPILERS[language], quiet[0], *before, quiet[1], *rest[:files]]
    command += (quiet[0], *after, quiet[1], *rest[files:])
    os.execve(command[0], command, environment)


def main(language: str, arguments: list[str]) -> int:
    try:
        run(language, arguments)
    except KeelError as error:
        print(f"keel: error: {error}", file=sys.stderr)
    except OSError as error:
        print(f"keel: error: {error}\nremedy: run `keel doctor`", file=sys.stderr)
    except KeyboardInterrupt:
        return 130
    return 1
