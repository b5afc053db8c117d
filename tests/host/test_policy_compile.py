# SPDX-License-Identifier: BSD-3-Clause
"""`keel policy compile`: what it takes, and how it refuses the rest."""

import codecs
import json
import struct

import pytest

from keel.errors import KeelError
from keel.policy import binary_policy, compile_policy
from keel.policy.engine import Engine
from keel.policy.image import Image
from keel.policy.query import Session
from policy import tools

TINY = (tools.HERE / "tiny.cil").read_bytes()


@pytest.fixture
def compiled(tmp_path):
    def compile_files(*contents, **options):
        paths = [tmp_path / f"part {i}.cil" for i in range(len(contents))]
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(content)
        return compile_policy(paths, **options)

    return compile_files


@pytest.fixture(scope="module")
def image():
    return compile_policy([tools.HERE / "tiny.cil"])


def parent_on_data(image):
    session = Session(Engine(Image(image)), why=False)
    return session.answer(["u:r:parent:s0", "u:object_r:data:s0", "file"]).allowed


def patched(data, offset, value):
    return data[:offset] + struct.pack("<I", value) + data[offset + 4 :]


SAVED_AS = {
    "crlf": TINY.replace(b"\n", b"\r\n"),
    "cr": TINY.replace(b"\n", b"\r"),
    "bom": codecs.BOM_UTF8 + TINY,
    "utf-16": TINY.decode().encode("utf-16"),
    "tabs": TINY.replace(b" ", b"\t"),
    "doubled spaces": TINY.replace(b" ", b"  "),
    "comments": TINY.replace(b"\n", b" ; caf\xe9 (\n") + b"; no newline",
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_files_as_people_save_them_give_the_same_image(compiled, image, form):
    assert compiled(SAVED_AS[form]) == image


def test_several_files_are_one_policy(compiled, image):
    head, rules, tail = TINY.partition(b"(allow domain")
    assert compiled(head, b"", codecs.BOM_UTF8 + b"(type data)" + rules + tail) == image


def test_a_binary_policy_gives_the_same_image(compiled, image):
    assert compiled(binary_policy(image + b"a signature")) == image


def test_a_boolean_is_set_in_the_image_and_in_its_binary_policy(compiled, image):
    assert parent_on_data(image) == ["ioctl", "read"]
    for source in (TINY, binary_policy(image)):
        changed = compiled(source, booleans={"writable": True})
        assert parent_on_data(changed) == ["ioctl", "read", "write"]
        assert compiled(binary_policy(changed)) == changed
    with pytest.raises(KeelError, match="no boolean absent"):
        compiled(TINY, booleans={"absent": True})


def test_neverallow_rules_hold_unless_skipped(compiled):
    source = TINY + b"(neverallow lax data (file (read)))"
    with pytest.raises(KeelError, match="neverallow check failed"):
        compiled(source)
    assert parent_on_data(compiled(source, check_neverallow=False)) == ["ioctl", "read"]


def test_an_error_has_the_file_and_the_line_despite_crlf(compiled):
    with pytest.raises(KeelError, match=r"part 1\.cil:3\b"):
        compiled(TINY, b"\r\n\r\n(allow nobody data (file (read)))\r\n")


def chain(length):
    links = "".join(f"(type t{i + 1}) (typebounds t{i} t{i + 1})" for i in range(length))
    return f"(type t0) {links}".encode()


def categories(count):
    names = [f"c{i}" for i in range(2, count)]
    declared = "".join(f"(category {name})" for name in names[1:])
    return f"{declared} (categoryorder ({' '.join(names)}))".encode()


BAD_CIL = {
    "is not valid CIL": b"(type open",
    "exceeds limit": b"(" * 100_000,
    "neither CIL nor a binary policy": b"\x7fELF\0",
    "is a policy package": b"\x8f\xff\x7c\xf9\1\0\0\0",
    "already a policy image": b"KEELPOLY",
    "no_such_capability|Invalid policycap": b"(policycap no_such_capability)",
    "longer than the limit of 255": b"(type " + b"x" * 256 + b")",
    "1025 categories, and the limit is 1024": categories(1025),
    "the bounds of t4 are not a chain of at most 3": chain(4),
    "reserved for Keel": b"(type keel_module_template_0_0)",
}


@pytest.mark.parametrize("cause", BAD_CIL)
def test_bad_source_is_refused_by_name(compiled, cause):
    with pytest.raises(KeelError, match=cause):
        compiled(TINY, BAD_CIL[cause])


def test_the_limits_themselves_are_accepted(compiled):
    image = compiled(TINY, categories(1024), chain(3), b"(type " + b"x" * 255 + b")")
    assert Engine(Image(image)).parse(f"u:object_r:{'x' * 255}:s0")


def test_a_bad_binary_policy_is_refused_by_name(compiled, image):
    binary = binary_policy(image)
    no_capabilities = struct.pack("<3I", 64, 0, 0)
    assert binary[32:44] == no_capabilities
    newer = binary[:32] + struct.pack("<4IQ", 64, 64, 1, 0, 1 << 9) + binary[44:]
    for cause, contents in {
        "is truncated\n": [binary[:10]],
        "truncated or malformed": [binary[:-9]],
        "unknown policy version 34": [patched(binary, 16, 34)],
        "unknown policy capability 9": [newer],
        "malformed": [patched(binary, 76, 1 << 24)],  # the number of classes
        "nothing can be added": [binary, TINY],
    }.items():
        with pytest.raises(KeelError, match=cause):
            compiled(*contents)


def test_a_bad_image_is_refused_by_name(image):
    for cause, data in {
        "not a policy image": binary_policy(image),
        "is truncated\n": image[:40],
        "is truncated: ": image[:-1],
        "policy image of version 2": patched(image, 8, 2),
        "unknown flag or policy capability": patched(image, 28, 1 << 8),
        "a section lies outside": patched(image, 36, len(image)),
        "a table, name or reference is malformed": patched(image, 32, 4),
        "over a limit of size": patched(image, 12, 17 << 20) + bytes(17 << 20),
    }.items():
        with pytest.raises(KeelError, match=cause):
            Engine(Image(data))


def test_the_command_reports_and_never_spoils_its_output(keel, tmp_path):
    output = tmp_path / "policy.img"
    options = ("--serial", "7", "--boolean", "writable=on", "--json")
    result = keel("policy", "compile", tools.HERE / "tiny.cil", "-o", output, *options)
    report, before = json.loads(result.stdout), output.read_bytes()
    assert (report["serial"], report["booleans"]) == (7, {"writable": True})
    assert (report["bytes"], report["takes_modules"]) == (len(before), False)

    for source, cause in {"/dev/zero": b"is larger than", output: b"is also an input"}.items():
        result = keel("policy", "compile", source, "-o", output)
        assert result.returncode == 1
        assert cause in result.stderr
    assert output.read_bytes() == before
    assert list(tmp_path.iterdir()) == [output]
