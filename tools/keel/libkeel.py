# SPDX-License-Identifier: BSD-3-Clause
"""What a guest program is compiled with to use the library for Binder and rights."""

from pathlib import Path

from keel.paths import SOURCE_ROOT

_LIBRARY = SOURCE_ROOT / "userspace" / "libkeel"
_RIG = SOURCE_ROOT / "userspace" / "rights-rig"
_ABI = SOURCE_ROOT / "monitor" / "include"


def _files(*folders: Path) -> tuple[Path, ...]:
    return tuple(path for folder in folders for path in sorted(folder.rglob("*.[ch]")))


# Both hold the headers too, as programs.Program expects.
SOURCES = _files(_LIBRARY, _ABI)
RIG_SOURCES = (*SOURCES, *_files(_RIG))  # for a test that runs several processes
INCLUDES = tuple(f"-I{folder}" for folder in (_LIBRARY / "include", _ABI, _RIG))
