# SPDX-License-Identifier: BSD-3-Clause
"""As much of a little-endian ELF file, of either width, as the link step reads."""

import struct

PT_LOAD = 1


class Section:
    def __init__(self, address: int, offset: int, size: int) -> None:
        self.address = address
        self.offset = offset
        self.size = size


class Segment(Section):
    def __init__(self, address: int, offset: int, size: int, filled: int) -> None:
        super().__init__(address, offset, size)
        self.filled = filled


class Elf:
    def __init__(self, path: str) -> None:
        with open(path, "rb") as file:
            self.image = file.read()
        self.is_wide = self.image[4] == 2
        header = struct.unpack_from("<32xQQ6x5H" if self.is_wide else "<28xII6x5H", self.image)
        segments, sections, segment_size, segment_count, section_size, section_count = header[:6]
        (names_index,) = struct.unpack_from("<H", self.image, 62 if self.is_wide else 50)

        self.segments = []
        for index in range(segment_count):
            kind, offset, address, filled, size = struct.unpack_from(
                "<I4xQQ8xQQ" if self.is_wide else "<III4xII",
                self.image,
                segments + index * segment_size,
            )
            if kind == PT_LOAD:
                self.segments.append(Segment(address, offset, size, filled))

        layout = "<I12xQQQ" if self.is_wide else "<I8xIII"
        rows = [
            struct.unpack_from(layout, self.image, sections + index * section_size)
            for index in range(section_count)
        ]
        names = rows[names_index][2]
        self.sections = {self._string(names + name): Section(*rest) for name, *rest in rows}

    def _string(self, offset: int) -> str:
        return self.image[offset : self.image.index(0, offset)].decode(errors="replace")

    def contents(self, name: str) -> bytes:
        section = self.sections.get(name)
        return self.image[section.offset : section.offset + section.size] if section else b""

    def veneers(self) -> list[int]:
        """The addresses of the linker's own stubs, unless the file is stripped."""
        if b"Thunk_" not in self.contents(".strtab"):
            return []
        layout = "<I4xQ8x" if self.is_wide else "<II8x"
        return [
            address
            for name, address in struct.iter_unpack(layout, self.contents(".symtab"))
            if (text := self._string(self.sections[".strtab"].offset + name)).startswith("__")
            and "Thunk_" in text
        ]

    def exports(self) -> list[str]:
        """What the file defines for the dynamic loader."""
        symbols = struct.iter_unpack(
            "<I2xH16x" if self.is_wide else "<I10xH", self.contents(".dynsym")
        )
        return [
            self._string(self.sections[".dynstr"].offset + name)
            for name, section in symbols
            if section
        ]
