# SPDX-License-Identifier: BSD-3-Clause
"""Attaches Keel's sources to a kernel tree, and takes them out again."""

import os
import re
import shutil
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from keel import anchors
from keel.errors import KeelError
from keel.paths import SOURCE_ROOT

_ANCHORS = SOURCE_ROOT / "kernel-hooks" / "anchors"
_OVERLAYS = (SOURCE_ROOT / "kernel-hooks" / "linux", SOURCE_ROOT / "el1-shim" / "linux")
_ABI = [
    SOURCE_ROOT / "monitor" / "include" / "keel" / name
    for name in (
        *("abi.h", "code.h", "counter.h", "levels.h", "rights.h"),
        *("store.h", "ticket.h", "trellis.h", "vault.h"),
    )
]

# Everything that Keel adds lies in these folders of the tree.
ARCHITECTURES = ("arm64", "arm")  # as Linux names them
_HEADERS = Path("include/keel")
_FOLDERS = (
    Path("security/keel"),
    _HEADERS,
    *(Path("arch", arch, part) for arch in ARCHITECTURES for part in ("keel", "include/asm/keel")),
)
_RECORD = _FOLDERS[0] / "edited-files"  # lets a later release undo edits that it no longer makes
_SOURCE_SUFFIXES = (".c", ".h", ".S")

_COMPAT = "compat"  # the name of each folder that serves only trees unlike Linux 6.1
_GENERATED = "/* Written by `keel hooks install`, for this tree. */\n"
_LINUX_INCLUDE = re.compile(rb"^#include <((?:linux|asm)/(?!keel/)[\w/-]+\.h)>", re.MULTILINE)


@dataclass(frozen=True)
class Report:
    found: list[anchors.Edit]
    missing: list[anchors.Edit]
    changed: list[Path]


class MissingAnchorsError(KeelError):
    def __init__(self, tree: Path, report: Report) -> None:
        listing = "".join(f"\n  {edit} ({edit.why})" for edit in report.missing)
        super().__init__(
            f"{tree} was left unchanged, because it lacks these anchors:{listing}",
            "use a Linux 6.1 or 4.9 tree, or adapt the edits in kernel-hooks/anchors to this one",
        )
        self.report = report


def _anchor_files(arch: str) -> list[Path]:
    folders = (_ANCHORS, _ANCHORS / arch, _ANCHORS / _COMPAT, _ANCHORS / _COMPAT / arch)
    return [path for folder in folders for path in sorted(folder.glob("*.toml"))]


def _all_edits(arch: str) -> list[anchors.Edit]:
    return [edit for path in _anchor_files(arch) for edit in anchors.load(path)]


def _all_features(arch: str) -> list[anchors.Feature]:
    return [feature for path in _anchor_files(arch) for feature in anchors.load_features(path)]


def features(tree: Path, arch: str = "arm64") -> list[anchors.Feature]:
    """The ways in which the tree differs from Linux 6.1."""
    return [feature for feature in _all_features(arch) if feature.is_in(_read(tree / feature.file))]


def _choose_file(tree: Path, edit: anchors.Edit) -> anchors.Edit:
    """The edit, for the first of its files that has the anchor."""
    choices = [replace(edit, file=file) for file in edit.file.split("|")]
    fitting = (one for one in choices if not anchors.attach(_read(tree / one.file), [one])[1])
    return next(fitting, edit) if len(choices) > 1 else edit


def _edits_by_file(
    tree: Path, arch: str, present: Collection[str]
) -> dict[Path, list[anchors.Edit]]:
    known = {"", *(feature.name for feature in _all_features(arch))}
    edits: dict[Path, list[anchors.Edit]] = {}
    for edit in _all_edits(arch):
        if unknown := {edit.when, edit.unless} - known:
            raise KeelError(
                f"the edit for {edit} names the unknown feature {min(unknown)!r}",
                "correct the name, or add a [[feature]] table in kernel-hooks/anchors",
            )
        if edit.applies(present):
            chosen = _choose_file(tree, edit)
            edits.setdefault(Path(chosen.file), []).append(chosen)
    return edits


def _own_files(tree: Path, arch: str, present: Sequence[str]) -> dict[Path, bytes]:
    files = {_HEADERS / header.name: header.read_bytes() for header in _ABI}
    for overlay in _OVERLAYS:
        for path in sorted(overlay.rglob("*")):
            name = path.relative_to(overlay)
            wanted = name.parts[0] != "arch" or name.parts[1:2] == (arch,)
            if path.is_file() and wanted and (present or _COMPAT not in name.parts):
                files[name] = path.read_bytes()
    if present:
        files |= _stand_ins(tree, arch, files.values())
    macros = [f"#define KEEL_HAS_{name.upper().replace('-', '_')} 1\n" for name in present]
    layer = ["#include <keel/compat/layer.h>\n"] if present else []
    files[_HEADERS / "compat.h"] = "".join([_GENERATED, *macros, *layer]).encode()
    return files


def _stand_ins(tree: Path, arch: str, sources: Iterable[bytes]) -> dict[Path, bytes]:
    """A header for each that Keel includes and the tree lacks. They come last in the search."""
    folders = [
        tree / top / part for top in ("include", f"arch/{arch}/include") for part in ("", "uapi")
    ]
    names = {name.decode() for source in sources for name in _LINUX_INCLUDE.findall(source)}
    return {
        _HEADERS / "absent" / name: f"{_GENERATED}#include <keel/compat.h>\n".encode()
        for name in sorted(names)
        if not any((folder / name).is_file() for folder in folders)
    }


def _require_kernel(tree: Path, arch: str) -> None:
    if not (tree / "Kbuild").is_file() or not (tree / "arch" / arch).is_dir():
        raise KeelError(
            f"{tree} is not a Linux source tree with {arch} support",
            f"name the folder that holds the kernel's Kbuild file and arch/{arch}",
        )


def _read(path: Path) -> str:
    """Latin-1 carries any bytes there and back unchanged."""
    return path.read_bytes().decode("latin-1") if path.is_file() else ""


def _detached(tree: Path, arch: str) -> dict[Path, bytes]:
    """The original text of each file that this release edits, or that an earlier one did."""
    edited = (file for edit in _all_edits(arch) for file in edit.file.split("|"))
    names = set(map(Path, [*edited, *_read(tree / _RECORD).splitlines()]))
    return {
        name: anchors.detach(_read(tree / name)).encode("latin-1")
        for name in sorted(names)
        if (tree / name).is_file()
    }


def _write(tree: Path, files: dict[Path, bytes]) -> list[Path]:
    """Leaves equal files alone, for make's sake, and renames, for the sake of hard links."""
    changed = []
    for name, content in files.items():
        path = tree / name
        if path.is_file() and path.read_bytes() == content:
            continue
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f"{path.name}.keel-partial")
        try:
            partial.write_bytes(content)
            if path.exists():
                shutil.copymode(path, partial)
            os.replace(partial, path)
        finally:
            partial.unlink(missing_ok=True)
        changed.append(name)
    return changed


def plan(
    tree: Path, arch: str = "arm64", *, stock: bool = False
) -> tuple[dict[Path, bytes], list[anchors.Edit]]:
    """Each file as `install` would leave it, and the edits made.

    With `stock`, it leaves out the edits that only CONFIG_KEEL compiles.
    """
    _require_kernel(tree, arch)
    present = [feature.name for feature in features(tree, arch)]
    edits_by_file = _edits_by_file(tree, arch, present)
    if stock:
        kept = {name: list(filter(_stock_needs, edits)) for name, edits in edits_by_file.items()}
        edits_by_file = {name: edits for name, edits in kept.items() if edits}
    files = _own_files(tree, arch, present)
    files[_RECORD] = "".join(f"{name}\n" for name in edits_by_file).encode()
    found, missing = [], []
    for name, edits in edits_by_file.items():
        text, lacking = anchors.attach(_read(tree / name), edits)
        files[name] = text.encode("latin-1")
        missing += lacking
        found += [edit for edit in edits if edit not in lacking]
    if missing:
        raise MissingAnchorsError(tree, Report(found, missing, []))
    return files, found


def _stock_needs(edit: anchors.Edit) -> bool:
    return edit.guard != "CONFIG_KEEL" or not edit.file.endswith(_SOURCE_SUFFIXES)


def install(tree: Path, arch: str = "arm64", *, stock: bool = False) -> Report:
    """Changes nothing unless every anchor is found. Running it again changes nothing more."""
    files, found = plan(tree, arch, stock=stock)
    files = _detached(tree, arch) | files
    for folder in _FOLDERS:
        for path in (tree / folder).rglob("*"):
            if path.suffix in _SOURCE_SUFFIXES and path.relative_to(tree) not in files:
                path.unlink()  # an earlier release's
    return Report(found, [], _write(tree, files))


def remove(tree: Path, arch: str = "arm64") -> Report:
    """Restores the tree byte for byte."""
    _require_kernel(tree, arch)
    changed = _write(tree, _detached(tree, arch))
    for folder in _FOLDERS:
        if (tree / folder).exists():
            shutil.rmtree(tree / folder)
            changed.append(folder)
    return Report([], [], changed)
