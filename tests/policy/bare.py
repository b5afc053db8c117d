# SPDX-License-Identifier: BSD-3-Clause
"""The engine's own functions, with none of the command's checks in the way."""

import ctypes
import struct
from ctypes import c_bool, c_char_p, c_size_t

from keel.policy import build
from keel.policy.image import SECTIONS

FAULTS = (
    *("ok", "bad magic", "bad version", "bad feature", "truncated", "too large", "malformed"),
    *("no modules", "unknown name", "unbounded", "name taken", "modules full", "no such module"),
)
_RESULTS = {
    **dict.fromkeys(("context_with_range", "policy_is_bounded", "policy_name_matters"), c_bool),
    "policy_new_context": c_bool,
    "context_format": c_size_t,
    "module_package": c_char_p,
}
_SPANS = 32  # the offset in the header


def library():
    loaded = ctypes.CDLL(str(build.engine_library()))
    for name, result in _RESULTS.items():
        getattr(loaded, name).restype = result
    return loaded


def with_type(context, number):
    return context[:4] + struct.pack("<I", number) + context[8:]


def type_of(context):
    return struct.unpack_from("<I", context, 4)[0]


def patched(data, offset, form, *values):
    return data[:offset] + struct.pack(form, *values) + data[offset + struct.calcsize(form) :]


def span(image, section):
    return struct.unpack_from("<II", image, _SPANS + 8 * SECTIONS.index(section))


def with_span(image, section, offset, size):
    return patched(image, _SPANS + 8 * SECTIONS.index(section), "<II", offset, size)


def with_section(image, section, change):
    """The image with a changed copy of the section at its end."""
    offset, size = span(image, section)
    content = change(image[offset : offset + size])
    image += bytes(-len(image) % 8)
    image = with_span(image, section, len(image), len(content)) + content
    return patched(image, 12, "<I", len(image))
