# SPDX-License-Identifier: BSD-3-Clause
"""Modules packed by hand, and spoilt updates and modules with the refusal that each must get."""

import struct
import subprocess

from keel import authority
from keel.policy.image import Image

IMPORT = 256 + 64


def module(package, bound="untrusted_app", target="app_data_file", source=0, macros=0):
    """One type, `own`, and one rule that lets `source` read files of the target's type."""
    names = bytearray(b"\0")

    def name(text):
        names.extend(text.encode() + b"\0")
        return len(names) - len(text) - 1

    package_name = name(package)
    tables = struct.pack("<QHHI", 0, name("own"), IMPORT, macros)
    tables += struct.pack("<4H", name(bound), name(target), name("file"), name("read"))
    tables += struct.pack("<3H", source, IMPORT + 1, 0)
    size = 32 + len(tables) + len(names)
    header = struct.pack("<4sII6HII", b"KMOD", 1, size, package_name, 1, 2, 1, 1, 0, len(names), 0)
    return header + tables + names


def patched(image, offset, value):
    return image[:offset] + struct.pack("<I", value) + image[offset + 4 :]


def new_key(path, curve="P-256"):
    options = ["-algorithm", "EC", "-pkeyopt", f"ec_paramgen_curve:{curve}", "-out", path]
    subprocess.run(["openssl", "genpkey", *options], check=True)
    return path


def bad_updates(image, key, other_key):
    """For a system that runs serial 5, trusts `key` and has the least room."""

    def update(serial=6, signer=key):
        return authority.sign(Image(image).with_serial(serial).data, signer)

    good = update()
    bare = authority.unsigned(good)
    return {
        "binary": ("POLICY_MALFORMED", Image(image).section("binary")),
        "stray-section": ("POLICY_MALFORMED", authority.sign(patched(bare, 32, 1 << 30), key)),
        "other-format": ("POLICY_BAD_VERSION", authority.sign(patched(bare, 8, 2), key)),
        "new-capability": ("POLICY_BAD_FEATURE", authority.sign(patched(bare, 28, 1 << 20), key)),
        "half": ("POLICY_TRUNCATED", good[: len(good) // 2]),
        "all-but-a-byte": ("POLICY_TRUNCATED", good[:-1]),
        "tiny": ("POLICY_TRUNCATED", good[:9]),
        "oversized": ("POLICY_TOO_LARGE", good.ljust(authority.CAPACITY_MIN + 4096, b"\0")),
        "unsigned": ("POLICY_UNSIGNED", bare),
        "other-key": ("POLICY_BAD_SIGNATURE", update(signer=other_key)),
        "zero-signature": ("POLICY_BAD_SIGNATURE", good[:-64] + bytes(64)),
        "raised-serial": ("POLICY_BAD_SIGNATURE", patched(update(serial=4), 16, 6)),
        "altered-end": ("POLICY_BAD_SIGNATURE", patched(good, len(bare) - 4, 0x5A5A5A5A)),
        "same-serial": ("POLICY_NOT_NEWER", update(serial=5)),
        "older": ("POLICY_NOT_NEWER", update(serial=4)),
    }


def bad_modules():
    """For a system that has the module of a.b_c."""
    good = module("x.y")
    return {
        "not-a-module": ("MODULE_MALFORMED", b"text".ljust(64, b"\n")),
        "system-source": ("MODULE_MALFORMED", module("x.y", source=IMPORT)),
        "later-module": ("MODULE_BAD_VERSION", patched(good, 4, 2)),
        "short-module": ("MODULE_TRUNCATED", good[:-1]),
        "huge-module": ("MODULE_TOO_LARGE", good.ljust(32769, b"\0")),
        "unknown-type": ("MODULE_UNKNOWN_NAME", module("x.y", target="absent")),
        "unbounded": ("MODULE_OUT_OF_BOUNDS", module("x.y", bound="kernel")),
        "same-block": ("MODULE_NAME_TAKEN", module("a_b.c")),
    }


def receipts(policy_key, counter_key):
    """For the rollback counter's tests: genuine ones, and each way of making another."""

    def receipt(serial, nonce=b"this boot's once", counted=policy_key, signer=counter_key):
        count = struct.pack("<8s16s64sQ", b"KEELCNT1", nonce, authority.public_key(counted), serial)
        return count + authority.sign(count, signer)[-64:]

    return {
        "counter-key": authority.public_key(counter_key),
        **{f"receipt-{serial}": receipt(serial) for serial in (5, 6, 7)},
        "receipt-lowered": patched(receipt(7), 88, 6),
        "receipt-of-another-boot": receipt(6, nonce=b"an earlier nonce"),
        "receipt-of-another-counter": receipt(6, counted=counter_key),
        "receipt-by-another-key": receipt(6, signer=policy_key),
    }
