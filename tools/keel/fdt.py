# SPDX-License-Identifier: BSD-3-Clause
"""A flattened device tree, read and edited by the host's libfdt. Nodes go by their paths."""

import ctypes
import functools
import posixpath
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from keel.errors import KeelError

MAGIC = b"\xd0\x0d\xfe\xed"
MAX_SIZE = 2 << 20
MAX_DEPTH = 32
_HEADER_SIZE = 40
_ROOM = 64 << 10


@functools.cache
def _libfdt() -> ctypes.CDLL:
    try:
        library = ctypes.CDLL("libfdt.so.1")
    except OSError as error:
        raise KeelError(f"cannot load libfdt: {error}", "run `keel doctor`") from error
    library.fdt_getprop.restype = ctypes.c_void_p
    library.fdt_get_name.restype = library.fdt_strerror.restype = ctypes.c_char_p
    return library


def cells(value: int, count: int = 1) -> bytes:
    return value.to_bytes(4 * count, "big")


def text(value: str) -> bytes:
    return value.encode() + b"\0"


def _raw(name: str) -> bytes:
    return name.encode(errors="surrogateescape")


class Fdt:
    def __init__(self, blob: bytes, name: str) -> None:
        self.name = name
        self._lib = _libfdt()
        if not blob.startswith(MAGIC) or not _HEADER_SIZE <= len(blob) <= MAX_SIZE:
            raise KeelError(
                f"{name} is not a compiled device tree of at most {MAX_SIZE >> 20} MiB",
                "give a .dtb; `dtc -O dtb` makes one from source",
            )
        self._tree = ctypes.create_string_buffer(blob, len(blob) + _ROOM)
        self._checked(self._lib.fdt_check_full(self._tree, ctypes.c_size_t(len(blob))))
        self._checked(self._lib.fdt_open_into(self._tree, self._tree, len(self._tree)))

    @classmethod
    def read(cls, path: Path) -> "Fdt":
        with path.open("rb") as file:
            return cls(file.read(MAX_SIZE + 1), str(path))

    def blob(self) -> bytes:
        packed = ctypes.create_string_buffer(self._tree.raw)
        self._checked(self._lib.fdt_pack(packed))
        return packed.raw[: int.from_bytes(packed.raw[4:8], "big")]

    def has(self, path: str) -> bool:
        return self._offset(path) >= 0

    def children(self, path: str) -> list[str]:
        found = []
        node = self._lib.fdt_first_subnode(self._tree, self._offset(path)) if self.has(path) else -1
        while node >= 0:
            name = self._lib.fdt_get_name(self._tree, node, None).decode(errors="surrogateescape")
            if name and "/" not in name:
                found.append(posixpath.join(path, name))
            node = self._lib.fdt_next_subnode(self._tree, node)
        return list(dict.fromkeys(found))

    def walk(self, path: str = "/") -> Iterator[str]:
        if path.count("/") > MAX_DEPTH:
            raise KeelError(f"{self.name} is nested over {MAX_DEPTH} deep", "give another tree")
        yield path
        for child in self.children(path):
            yield from self.walk(child)

    def of_type(self, parent: str, device_type: str) -> list[str]:
        return [n for n in self.children(parent) if self.strings(n, "device_type") == [device_type]]

    def get(self, path: str, name: str) -> bytes | None:
        size = ctypes.c_int()
        found = self._lib.fdt_getprop(
            self._tree, self._offset(path), _raw(name), ctypes.byref(size)
        )
        return ctypes.string_at(found, size.value) if found else None

    def strings(self, path: str, name: str) -> list[str]:
        return (self.get(path, name) or b"").decode(errors="replace").split("\0")[:-1]

    def number(self, path: str, name: str) -> int | None:
        value = self.get(path, name)
        return int.from_bytes(value, "big") if value and len(value) <= 8 else None

    def is_enabled(self, path: str) -> bool:
        return self.strings(path, "status") in ([], ["okay"], ["ok"])

    def widths(self, bus: str) -> tuple[int, int]:
        """The cells of an address and of a size among a node's children."""
        node = self._offset(bus)
        address, size = self._lib.fdt_address_cells, self._lib.fdt_size_cells
        return self._checked(address(self._tree, node)), self._checked(size(self._tree, node))

    def regions(self, path: str) -> list[tuple[int, int]]:
        """The base and size of each entry of `reg` that the CPU can address, as it does."""
        buses = [str(bus) for bus in PurePosixPath(path).parents][:-1]
        if not self.get(path, "reg") or any(self.get(bus, "ranges") is None for bus in buses):
            return []
        rows = self._rows(path, "reg", *self.widths(posixpath.dirname(path)))
        found = [(base, size) for base, size in rows]
        for bus in buses:
            parent = posixpath.dirname(bus)
            inner, size_cells = self.widths(bus)
            windows = self._rows(bus, "ranges", inner, self.widths(parent)[0], size_cells)
            if windows:
                found = [
                    (base - start + outer, size)
                    for base, size in found
                    for start, outer, length in windows
                    if start <= base < start + length
                ]
        return found

    def set(self, path: str, name: str, value: bytes) -> None:
        """Makes the node if need be."""
        node = self._make(path)
        self._checked(self._lib.fdt_setprop(self._tree, node, _raw(name), value, len(value)))

    def set_regions(self, path: str, regions: list[tuple[int, int]]) -> None:
        address, size = self.widths(posixpath.dirname(path))
        try:
            self.set(path, "reg", b"".join(cells(a, address) + cells(s, size) for a, s in regions))
        except OverflowError:
            raise KeelError(
                f"{self.name} has too few address or size cells for {path}",
                "give its root two of each",
            ) from None

    def delete(self, path: str) -> None:
        if self.has(path):
            self._checked(self._lib.fdt_del_node(self._tree, self._offset(path)))

    def _rows(self, path: str, name: str, *widths: int) -> list[list[int]]:
        value, rows, at = self.get(path, name) or b"", [], 0
        while at + 4 * sum(widths) <= len(value):
            rows.append([int.from_bytes(value[at : (at := at + 4 * w)], "big") for w in widths])
        return rows

    def _offset(self, path: str) -> int:
        return int(self._lib.fdt_path_offset(self._tree, _raw(path)))

    def _make(self, path: str) -> int:
        if self.has(path):
            return self._offset(path)
        parent, name = posixpath.split(path)
        return self._checked(self._lib.fdt_add_subnode(self._tree, self._make(parent), _raw(name)))

    def _checked(self, result: int) -> int:
        if result < 0:
            error = self._lib.fdt_strerror(result).decode()
            raise KeelError(f"the device tree {self.name} is damaged: {error}", "compile it again")
        return result
