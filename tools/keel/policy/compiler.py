# SPDX-License-Identifier: BSD-3-Clause
"""From CIL or a binary policy to an image."""

import codecs
import struct
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from keel import process
from keel.errors import KeelError
from keel.policy import build, image
from keel.user_files import read_file

SOURCE_SIZE_MAX = 64 << 20
SERIAL_MAX = (1 << 64) - 1
BINARY_VERSIONS = range(15, 34)
_BINARY_MAGIC = b"\x8c\xff\x7c\xf9"
_MODULE_MAGICS = (b"\x8d\xff\x7c\xf9", b"\x8f\xff\x7c\xf9", b"BZh")
_LINES_SHOWN = 25
_REMEDY = "give CIL files, or one binary policy"


def compile_policy(
    files: Sequence[Path],
    *,
    serial: int = 1,
    booleans: Mapping[str, bool] | None = None,
    check_neverallow: bool = True,
) -> bytes:
    """The image. The same input always gives the same bytes."""
    with tempfile.TemporaryDirectory(prefix="keel-policy-") as folder:
        output = Path(folder, "image")
        words: list[str | Path] = [] if check_neverallow else ["skip-neverallow"]
        for name, value in (booleans or {}).items():
            words += ["on" if value else "off", name]
        for index, path in enumerate(files):
            data = read_file(path, SOURCE_SIZE_MAX)
            copy = Path(folder, str(index))
            if data.startswith(_BINARY_MAGIC):
                _check_binary(path, data, alone=len(files) == 1)
                copy.write_bytes(data)
                words += ["binary", copy]
            else:
                copy.write_bytes(_cil_text(path, data))
                words += ["cil", path, copy]
        _run([build.compiler(), output, str(serial), *words])
        return output.read_bytes()


def _check_binary(path: Path, data: bytes, *, alone: bool) -> None:
    if not alone:
        raise KeelError(f"{path} is a binary policy, which nothing can be added to", _REMEDY)
    try:
        (version,) = struct.unpack_from("<I", data, 8 + struct.unpack_from("<I", data, 4)[0])
    except struct.error as error:
        raise KeelError(f"{path} is truncated", "give the whole binary policy") from error
    if version not in BINARY_VERSIONS:
        raise KeelError(
            f"{path} has the unknown policy version {version}",
            f"give its CIL, or build it with `secilc -c {BINARY_VERSIONS[-1]}`",
        )


def _cil_text(path: Path, data: bytes) -> bytes:
    """CIL as libsepol wants it: it refuses a BOM, and counts CRLF as two lines."""
    if data.startswith(image.MAGIC):
        raise KeelError(f"{path} is already a policy image", _REMEDY)
    if data.startswith(_MODULE_MAGICS):
        raise KeelError(
            f"{path} is a policy package, not a whole policy",
            "turn it into CIL with /usr/libexec/selinux/hll/pp",
        )
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        data = data.decode("utf-16", errors="replace").encode()
    if b"\0" in data:
        raise KeelError(f"{path} is neither CIL nor a binary policy", _REMEDY)
    return b"\n".join(data.removeprefix(codecs.BOM_UTF8).splitlines()) + b"\n"


def _run(argv: process.Argv) -> None:
    with process.child(argv, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        verdict, details = (text.decode(errors="replace") for text in child.communicate())
    if child.returncode == 0:
        return
    cause, _, remedy = verdict.rstrip("\n").rpartition("\n")
    if not cause:
        cause, remedy = "libsepol stopped on this policy, which must be malformed", _REMEDY
    # The first lines have the file and the line; the rest only follow from them.
    lines = [line for line in details.splitlines() if line.strip()][:_LINES_SHOWN]
    raise KeelError(cause + "".join(f"\n  | {line[:300]}" for line in lines), remedy)
