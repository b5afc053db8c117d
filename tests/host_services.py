# SPDX-License-Identifier: BSD-3-Clause
"""Builds a folder of C tests with the core and one service, for the host."""

import re

from keel import monitor
from keel.paths import SOURCE_ROOT
from keel.policy import build

CORE_TESTS = SOURCE_ROOT / "tests" / "monitor"
SANITIZERS = ("-fsanitize=address,undefined", "-fno-sanitize-recover=all")
_SIGNING = ("ec/ecdsa_i31_sign_raw", "int/i31_decred", "mac/hmac", "rand/hmac_drbg")


def names(service):
    sources = sorted((SOURCE_ROOT / "tests" / service).glob("*.c"))
    return re.findall(r"(?m)^TEST\((\w+)\)", "".join(path.read_text() for path in sources))


def built(service, sanitizer=SANITIZERS, more=(), includes=()):
    bearssl = monitor.bearssl_source()
    listed = re.findall(r"(?m)^\w+/\w+", (build.MONITOR / "services/bearssl.txt").read_text())
    library = build.program(
        "bearssl-signing.o",
        [bearssl / "src" / f"{name}.c" for name in sorted({*listed, *_SIGNING})],
        [],
        ["-w", "-r", f"-I{bearssl}/inc", f"-I{bearssl}/src"],
    )
    folders = [build.MONITOR / name for name in ("core", service, "testing", "arch/host")]
    folders.append(SOURCE_ROOT / "tests" / service)
    others = [CORE_TESTS, build.MONITOR / "services", build.MONITOR / "selinux", *includes]
    sources = [source for folder in folders for source in sorted(folder.glob("*.c"))]
    sources += [CORE_TESTS / f"{name}.c" for name in ("calls", "kernel", "oracle", "test")]
    sources += [build.MONITOR / "services" / "signature.c", *more, library]
    headers = [header for folder in folders + others for header in sorted(folder.glob("*.h"))]
    flags = ["-O0", "-g1", "-Wconversion", "-pthread", "-DKEEL_TESTING=1", *sanitizer]
    flags += ["-isystem", f"{bearssl}/inc", *(f"-I{folder}" for folder in folders + others)]
    return build.program(f"{service}-tests", sources, [*headers, build.MONITOR / "include"], flags)
